package protocol

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var listOffsets = []protocolCheck{{
	name:   "list-offsets-empty",
	claim:  "An empty log starts and ends at offset 0.",
	method: "Ask for the earliest and the latest offset of a new topic, in each version from 1 to 10 that the target lists.",
	play: func(s *script) {
		p := s.partition()
		s.inEachVersion(kmsg.ListOffsets, func(in string) {
			s.must("earliest offset"+in, p.offsetAt(earliest), 0)
			s.must("latest offset"+in, p.offsetAt(latest), 0)
		})
	},
}, {
	name:   "list-offsets-latest",
	claim:  "The latest offset is one past the last record, also after a batch of several.",
	method: "Produce a batch of 16 records, and ask for the earliest and the latest offset.",
	play: func(s *script) {
		p := s.partition()
		p.write(numbered(16))
		s.must("earliest offset", p.offsetAt(earliest), 0)
		s.must("latest offset after 16 records", p.offsetAt(latest), 16)
	},
}, {
	name:   "list-offsets-by-time",
	claim:  "ListOffsets finds the first record at or after a time, also inside a batch.",
	method: "Produce a batch of three records, a second apart. Ask for a time before them, the second's own, and one just after that.",
	play: func(s *script) {
		p := s.partition()
		p.write(numbered(3))
		s.must("offset for a time before the first record", p.offsetAt(p.began-1), 0)
		s.must("offset for the second record's time", p.offsetAt(p.began+1000), 1)
		found := p.listOffset(p.began+1001, uncommitted)
		s.must("offset for a time just after that", found.Offset, 2)
		s.usually("gives the timestamp of the record", found.Timestamp == p.began+2000, true)
	},
}, {
	name:   "list-offsets-after-last",
	claim:  "For a time after the last record, ListOffsets points at no record.",
	method: "Produce three records, and ask for a time after them.",
	play: func(s *script) {
		p := s.partition()
		p.write(numbered(3))
		offset := p.offsetAt(p.began + 10_000)
		s.allows("offset", offset == -1 || offset == 3, offset, -1)
	},
}, {
	name:   "list-offsets-max-timestamp",
	claim:  "ListOffsets finds the record with the greatest timestamp, which need not be the last.",
	method: "Produce three batches of one record, the second with the latest time. Ask for timestamp -3.",
	play: func(s *script) {
		s.since(kmsg.ListOffsets, 7)
		p := s.partition()
		for _, step := range []int64{0, 2000, -1000} {
			p.began += step
			p.write(values("a"))
		}
		s.must("offset", p.offsetAt(maxTimestamp), 1)
	},
}, {
	name:   "delete-records",
	claim:  "DeleteRecords moves the log's start, and a Fetch before that is out of range.",
	method: "Produce two batches of three records, and delete the first. Ask for the earliest offset, and fetch at 0.",
	play: func(s *script) {
		s.needs(kmsg.DeleteRecords)
		p := s.partition()
		p.write(numbered(3))
		p.write(numbered(3))
		s.do(p.leader, &kmsg.DeleteRecordsRequest{TimeoutMillis: brokerTimeout, Topics: []kmsg.DeleteRecordsRequestTopic{{
			Topic: p.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 3}},
		}}})
		s.must("earliest offset", p.offsetAt(earliest), 3)
		s.must("error of a Fetch at 0", s.tell(p.leader, p.fetchRequest(0)), is(kerr.OffsetOutOfRange))
	},
}}
