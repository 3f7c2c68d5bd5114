package protocol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
)

var produce = []protocolCheck{{
	name:   "produce-offsets",
	claim:  "Produce answers with the offset of a batch's first record, and each record takes one offset.",
	method: "Produce batches of three records, of two and of one.",
	play: func(s *script) {
		p := s.partition()
		s.must("offset of the first batch", p.write(numbered(3)).BaseOffset, 0)
		s.must("offset after 3 records", p.write(numbered(2)).BaseOffset, 3)
		s.must("offset after 5 records", p.write(numbered(1)).BaseOffset, 5)
	},
}, {
	name:   "produce-record-fields",
	claim:  "Keys, values, headers and timestamps come back as they were sent, and null is not empty.",
	method: "Produce a full record, one with a null key and value, and one with empty ones. Fetch them.",
	play: func(s *script) {
		p := s.partition()
		p.write(batch{records: []kmsg.Record{
			{Key: []byte("k"), Value: []byte("v"), Headers: []kmsg.Header{{Key: "h", Value: []byte("1")}, {Key: "h", Value: []byte("2")}}},
			{TimestampDelta64: 5},
			{Key: []byte{}, Value: []byte{}, TimestampDelta64: 9},
		}})
		text := func(b []byte) string {
			if b == nil {
				return "null"
			}
			return fmt.Sprintf("%q", b)
		}
		var got []string
		for _, r := range p.read(uncommitted) {
			got = append(got, fmt.Sprintf("%s=%s %q +%dms", text(r.Key), text(r.Value), r.Headers, r.Timestamp.UnixMilli()-p.began))
		}
		s.must("records", strings.Join(got, ", "), `"k"="v" [{"h" "1"} {"h" "2"}] +0ms, null=null [] +5ms, ""="" [] +9ms`)
	},
}, {
	name:   "produce-versions",
	claim:  "Each listed version of Produce appends a batch.",
	method: "Produce a record in each version from 3 to 11 that the target lists.",
	play: func(s *script) {
		p, written := s.partition(), 0
		s.inEachVersion(kmsg.Produce, func(in string) {
			s.must("offset"+in, p.write(values("a")).BaseOffset, written)
			written++
		})
	},
}, {
	name:   "produce-compressed",
	claim:  "Each record of a compressed batch takes an offset, and can be read.",
	method: "Produce three records under gzip, and then a plain one. Fetch them.",
	play: func(s *script) {
		p, packed := s.partition(), values("a", "b", "c")
		packed.gzipped = true
		if p.produce(packed).isAny(kerr.UnsupportedCompressionType, kerr.UnsupportedForMessageFormat) {
			s.skip("the target has no gzip")
		}
		s.succeeded()
		s.must("offset after 3 records", p.write(values("d")).BaseOffset, 3)
		p.holds("a", "b", "c", "d")
	},
}, {
	name:   "produce-bad-crc",
	claim:  "A batch that was damaged on its way is refused, and not written.",
	method: "Produce a batch with one bit of a value flipped, and then a sound one. Fetch the log.",
	play: func(s *script) {
		p, bad := s.partition(), values("damaged")
		bad.damaged = true
		refusal := p.produce(bad)
		s.allows("error", refusal != none, refusal, is(kerr.CorruptMessage))
		p.write(values("sound"))
		p.holds("sound")
	},
}, {
	name:   "produce-too-large",
	claim:  "A batch above max.message.bytes gets MESSAGE_TOO_LARGE, on which producers split it.",
	method: "On a topic with a limit of 4,096 bytes, produce 8,000 bytes and then 3,000. Fetch the log.",
	play: func(s *script) {
		p, fits := s.partitionWith("max.message.bytes", "4096"), strings.Repeat("s", 3000)
		s.must("error", p.produce(values(strings.Repeat("L", 8000))), is(kerr.MessageTooLarge))
		p.write(values(fits))
		p.holds(fits)
	},
}, {
	name:   "produce-acks-zero",
	claim:  "With acks=0 a batch is written, and gets no answer.",
	method: "On one connection, produce a record with acks=0, and another with acks=all. Fetch the log.",
	play: func(s *script) {
		p := s.partition()
		request := p.produceRequest(values("a"))
		request.Acks = 0
		s.send(p.leader, request)()
		p.write(values("b")) // An answer to the first would come in this one's place.
		p.holds("a", "b")
	},
}, {
	name:   "produce-bad-acks",
	claim:  "A batch with acks=2 is in the log only if it was acknowledged. Kafka refuses it.",
	method: "Produce a record with acks=2, and then one with acks=all. Fetch the log.",
	play: func(s *script) {
		p := s.partition()
		request := p.produceRequest(values("doubtful"))
		request.Acks = 2
		p.writtenOnlyIfAcked(s.tell(p.leader, request), kerr.InvalidRequiredAcks)
	},
}, {
	name:   "produce-null-key",
	claim:  "On a compacted topic, a record with no key is in the log only if it was acknowledged. Kafka refuses it.",
	method: "Produce a record with no key to a compacted topic, and then one with a key. Fetch the log.",
	play: func(s *script) {
		p := s.partitionWith("cleanup.policy", "compact")
		s.since(kmsg.Produce, 8) // Before it, there is no INVALID_RECORD.
		p.writtenOnlyIfAcked(p.produce(values("doubtful")), kerr.InvalidRecord)
	},
}, {
	name: "produce-to-follower", needs: func(n *lab.Needs) { n.Replicas = 2 },
	claim:  "A batch that is sent to the wrong broker is in the log only if it was acknowledged. Kafka refuses it.",
	method: "Produce a record to a broker that is not the leader, and then one to the leader. Fetch the log.",
	play: func(s *script) {
		p := s.partition()
		brokers, described := p.describe()
		others := slices.DeleteFunc(brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == described.Leader })
		if len(others) == 0 {
			s.skip("it needs a second broker")
		}
		refusal := s.tell(&route{address: addressOf(others[0].Host, others[0].Port)}, p.produceRequest(values("doubtful")))
		s.mustHold("error", refusal == none || refusal.isRetriable(), refusal, is(kerr.NotLeaderForPartition))
		p.writtenOnlyIfAcked(refusal, kerr.NotLeaderForPartition)
	},
}, {
	name:   "produce-unknown-partition",
	claim:  "A batch for a partition that does not exist gets an error on which producers refresh their metadata.",
	method: "Produce to partition 99 of a topic that has one partition.",
	play: func(s *script) {
		s.refuses("error", s.partition().missing().produce(values("a")), kerr.UnknownTopicOrPartition)
	},
}, {
	name:   "produce-log-append-time",
	claim:  "With LogAppendTime, consumers see the broker's timestamp, and not the producer's.",
	method: "Produce a record that is a minute old to a topic with message.timestamp.type=LogAppendTime. Fetch it.",
	play: func(s *script) {
		p := s.partitionWith("message.timestamp.type", "LogAppendTime")
		appended := p.write(values("a")).LogAppendTime
		read := p.read(uncommitted)
		s.must("records", read, just("a"))
		s.must("keeps the producer's timestamp", read[0].Timestamp.UnixMilli() == p.began, false)
		s.usually("tells the producer that time", read[0].Timestamp.UnixMilli() == appended, true)
	},
}}

// writtenOnlyIfAcked is the rule for the record "doubtful", which Kafka refuses. A target may take it, as long as its answer says so.
func (p *partition) writtenOnlyIfAcked(answer code, kafka *kerr.Error) {
	p.s.usually("error", answer, is(kafka))
	p.write(batch{records: []kmsg.Record{{Key: []byte("k"), Value: []byte("sound")}}})
	if answer == none {
		p.holds("doubtful", "sound")
	} else {
		p.holds("sound")
	}
}
