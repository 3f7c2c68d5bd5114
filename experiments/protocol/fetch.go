package protocol

import (
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var fetch = []protocolCheck{{
	name:   "fetch-high-watermark",
	claim:  "Fetch gives the log's start, and a high watermark one past its last record.",
	method: "Produce a batch of 16 records, and fetch it.",
	play: func(s *script) {
		p := s.partition()
		p.write(numbered(16))
		f := p.fetch(p.fetchRequest(0))
		s.must("high watermark", f.HighWatermark, 16)
		s.usually("log start offset", f.LogStartOffset, 0)
	},
}, {
	name:   "fetch-inside-batch",
	claim:  "A Fetch at an offset in the middle of a batch brings that record.",
	method: "Produce two batches of three records, and fetch at offset 4.",
	play: func(s *script) {
		p := s.partition()
		p.write(values("a", "b", "c"))
		p.write(values("d", "e", "f"))
		s.must("records from offset 4", p.fetch(p.fetchRequest(4)).records, just("e", "f"))
	},
}, {
	name:   "fetch-waits",
	claim:  "A Fetch at the log's end waits, so that an idle consumer does not spin, and then brings nothing.",
	method: "Produce a record, and fetch at offset 1 with a wait of 500 ms.",
	play: func(s *script) {
		p := s.partition()
		p.write(values("a"))
		s.must("records", p.fetch(p.fetchRequest(1)).records, just())
		s.mustHold("wait", s.last.Took() >= 250*time.Millisecond, s.last.Took().Round(time.Millisecond), "500ms")
	},
}, {
	name:   "fetch-wakes",
	claim:  "A Fetch that is waiting loses no record that arrives meanwhile. On Kafka, the record ends the wait.",
	method: "Fetch from an empty log with a wait of 10 s, and produce a record on another connection.",
	play: func(s *script) {
		const wait = 10 * time.Second
		p := s.partition()
		request := p.fetchRequest(0)
		request.MaxWaitMillis = int32(wait.Milliseconds())
		receive := s.send(p.leader, request)
		p.sibling(0).write(values("a"))
		written := s.last.T
		woken := p.consume(request, receive().(*kmsg.FetchResponse)).records
		s.usually("a record ends the wait", len(woken) == 1 && s.last.T-written < wait/2, true)
		p.holds("a")
	},
}, {
	name:   "fetch-out-of-range",
	claim:  "A Fetch beyond the log's end gets OFFSET_OUT_OF_RANGE, on which consumers reset their position.",
	method: "Produce a record, and fetch at offset 100.",
	play: func(s *script) {
		p := s.partition()
		p.write(values("a"))
		s.must("error", s.tell(p.leader, p.fetchRequest(100)), is(kerr.OffsetOutOfRange))
	},
}, {
	name:   "fetch-size-limit",
	claim:  "A Fetch brings the first batch even if that is above its limit, or a consumer would be stuck there.",
	method: "Produce two batches of 2,000 bytes, and fetch with limits of 500 bytes.",
	play: func(s *script) {
		p := s.partition()
		p.write(values(strings.Repeat("a", 2000)))
		p.write(values(strings.Repeat("b", 2000)))
		request := p.fetchRequest(0)
		request.MaxBytes, request.Topics[0].Partitions[0].PartitionMaxBytes = 500, 500
		n := len(p.fetch(request).records)
		s.allows("records", n > 0, n, 1)
	},
}, {
	name:   "fetch-unknown-partition",
	claim:  "A Fetch from a partition that does not exist gets an error on which consumers refresh their metadata.",
	method: "Fetch from partition 99 of a topic that has one partition.",
	play: func(s *script) {
		p := s.partition().missing()
		s.refuses("error", s.tell(p.leader, p.fetchRequest(0)), kerr.UnknownTopicOrPartition)
	},
}, {
	name:   "fetch-leader-epoch",
	claim:  "A Fetch with the leader epoch that Metadata gave is served. Kafka refuses a later epoch.",
	method: "Produce a record. Fetch it with the leader's epoch, and with the next.",
	play: func(s *script) {
		s.since(kmsg.Metadata, 7)
		s.since(kmsg.Fetch, 9)
		p := s.partition()
		p.write(values("a"))
		_, described := p.describe()
		request := p.fetchRequest(0)
		request.Topics[0].Partitions[0].CurrentLeaderEpoch = described.LeaderEpoch
		s.must("records", p.fetch(request).records, just("a"))
		request.Topics[0].Partitions[0].CurrentLeaderEpoch++
		s.usually("error for a later epoch", s.tell(p.leader, request), is(kerr.UnknownLeaderEpoch))
	},
}, {
	name:   "fetch-session",
	claim:  "A broker that grants a fetch session remembers its partitions.",
	method: "Ask for a session on an empty log, and produce a record. Fetch again, naming no partition if a session was granted.",
	play: func(s *script) {
		s.since(kmsg.Fetch, 7)
		p := s.partition()
		first, second := p.fetchRequest(0), p.fetchRequest(0)
		first.SessionEpoch, first.MaxWaitMillis = 0, 0
		session := accepted[*kmsg.FetchResponse](s, p.leader, first).SessionID
		p.write(values("a"))
		if session != 0 {
			second.SessionID, second.SessionEpoch, second.Topics = session, 1, []kmsg.FetchRequestTopic{}
		}
		s.must("records", p.consume(first, ask[*kmsg.FetchResponse](s, p.leader, second)).records, just("a"))
		first.SessionID, first.SessionEpoch = session, -1 // This ends the session.
		s.tell(p.leader, first)
	},
}, {
	name:   "fetch-versions",
	claim:  "Each listed version of Fetch that names topics brings the records.",
	method: "Produce two records, and fetch them in each version from 4 to 12 that the target lists.",
	play: func(s *script) {
		p := s.partition()
		p.write(values("a", "b"))
		s.inEachVersion(kmsg.Fetch, func(in string) { s.must("records"+in, p.fetch(p.fetchRequest(0)).records, just("a", "b")) })
	},
}, {
	name:   "fetch-topic-id",
	claim:  "Each listed version of Fetch that goes by topic ids takes the id that Metadata gave.",
	method: "Produce two records, and fetch them in each version from 13 to 18 that the target lists.",
	play: func(s *script) {
		versions := s.versions(kmsg.Fetch, 13, 18)
		s.since(kmsg.Metadata, 10)
		p := s.partition()
		p.write(values("a", "b"))
		if p.topicID == [16]byte{} {
			s.skip("the target gives topics no ids, so clients stay with older versions")
		}
		for _, version := range versions {
			s.use(kmsg.Fetch, version)
			s.must(fmt.Sprint("records in v", version), p.fetch(p.fetchRequest(0)).records, just("a", "b"))
		}
	},
}}
