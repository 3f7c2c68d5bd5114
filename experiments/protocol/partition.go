package protocol

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// partition is one of a topic of the check's own, with the requests that its leader takes.
type partition struct {
	s       *script
	topic   string
	topicID [16]byte
	number  int32
	leader  *route
	// began is the timestamp of the first record of each batch. It is recent, or retention would delete the records.
	began int64
}

// partition makes a topic that has one.
func (s *script) partition() *partition { return s.topic(topic.Spec{Partitions: 1}) }

// partitionWith makes a topic with one setting.
func (s *script) partitionWith(setting, value string) *partition {
	return s.topic(topic.Spec{Partitions: 1, Config: map[string]string{setting: value}})
}

// topic makes one, and gives its partition 0. Where topics create themselves, it may have more partitions than were asked for.
func (s *script) topic(spec topic.Spec) *partition {
	p := partition{
		s:     s,
		topic: note(s, "topic", func(t *lab.T) string { return topic.Create(t, spec).Name() }),
		began: note(s, "timestamp", func(*lab.T) int64 { return time.Now().Add(-time.Minute).UnixMilli() }),
	}
	return p.sibling(0)
}

// sibling is another partition of the same topic.
func (p partition) sibling(number int32) *partition {
	p.number = number
	p.leader = &route{find: func() string {
		brokers, described := p.describe()
		address, listed := findBroker(brokers, described.Leader)
		if !listed {
			p.s.fail("leader", described.Leader, "one of the brokers")
		}
		return address
	}}
	return &p
}

// missing is a partition that the topic does not have, to be asked of p's leader.
func (p partition) missing() *partition {
	p.leader, p.number = &route{address: p.leader.find()}, 99
	return &p
}

// describe asks for the partition's metadata, and so learns the topic's id if the version has it.
func (p *partition) describe() ([]kmsg.MetadataResponseBroker, kmsg.MetadataResponseTopicPartition) {
	answer := p.s.metadata(p.topic)
	p.s.succeeded()
	described := one(p.s, answer.Topics)
	p.topicID = described.TopicID
	return answer.Brokers, one(p.s, slices.DeleteFunc(described.Partitions, func(other kmsg.MetadataResponseTopicPartition) bool { return other.Partition != p.number }))
}

func (p *partition) produceRequest(b batch) *kmsg.ProduceRequest {
	request := &kmsg.ProduceRequest{Acks: -1, TimeoutMillis: brokerTimeout, Topics: []kmsg.ProduceRequestTopic{{
		Topic: p.topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: p.number, Records: b.encode(p.began)}},
	}}}
	if b.from != nil {
		request.TransactionID = b.from.transactionalID
	}
	return request
}

// produce sends a batch that may be refused.
func (p *partition) produce(b batch) code { return p.s.tell(p.leader, p.produceRequest(b)) }

// write sends a batch that must be taken.
func (p *partition) write(b batch) kmsg.ProduceResponseTopicPartition {
	answer := accepted[*kmsg.ProduceResponse](p.s, p.leader, p.produceRequest(b))
	return one(p.s, one(p.s, answer.Topics).Partitions)
}

// The isolation levels.
const uncommitted, committed int8 = 0, 1

// fetchRequest waits half a second for a record, as consumers do.
func (p *partition) fetchRequest(offset int64) *kmsg.FetchRequest {
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = p.number, offset, 1<<20
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = 500, 1, 1<<20
	request.Topics = []kmsg.FetchRequestTopic{{Topic: p.topic, TopicID: p.topicID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	return request
}

// fetched is an answer to Fetch, with what a consumer makes of it.
type fetched struct {
	kmsg.FetchResponseTopicPartition
	records records
	next    int64
}

// records print as their quoted values.
type records []*kgo.Record

func (rs records) String() string {
	var quoted []string
	for _, r := range rs {
		quoted = append(quoted, fmt.Sprintf("%.20q", r.Value))
	}
	return "[" + strings.Join(quoted, " ") + "]"
}

// just is how records with these values print.
func just(texts ...string) string { return fmt.Sprintf("%.20q", texts) }

func (p *partition) fetch(request *kmsg.FetchRequest) fetched {
	return p.consume(request, ask[*kmsg.FetchResponse](p.s, p.leader, request))
}

func (p *partition) consume(request *kmsg.FetchRequest, answer *kmsg.FetchResponse) fetched {
	p.s.succeeded()
	f := fetched{FetchResponseTopicPartition: one(p.s, one(p.s, answer.Topics).Partitions)}
	options := kgo.ProcessFetchPartitionOpts{Offset: request.Topics[0].Partitions[0].FetchOffset}
	if request.IsolationLevel == committed {
		options.IsolationLevel = kgo.ReadCommitted()
	}
	consumed, next := kgo.ProcessFetchPartition(options, &f.FetchResponseTopicPartition, kgo.DefaultDecompressor(), nil)
	if consumed.Err != nil {
		p.s.fail("record batches", consumed.Err, "batches that a consumer can read")
	}
	f.records, f.next = consumed.Records, next
	return f
}

// read fetches from the start until the log ends, since one answer need not hold it all, or anything.
func (p *partition) read(isolation int8) (all records) {
	const mostFetches, mostEmpty = 20, 3 // No check writes as many batches.
	for offset, i, empty := int64(0), 0, 0; i < mostFetches && empty < mostEmpty; i++ {
		request := p.fetchRequest(offset)
		request.IsolationLevel = isolation
		f := p.fetch(request)
		if all = append(all, f.records...); f.next >= f.HighWatermark {
			break
		}
		switch {
		case f.next > offset:
			offset = f.next
		case isolation != uncommitted && offset >= f.LastStableOffset:
			return all
		default:
			empty++
		}
	}
	return all
}

// holds is the rule that the log has these values, and no others.
func (p *partition) holds(texts ...string) { p.s.must("log", p.read(uncommitted), just(texts...)) }

// The timestamps that ListOffsets takes for something else.
const latest, earliest, maxTimestamp = -1, -2, -3

func (p *partition) listOffset(timestamp int64, isolation int8) kmsg.ListOffsetsResponseTopicPartition {
	wanted := kmsg.NewListOffsetsRequestTopicPartition()
	wanted.Partition, wanted.Timestamp = p.number, timestamp
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = isolation, []kmsg.ListOffsetsRequestTopic{{Topic: p.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{wanted}}}
	answer := accepted[*kmsg.ListOffsetsResponse](p.s, p.leader, request)
	return one(p.s, one(p.s, answer.Topics).Partitions)
}

func (p *partition) offsetAt(timestamp int64) int64 {
	return p.listOffset(timestamp, uncommitted).Offset
}
