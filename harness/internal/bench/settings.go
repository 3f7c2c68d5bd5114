package bench

import (
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/bench/batch"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

// Setting is a flag of bench, a parameter in run.json, and what a workload file's field maps to.
type Setting struct {
	Name string
	// Default is empty where other settings decide.
	Default string
	// Usage names its argument in backquotes, as flags do.
	Usage string
	// Sweeps is true if it takes a list.
	Sweeps bool
	value
}

const (
	longestRun   = 7 * 24 * time.Hour
	largestValue = 16 << 20
	// LargestRequest is a broker's default socket.request.max.bytes.
	LargestRequest = 100 << 20
)

func count(field func(*Workload) *int, least, most int) value {
	return valueAt(field, whole(least, most), plainly)
}

func countOr(word string, field func(*Workload) *int, most int) value {
	parse, spell := orWord(word, 0, whole(1, most), plainly)
	return valueAt(field, parse, spell)
}

func period(field func(*Workload) *time.Duration, least, most time.Duration) value {
	return valueAt(field, durationUpTo(least, most), spellDuration)
}

var (
	readRate, spellRate               = orWord("max", 0, parseRate, decimal)
	readBacklog, spellBacklog         = orWord("all", wholeRun, parseBacklog, plainly)
	readGroup, spellGroup             = orWord("none", "", oneOf(traffic.Classic, traffic.Consumer), plainly)
	readRequestSize, spellRequestSize = orWord("auto", 0, bytesUpTo(4<<10, LargestRequest), plainly)
)

func readAcks(text string) (client.Acks, error) {
	if text == "-1" {
		return client.AcksAll, nil
	}
	return oneOf(client.AcksNone, client.AcksLeader, client.AcksAll)(text)
}

func readIdempotence(text string) (off bool, err error) {
	text, err = oneOf("on", "off")(text)
	return text == "off", err
}

func spellIdempotence(off bool) string {
	if off {
		return "off"
	}
	return "on"
}

// Settings are in the order of the help. A sweep varies the last fastest.
var Settings = []Setting{
	{"client", batch.Name, "the `ENGINE`: batch measures the broker; franz-go, librdkafka and java, what an application would get", true,
		valueAt(func(w *Workload) *string { return &w.Client }, oneOf(batch.Name, driver.Franz, driver.Librdkafka, driver.Java), plainly)},
	{"rate", "max", "offer `N` records a second, whatever becomes of them, or max", true,
		valueAt(func(w *Workload) *float64 { return &w.Rate }, readRate, spellRate)},
	{"records", "", "send `N` records after the warm-up", false,
		valueAt(func(w *Workload) *int64 { return &w.Records }, whole[int64](1, 1e13), plainly)},
	{"duration", "", "send for this `TIME` after the warm-up (default 10s; 3s for each trial of --find-max)", false,
		period(func(w *Workload) *time.Duration { return &w.Duration }, 10*time.Millisecond, longestRun)},
	{"warmup", "", "first send for this `TIME`, unmeasured (default half of --duration, at most 5s; none with --records)", false,
		period(func(w *Workload) *time.Duration { return &w.WarmUp }, 0, longestRun)},
	{"confirm", "", "confirm what --find-max finds for this `TIME` (default 3 times --duration)", false,
		period(func(w *Workload) *time.Duration { return &w.Confirm }, 10*time.Millisecond, longestRun)},

	{"size", "100", "the `BYTES` in a value", true,
		valueAt(func(w *Workload) *int { return &w.Size }, bytesUpTo(traffic.StampSize, largestValue), plainly)},
	{"random", "0.5", "the `SHARE` of a value that is random bytes; the rest is zeros", true,
		valueAt(func(w *Workload) *float64 { return &w.Random }, parseShare, decimal)},
	{"pool", "auto", "take turns among `N` different values; auto is more than a batch holds", false,
		countOr("auto", func(w *Workload) *int { return &w.Pool }, 1e7)},
	{"keys", "none", "the `KEYS`: none, N taken in turn, random:N or zipf:N", true,
		valueAt(func(w *Workload) *traffic.Keys { return &w.Keys }, parseKeys, plainly)},

	{"headers", "0", "give each record `N` headers of 32 bytes", true, count(func(w *Workload) *int { return &w.Headers }, 0, 1000)},
	{"topics", "1", "use `N` topics", true, count(func(w *Workload) *int { return &w.Topics }, 1, mostTopics)},
	{"partitions", "6", "give each topic `N` partitions", true, count(func(w *Workload) *int { return &w.Partitions }, 1, mostPartitions)},
	{"replicas", "auto", "give each partition `N` replicas; auto is 3, or what the target allows", true,
		countOr("auto", func(w *Workload) *int { return &w.Replicas }, 100)},

	{"acks", "all", "the `ACKS` to wait for: 0, 1 or all", true,
		valueAt(func(w *Workload) *client.Acks { return &w.Producer.Acks }, readAcks, plainly)},
	{"idempotence", "on", "`on|off`; only --acks all can have it", true,
		valueAt(func(w *Workload) *bool { return &w.Producer.NoIdempotence }, readIdempotence, spellIdempotence)},
	{"linger", "5ms", "let a batch wait this `TIME` for more records", true,
		period(func(w *Workload) *time.Duration { return &w.Producer.Linger }, 0, time.Minute)},
	{"batch-size", "1000000", "the most `BYTES` in a batch, before compression", true,
		valueAt(func(w *Workload) *int { return &w.BatchBytes }, bytesUpTo(0, largestValue), plainly)},
	{"request-size", "auto", "the most `BYTES` in a Produce; auto is 1046528, which Event Hubs takes, or one batch if that is more", true,
		valueAt(func(w *Workload) *int { return &w.RequestBytes }, readRequestSize, spellRequestSize)},
	{"transaction", "none", "commit a transaction after each `N` records, and read with read_committed", true,
		countOr("none", func(w *Workload) *int { return &w.Transaction }, traffic.WindowRecords)},
	{"compression", "none", "the `CODEC`: none, gzip, snappy, lz4 or zstd", true,
		valueAt(func(w *Workload) *client.Codec { return &w.Producer.Compression },
			oneOf(client.Uncompressed, client.Gzip, client.Snappy, client.LZ4, client.Zstd), plainly)},

	{"producers", "1", "run `N` producers on each topic", true, count(func(w *Workload) *int { return &w.Producers }, 1, mostClients)},
	{"subscriptions", "1", "read each topic `N` times over", true, count(func(w *Workload) *int { return &w.Subscriptions }, 1, mostClients)},
	{"consumers", "1", "share each subscription among `N` consumers; 0 reads nothing, and so judges no loss", true,
		count(func(w *Workload) *int { return &w.Consumers }, 0, mostClients)},
	{"group", "none", "let each subscription be a group that commits, by this `PROTOCOL`: none, classic or consumer", true,
		valueAt(func(w *Workload) *traffic.Protocol { return &w.Group }, readGroup, spellGroup)},
	{"backlog", "0", "start the consumers once this `SIZE`, or all, has been written", false,
		valueAt(func(w *Workload) *int64 { return &w.Backlog }, readBacklog, spellBacklog)},

	{"workers", "", "with --kube, share the load among `N` pods", true, count(func(w *Workload) *int { return &w.Workers }, 1, mostWorkers)},
}

// unsaidByDefault are left out of a cell's parameters unless they are used, so that it still matches the same cell of an earlier release.
var unsaidByDefault = []string{"headers", "request-size", "transaction", "group"}
