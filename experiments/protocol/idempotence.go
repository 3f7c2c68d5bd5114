package protocol

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

var idempotence = []protocolCheck{{
	name: "producer-id", underlies: func(n lab.Needs) bool { return n.Idempotence },
	claim:  "InitProducerId gives an id with which a producer can write.",
	method: "Ask for a producer id, and produce a first batch with it.",
	play: func(s *script) {
		s.must("error of the first batch", s.partition().produce(values("a").by(s.producer(), 0)), none)
	},
}, {
	name:   "sequence-per-producer",
	claim:  "Two producers have their own ids and sequences, so that neither's batch is taken for a repeat.",
	method: "Ask for two producer ids, and produce sequence 0 with each. Fetch the log.",
	play: func(s *script) {
		p, first, second := s.partition(), s.producer(), s.producer()
		s.must("the ids differ", first.id != second.id, true)
		p.write(values("a").by(first, 0))
		p.write(values("b").by(second, 0))
		p.holds("a", "b")
	},
}, {
	name: "sequence-per-partition", writes: twoPartitions,
	claim:  "A producer's sequence starts at 0 in each partition.",
	method: "Produce sequence 0 to each of two partitions. Fetch the second.",
	play: func(s *script) {
		p, id := s.topic(topic.Spec{Partitions: 2}), s.producer()
		other := p.sibling(1)
		p.write(values("a").by(id, 0))
		s.must("error in the second partition", other.produce(values("b").by(id, 0)), none)
		other.holds("b")
	},
}, {
	name:   "sequence-repeat",
	claim:  "A batch that is sent again is acknowledged, and written only once.",
	method: "Produce two batches, and the second again. Fetch the log.",
	play: func(s *script) {
		p, id := s.partition(), s.producer()
		p.write(values("a").by(id, 0))
		p.write(values("b", "c").by(id, 1))
		p.repeat(values("b", "c").by(id, 1))
		p.holds("a", "b", "c")
	},
}, {
	name:   "sequence-repeat-in-flight",
	claim:  "A repeat is known among the last five batches, which is how many a producer has in flight.",
	method: "Produce six batches, and the second again. Fetch the log.",
	play: func(s *script) {
		p, id, sent := s.partition(), s.producer(), []string{"a", "b", "c", "d", "e", "f"}
		for i, value := range sent {
			p.write(values(value).by(id, int32(i)))
		}
		p.repeat(values("b").by(id, 1))
		p.holds(sent...)
	},
}, {
	name:   "sequence-gap",
	claim:  "A batch that overtakes another gets OUT_OF_ORDER_SEQUENCE_NUMBER, and is taken in its turn.",
	method: "Produce sequences 0, 2, 1 and 2. Fetch the log.",
	play: func(s *script) {
		p, id := s.partition(), s.producer()
		p.write(values("a").by(id, 0))
		s.must("error for sequence 2 after 0", p.produce(values("c").by(id, 2)), is(kerr.OutOfOrderSequenceNumber))
		p.write(values("b").by(id, 1))
		p.write(values("c").by(id, 2))
		p.holds("a", "b", "c")
	},
}, {
	name:   "producer-stale-epoch",
	claim:  "A producer may raise its epoch and start again at sequence 0. A batch of the old epoch is then refused.",
	method: "Produce a batch, one with the next epoch, and then one with the first epoch. Fetch the log.",
	play: func(s *script) {
		p, id := s.partition(), s.producer()
		p.write(values("a").by(id, 0))
		delayed := values("stale").by(id, 1)
		id.epoch++
		s.must("error for the next epoch", p.produce(values("b").by(id, 0)), none)
		s.refuses("error for the old epoch", p.produce(delayed), kerr.InvalidProducerEpoch)
		p.holds("a", "b")
	},
}}

// producer is what InitProducerId gave. Without a transactional id, it is merely idempotent.
type producer struct {
	s               *script
	id              int64
	epoch           int16
	transactionalID *string
	coordinator     *route
}

func (s *script) producer() *producer { return producer{s: s, coordinator: &s.anyBroker}.restarted() }

// restarted is a new instance of a producer.
func (p producer) restarted() *producer {
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = p.transactionalID, 60_000
	answer := accepted[*kmsg.InitProducerIDResponse](p.s, p.coordinator, request)
	if p.id, p.epoch = answer.ProducerID, answer.ProducerEpoch; p.id < 0 {
		p.s.fail("producer id", p.id, "0 or more")
	}
	return &p
}

// repeat sends again the batch that lies at offset 1. Producers take DUPLICATE_SEQUENCE_NUMBER for a success with no offset.
func (p *partition) repeat(b batch) {
	s := p.s
	answer := ask[*kmsg.ProduceResponse](s, p.leader, p.produceRequest(b))
	s.allows("error of the repeat", s.code == none || s.code == is(kerr.DuplicateSequenceNumber), s.code, none)
	if s.code == none {
		s.must("offset of the repeat", one(s, one(s, answer.Topics).Partitions).BaseOffset, 1)
	}
}
