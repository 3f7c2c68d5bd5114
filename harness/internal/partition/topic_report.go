package partition

// TopicReport is what a topic's records say about their producers.
type TopicReport struct {
	Topic      string `json:"topic"`
	Partitions int    `json:"partitions"`
	Records    int64  `json:"records"`
	// UnreadOffsets were beyond the limits.
	UnreadOffsets int64 `json:"unread_offsets"`
	NilKeys       int64 `json:"nil_keys"`
	EmptyKeys     int64 `json:"empty_keys"`
	// Keyed counts the other records, on which all the rest is based.
	Keyed        int64 `json:"keyed_records"`
	DistinctKeys int64 `json:"distinct_keys"`
	Load
	// Fits has every suspected hash at today's partition count, the best first.
	Fits []Fit `json:"fits"`
	// Explanations are the fits that it takes to cover the records, and that chance would not give.
	Explanations []Fit `json:"explanations"`
	Unexplained  int64 `json:"unexplained_records"`
	SplitKeys    int64 `json:"split_keys"`
	// Splits has the split keys with the most records.
	Splits []Split `json:"splits"`
	// Agreements come when more than one hash wrote the topic.
	Agreements []Agreement `json:"agreements,omitempty"`
}

// Fit counts the records that are where a hash puts them at a partition count.
type Fit struct {
	Hash       string   `json:"hash"`
	Clients    []string `json:"clients"`
	Partitions int      `json:"partitions"`
	Records    int64    `json:"records"`
}

// Split is a key that is on several partitions.
type Split struct {
	Key     string  `json:"key"`
	Records int64   `json:"records"`
	Places  []Place `json:"places"`
}

// Place is one of a split key's partitions, with the explanations that put it there.
type Place struct {
	Partition int32    `json:"partition"`
	Records   int64    `json:"records"`
	Fits      []string `json:"fits"`
}
