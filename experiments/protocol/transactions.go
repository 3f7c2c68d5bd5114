package protocol

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
	"kafkalab/harness/wire"
)

var transactions = []protocolCheck{{
	name: "transaction-commit", underlies: func(n lab.Needs) bool { return n.Transactions },
	claim:  "A producer can begin a transaction, write to it and commit it.",
	method: "Send InitProducerId, AddPartitionsToTxn, Produce and EndTxn.",
	play: func(s *script) {
		p, txn := s.partition(), s.transactional()
		txn.begin(p, "a", 0)
		s.must("error of the commit", txn.tryEnd(commit), none)
	},
}, {
	name:   "transaction-open",
	claim:  "Under read_committed, an open transaction hides its records and all behind them, until it commits.",
	method: "Produce a plain record, one in a transaction, and another plain one. Fetch before and after the commit.",
	play: func(s *script) {
		p, txn := s.partition(), s.transactional()
		p.write(values("before"))
		txn.begin(p, "open", 0)
		p.write(values("behind"))
		s.must("records while it is open", p.read(committed), just("before"))
		txn.end(commit)
		s.must("records after the commit", p.readSettled(), just("before", "open", "behind", "last"))
	},
}, {
	name:   "transaction-stable-offset",
	claim:  "Under read_committed, the latest offset is where the first open transaction begins.",
	method: "Produce a plain record and one in a transaction. Ask for the latest offset under both isolation levels.",
	play: func(s *script) {
		s.since(kmsg.ListOffsets, 2)
		p, txn := s.partition(), s.transactional()
		p.write(values("before"))
		txn.begin(p, "open", 0)
		s.must("latest committed offset", p.listOffset(latest, committed).Offset, 1)
		s.must("latest uncommitted offset", p.listOffset(latest, uncommitted).Offset, 2)
		txn.end(abort)
	},
}, {
	name:   "transaction-abort",
	claim:  "Under read_committed, aborted records are hidden, and the same producer's next transaction is not.",
	method: "Abort one transaction and commit the next. Fetch the log.",
	play: func(s *script) {
		p, txn := s.partition(), s.transactional()
		txn.begin(p, "aborted", 0)
		txn.end(abort)
		txn.begin(p, "committed", 1)
		txn.end(commit)
		s.must("records", p.readSettled(), just("committed", "last"))
	},
}, {
	name:   "transaction-fenced-records",
	claim:  "A producer that starts again aborts the open transaction of its older self.",
	method: "Leave a transaction open. Send InitProducerId with the same transactional id, commit a record, and fetch the log.",
	play: func(s *script) {
		p, older := s.partition(), s.transactional()
		older.begin(p, "fenced", 0)
		newer := older.restarted()
		newer.begin(p, "committed", 0)
		newer.end(commit)
		s.must("records", p.readSettled(), just("committed", "last"))
	},
}, {
	name:   "transaction-fenced-producer",
	claim:  "A producer that was replaced can neither commit nor write.",
	method: "Leave a transaction open, and send InitProducerId with the same transactional id. Commit and produce with the old epoch.",
	play: func(s *script) {
		p, older := s.partition(), s.transactional()
		older.begin(p, "a", 0)
		older.restarted()
		s.refuses("error of the commit", older.tryEnd(commit), kerr.InvalidProducerEpoch)
		p.readSettled() // The partition learns of the new epoch from the abort's marker.
		s.refuses("error of a batch", p.produce(values("b").by(older, 1)), kerr.InvalidProducerEpoch)
	},
}, {
	name:   "transaction-late-produce",
	claim:  "A batch that arrives after its transaction has ended is refused. It would open one that nobody ends, or join the next.",
	method: "Abort a transaction, and wait until the partition knows. Produce the transaction's next batch.",
	play: func(s *script) {
		p, txn := s.partition(), s.transactional()
		txn.begin(p, "a", 0)
		txn.end(abort)
		p.readSettled()
		s.refuses("error of the late batch", p.produce(values("late").by(txn, 1)), kerr.InvalidTxnState)
	},
}, {
	name:   "transaction-end-twice",
	claim:  "A commit whose answer was lost can be sent again, and cannot be turned into an abort.",
	method: "Commit a transaction twice, and then abort it. Fetch the log.",
	play: func(s *script) {
		p, txn := s.partition(), s.transactional()
		txn.begin(p, "a", 0)
		txn.end(commit)
		s.must("error of the second commit", txn.tryEnd(commit), none)
		s.usually("error of an abort", txn.tryEnd(abort), is(kerr.InvalidTxnState))
		s.must("records", p.readSettled(), just("a", "last"))
	},
}, {
	name: "transaction-offsets", needs: func(n *lab.Needs) { n.Groups = true },
	claim:  "An offset that is sent in a transaction counts if that commits, and not if it aborts.",
	method: "Commit offset 0. Send offset 1 in a transaction that commits, and offset 2 in one that aborts. Fetch the group's offset.",
	play: func(s *script) {
		s.needs(kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit)
		p, g, txn := s.partition(), s.group(), s.transactional()
		g.set(p, 0)
		txn.sendOffset(g, p, 1)
		txn.end(commit)
		s.await("the commit reaches the group", func() bool { return g.committed(p).Offset != 0 })
		s.must("offset after the commit", g.committed(p).Offset, 1)
		txn.sendOffset(g, p, 2)
		txn.end(abort)
		txn.restarted() // It is answered only once the abort is complete.
		s.must("offset after the abort", g.committed(p).Offset, 1)
	},
}, {
	name: "transaction-pending-offset", needs: func(n *lab.Needs) { n.Groups = true },
	claim:  "While a transaction holds an offset, a consumer that asks for a stable one is told to wait.",
	method: "Commit an offset, send another in a transaction, and leave that open. Send OffsetFetch with RequireStable.",
	play: func(s *script) {
		s.needs(kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit)
		s.since(kmsg.OffsetFetch, 7)
		p, g, txn := s.partition(), s.group(), s.transactional()
		g.set(p, 0)
		txn.sendOffset(g, p, 1)
		request := g.offsetFetchRequest(p)
		request.RequireStable = true
		s.must("error", s.tell(g.coordinator, request), is(kerr.UnstableOffsetCommit))
		txn.end(abort)
	},
}}

func (s *script) transactional() *producer {
	id := note(s, "transactional id", wire.TransactionalID)
	return producer{s: s, transactionalID: &id, coordinator: s.coordinator(ofTransactions, id)}.restarted()
}

// begin opens a transaction that holds one record.
func (p *producer) begin(in *partition, value string, sequence int32) {
	p.s.do(p.coordinator, &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: *p.transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: in.topic, Partitions: []int32{in.number}}},
	})
	in.write(values(value).by(p, sequence))
}

// sendOffset opens a transaction that holds a group's offset.
func (p *producer) sendOffset(g *group, of *partition, offset int64) {
	p.s.do(p.coordinator, &kmsg.AddOffsetsToTxnRequest{TransactionalID: *p.transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch, Group: g.name})
	p.s.do(g.coordinator, &kmsg.TxnOffsetCommitRequest{
		TransactionalID: *p.transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch, Group: g.name, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: of.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{
			{Partition: of.number, Offset: offset, LeaderEpoch: -1},
		}}},
	})
}

// How a transaction ends.
const commit, abort = true, false

func (p *producer) tryEnd(commits bool) code {
	return p.s.tell(p.coordinator, &kmsg.EndTxnRequest{TransactionalID: *p.transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: commits})
}

func (p *producer) end(commits bool) {
	p.tryEnd(commits)
	p.s.succeeded()
}

// readSettled writes the record "last", and reads under read_committed once that is visible. EndTxn is answered before its markers are written.
func (p *partition) readSettled() (visible records) {
	p.write(values("last"))
	settled := false
	p.s.await("no transaction is open", func() bool {
		visible = p.read(committed)
		settled = len(visible) > 0 && string(visible[len(visible)-1].Value) == "last"
		return settled
	})
	if !settled {
		p.s.fail("records, once every transaction has ended", visible, `all up to "last"`)
	}
	return visible
}
