package partition

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"kafkalab/harness/internal/kafka/partitioner"
)

const mostSplitKeys = 20

// keyOnPartition is one key on one partition.
type keyOnPartition struct {
	fingerprint uint64
	key         string
	sums        partitioner.Sums
	partition   int32
	records     int64
}

// keyLocations gathers where a topic's keys are. Nil and empty keys are only
// counted: some client spreads each of them, so they prove nothing.
type keyLocations struct {
	TopicQuestion
	hashes        []partitioner.Hash
	load          []int64
	nils, empties int64
	index         map[locationID]int
	all           []keyOnPartition
}

type locationID struct {
	fingerprint uint64
	partition   int32
}

func newKeyLocations(q TopicQuestion, partitions int) *keyLocations {
	return &keyLocations{TopicQuestion: q, hashes: hashesOf(q.Clients), load: make([]int64, partitions), index: map[locationID]int{}}
}

func (s *keyLocations) add(key []byte, number int32) {
	s.load[number]++
	switch {
	case key == nil:
		s.nils++
		return
	case len(key) == 0:
		s.empties++
		return
	}
	id := locationID{xxhash.Sum64(key), number}
	i, known := s.index[id]
	if !known {
		i, s.index[id] = len(s.all), len(s.all)
		s.all = append(s.all, keyOnPartition{fingerprint: id.fingerprint, key: abridge(s.Encoding.Spell(key)), sums: partitioner.SumsOf(key), partition: number})
	}
	s.all[i].records++
}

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

func (s *keyLocations) report() *TopicReport {
	r := &TopicReport{
		Topic: s.Topic, Partitions: len(s.load), Records: total(s.load), NilKeys: s.nils, EmptyKeys: s.empties,
		Keyed: total(s.load) - s.nils - s.empties, Load: loadOf(s.load), Explanations: []Fit{}, Splits: []Split{},
	}
	// This order puts a key's keyLocations together, and makes any stretch of them a fair sample.
	s.index = nil
	slices.SortFunc(s.all, func(a, b keyOnPartition) int {
		return cmp.Or(cmp.Compare(a.fingerprint, b.fingerprint), cmp.Compare(a.partition, b.partition))
	})
	for _, h := range s.hashes {
		r.Fits = append(r.Fits, s.fit(theory{h, len(s.load)}))
	}
	slices.SortStableFunc(r.Fits, func(a, b Fit) int { return cmp.Compare(b.Records, a.Records) })

	theories := explain(s.all, s.hashes, len(s.load))
	var writers []partitioner.Client
	for _, t := range theories {
		r.Explanations = append(r.Explanations, s.fit(t))
		writers = append(writers, s.suspects(t.hash)...)
	}
	// One client of each library is enough to show its setting.
	var libraries []partitioner.Client
	for _, same := range groupBy(writers, func(a, b partitioner.Client) bool { return a.Library == b.Library && a.Hash == b.Hash }) {
		if slices.Contains(partitioner.Usual, same[0].Name) || !slices.ContainsFunc(libraries, func(c partitioner.Client) bool { return c.Hash == same[0].Hash }) {
			libraries = append(libraries, same[0])
		}
	}
	if len(hashesOf(libraries)) > 1 {
		r.Agreements = agreements(libraries)
	}
	// With one partition every hash fits, though none stands out as an explanation.
	if r.Partitions > 1 {
		for _, seen := range unexplained(s.all, theories) {
			r.Unexplained += seen.records
		}
	}
	s.findSplits(r, theories)
	return r
}

// suspects lists the clients with a hash, the usual ones first.
func (s *keyLocations) suspects(h partitioner.Hash) []partitioner.Client {
	var usual, others []partitioner.Client
	for _, c := range s.Clients {
		switch {
		case c.Hash != h:
		case slices.Contains(partitioner.Usual, c.Name):
			usual = append(usual, c)
		default:
			others = append(others, c)
		}
	}
	return append(usual, others...)
}

func (s *keyLocations) fit(t theory) Fit {
	fit := Fit{Hash: t.hash.String(), Clients: partitioner.Names(s.suspects(t.hash)), Partitions: t.partitions}
	for i := range s.all {
		if t.fits(&s.all[i]) {
			fit.Records += s.all[i].records
		}
	}
	return fit
}

func (s *keyLocations) findSplits(r *TopicReport, theories []theory) {
	for rest := s.all; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].fingerprint == rest[0].fingerprint {
			n++
		}
		r.DistinctKeys++
		if n > 1 {
			r.SplitKeys++
			split := splitOf(rest[:n], theories)
			at, _ := slices.BinarySearchFunc(r.Splits, split, func(a, b Split) int {
				return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Key, b.Key))
			})
			r.Splits = slices.Insert(r.Splits, at, split)[:min(len(r.Splits)+1, mostSplitKeys)]
		}
		rest = rest[n:]
	}
}

func splitOf(sameKey []keyOnPartition, theories []theory) Split {
	split := Split{Key: sameKey[0].key}
	for _, seen := range sameKey {
		place := Place{Partition: seen.partition, Records: seen.records, Fits: []string{}}
		for _, t := range theories {
			if t.fits(&seen) {
				place.Fits = append(place.Fits, t.String())
			}
		}
		split.Records, split.Places = split.Records+seen.records, append(split.Places, place)
	}
	return split
}
