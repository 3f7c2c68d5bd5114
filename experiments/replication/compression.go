package replication

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var compression = &lab.Experiment{
	Name:  "replication/compression",
	Claim: "Every codec returns the same records. Text shrinks to less than two thirds, and random bytes do not shrink.",
	Method: "For each codec, send 10,000 records of 1,000 bytes with acks=all: JSON orders with random fields, and random bytes. The ratio is the values' " +
		"bytes over the bytes in the log. CPU is that of the whole producing process, so compare it with the codec \"none\". " +
		"The values in each log must have the checksum of those that were sent.",
	Takes:  12 * time.Second,
	Needs:  lab.Needs{Quiet: true},
	Writes: lab.Writes{Topics: 10, Partitions: 10, Bytes: 100_000_000},
	Run:    runCompression,
	Judge:  judgeCompression,
	Labels: map[string]string{
		"ratio": "bytes given over bytes stored", "codecs_that_changed_records": "codecs that changed records",
		"corrupt_topics": "topics with corrupt values",
	},
}

const compressedRecords, compressedSize = 10_000, 1000

var (
	codecs   = []client.Codec{client.Uncompressed, client.Gzip, client.Snappy, client.LZ4, client.Zstd}
	payloads = []load.Payload{load.Text, load.Random}
)

func codecCase(payload load.Payload, codec client.Codec) string {
	return fmt.Sprint(payload, "_", codec)
}

func runCompression(t *lab.T) {
	for _, payload := range payloads {
		for _, codec := range codecs {
			t := t.Case(codecCase(payload, codec))
			t.Step("send %s with %s", payload, codec)
			events := topic.Create(t, topic.Spec{Partitions: 1, Wishes: map[string]string{"compression.type": "producer"}})
			producer := load.NewProducer(t, events, client.Producer{Linger: linger, Compression: codec})
			records := load.Spec{Count: compressedRecords, Size: compressedSize, Payload: payload, Ranges: true}
			t.Measure("sent_checksum", float64(load.Checksum(t, records)))
			before := producer.CPU(t)
			producer.Send(t, records)
			t.Measure("cpu_seconds", (producer.CPU(t) - before).Seconds())
			topic.Weigh(t, events)
		}
	}
}

func judgeCompression(e *check.Evidence, v *check.Verdict) {
	differing, corrupt := 0, 0
	for _, payload := range payloads {
		plain := e.Case(codecCase(payload, client.Uncompressed))
		for _, codec := range codecs {
			name := codecCase(payload, codec)
			e := e.Case(name)
			sends, values := check.Sends(e), e.Measure("value_bytes")
			v.Given("records acknowledged: "+name, sends.Acked, compressedRecords)
			if values != compressedRecords*compressedSize || e.Measure("checksum") != plain.Measure("checksum") {
				differing++
			}
			// A target may change every codec's records alike. Older histories lack the measure.
			if sent, known := e.First(history.Measure, "sent_checksum"); known && sent.Value != e.Measure("checksum") {
				corrupt++
			}

			ratio := values / max(e.Measure("stored_bytes"), 1)
			if payload == load.Text && codec != client.Uncompressed {
				v.ExpectThat(name+"_ratio", ratio > 1.5, "more than 1.5", ratio)
			} else {
				v.ExpectThat(name+"_ratio", ratio < 1.05, "less than 1.05", ratio)
			}
			v.Metric(name+"_ratio", check.Metric{Value: ratio, Unit: "x", Better: "higher"})
			v.Metric(name+"_cpu", check.Metric{Value: e.Measure("cpu_seconds") / max(values, 1) * 1e9, Unit: "CPU s/GB", Better: "lower"})
			v.Rate(name+"_rate", sends.Rate())
		}
	}
	v.Expect("codecs_that_changed_records", differing, 0)
	v.Expect("corrupt_topics", corrupt, 0)
}
