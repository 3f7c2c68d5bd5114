package check_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/historyfile"
)

// The simulation is a small correct Kafka with careless clients. It shares no
// code with the checker, and all that it records is legal.
type simulation struct {
	*rand.Rand
	now    time.Duration
	events []history.Event
	logs   map[string][]*simLog
	nextID map[string]int64
	names  int

	consumers []*simConsumer
	// One transaction runs at a time, because Kafka would let two form a cycle.
	txn *simTxn
	// The relay copies partition 0 of "plain" to "relayed".
	relay                     string
	relayNext, relayCommitted int64
}

var simTopics = []string{"plain", "ledger", "relayed", "compacted", "expiring"}

const simPartitions = 2

type simLog struct {
	records []simRecord
	end     int64
}

type simRecord struct {
	history.Event
	txn *simTxn
}

type simTxn struct {
	name, actor      string
	ended, committed bool
	touched          []*simLog
}

type simConsumer struct {
	actor, group, topic string
	partition           int32
	readCommitted       bool
	next                int64
}

func simulate(seed uint64) *simulation {
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), logs: map[string][]*simLog{}, nextID: map[string]int64{}}
	s.record(history.Event{Type: history.Settings, Actor: "compacted", Settings: map[string]string{"cleanup.policy": "compact"}})
	s.record(history.Event{Type: history.Settings, Actor: "expiring", Settings: map[string]string{"retention.ms": "1000"}})
	for _, topic := range simTopics {
		s.record(history.Event{Type: history.Topic, Topic: topic, Count: simPartitions})
		for p := range int32(simPartitions) {
			s.logs[topic] = append(s.logs[topic], &simLog{})
			for _, readCommitted := range []bool{false, true} {
				c := &simConsumer{actor: s.name("consumer"), group: fmt.Sprint("group-", readCommitted), topic: topic, partition: p, readCommitted: readCommitted}
				s.consumers = append(s.consumers, c)
				s.rebalance(c, history.Assign)
			}
		}
	}
	s.startRelay()
	actions := []func(){s.send, s.send, s.send, s.transact, s.transact, s.poll, s.poll, s.poll, s.disturb}
	for range 600 {
		pick(s, actions)()
	}
	s.pass("committed", true)
	s.pass("final", false)
	return s
}

func pick[T any](s *simulation, from []T) T { return from[s.IntN(len(from))] }

func (s *simulation) name(kind string) string {
	s.names++
	return fmt.Sprint(kind, "-", s.names)
}

func (s *simulation) record(e history.Event) {
	s.now += ms
	e.T = s.now
	s.events = append(s.events, e)
}

func (s *simulation) newSend(actor, topic string) history.Event {
	s.nextID[topic]++
	return history.Event{
		Type: history.Send, Actor: actor, Topic: topic, Partition: s.Int32N(simPartitions),
		ID: s.nextID[topic] - 1, Offset: -1, Start: s.now, Status: history.Acked,
	}
}

func (s *simulation) store(send history.Event, txn *simTxn) (offset int64) {
	log := s.logs[send.Topic][send.Partition]
	stored := history.Event{Topic: send.Topic, Partition: send.Partition, Offset: log.end, ID: send.ID, Key: send.Key, Tombstone: send.Tombstone}
	if send.Tombstone {
		stored.ID = -1
	}
	log.records = append(log.records, simRecord{stored, txn})
	log.end++
	if txn != nil && !slices.Contains(txn.touched, log) {
		txn.touched = append(txn.touched, log)
	}
	return stored.Offset
}

func (s *simulation) send() {
	topic := pick(s, []string{"plain", "plain", "compacted", "expiring"})
	e := s.newSend(fmt.Sprint(topic, "-producer-", s.IntN(2)), topic)
	if topic == "compacted" || s.IntN(2) == 0 {
		e.Key = new(fmt.Sprint("key-", e.Partition, "-", s.IntN(3)))
		e.Tombstone = topic == "compacted" && s.IntN(6) == 0
	}
	switch s.IntN(12) {
	case 0:
		e.Status, e.Error = history.Rejected, "refused"
	case 1:
		e.Status, e.Error = history.Unknown, "timed out"
	case 2:
		e.Status, e.Error = history.Unknown, "timed out"
		s.store(e, nil)
	case 3: // acks=0
		s.store(e, nil)
	case 4:
		s.store(history.Event{Topic: topic, Partition: e.Partition, ID: -1}, nil)
		fallthrough
	default:
		e.Offset = s.store(e, nil)
	}
	s.record(e)
	for e.Key == nil && e.Offset >= 0 && s.IntN(2) == 0 {
		e.ID = s.newSend(e.Actor, topic).ID
		e.Offset = s.store(e, nil)
		s.record(e)
	}
}

func (s *simulation) startRelay() {
	s.relay, s.relayNext = s.name("relay"), s.relayCommitted
	s.record(history.Event{Type: history.Assign, Actor: s.relay, Group: "relays", Topic: "plain", Partitions: []int32{0}})
}

func (s *simulation) transact() {
	switch {
	case s.txn == nil:
		s.txn = &simTxn{name: s.name("txn"), actor: pick(s, []string{s.relay, "bookkeeper"})}
	case s.IntN(3) == 0:
		s.endTransaction()
		return
	}
	if s.txn.actor == s.relay {
		s.relayOne()
		return
	}
	e := s.newSend(s.txn.actor, "ledger")
	e.Txn, e.Offset = s.txn.name, s.store(e, s.txn)
	s.record(e)
}

func (s *simulation) relayOne() {
	input, ok := s.logs["plain"][0].fetch(s.relayNext, true)
	if !ok {
		return
	}
	s.relayNext = input.Offset + 1
	input.Type, input.Actor, input.Group, input.Txn, input.ReadCommitted = history.Process, s.relay, "relays", s.txn.name, true
	s.record(input)
	e := history.Event{
		Type: history.Send, Actor: s.relay, Topic: "relayed", Partition: s.Int32N(simPartitions),
		ID: input.ID, Key: input.Key, Txn: s.txn.name, Start: s.now, Status: history.Acked,
	}
	e.Offset = s.store(e, s.txn)
	if s.IntN(10) == 0 {
		s.settle(false)
		s.killRelay()
		return
	}
	s.record(e)
}

func (s *simulation) killRelay() {
	s.record(history.Event{Type: history.Fault, Name: "kill", Actor: s.relay, Start: s.now})
	s.startRelay()
}

func (s *simulation) endTransaction() {
	e := history.Event{Type: history.Transaction, Actor: s.txn.actor, Txn: s.txn.name, Name: "commit", Status: history.Unknown, Start: s.now}
	committed := false
	switch s.IntN(6) {
	case 0:
		e.Name, e.Status = "abort", history.Acked
	case 1:
		s.record(e)
		e.Status = history.Rejected
	case 2, 3:
		committed = s.IntN(3) > 0
	default:
		s.record(e)
		e.Status, committed = history.Acked, true
	}
	s.settle(committed)
	s.poll() // Readers may be quicker than the answer to the commit.
	s.record(e)
	switch {
	case e.Actor != s.relay:
	case e.Status == history.Unknown:
		s.killRelay()
	case !committed:
		s.relayNext = s.relayCommitted
		s.record(history.Event{Type: history.Seek, Actor: s.relay, Group: "relays", Topic: "plain", Offset: s.relayNext})
	}
}

// settle writes the markers, which leave gaps among the offsets.
func (s *simulation) settle(committed bool) {
	s.txn.ended, s.txn.committed = true, committed
	for _, log := range s.txn.touched {
		log.end++
	}
	if committed && s.txn.actor == s.relay {
		s.relayCommitted = s.relayNext
	}
	s.txn = nil
}

func (l *simLog) readableEnd(readCommitted bool) int64 {
	for i := range l.records {
		if r := &l.records[i]; readCommitted && r.txn != nil && !r.txn.ended {
			return r.Offset
		}
	}
	return l.end
}

func (l *simLog) fetch(from int64, readCommitted bool) (history.Event, bool) {
	for i := range l.records {
		if r := &l.records[i]; r.Offset >= from && (!readCommitted || r.txn == nil || r.txn.committed) {
			return r.Event, r.Offset < l.readableEnd(readCommitted)
		}
	}
	return history.Event{}, false
}

func (s *simulation) poll() {
	c := pick(s, s.consumers)
	for range 1 + s.IntN(6) {
		e, ok := s.logs[c.topic][c.partition].fetch(c.next, c.readCommitted)
		if !ok {
			return
		}
		e.Type, e.Actor, e.Group, e.ReadCommitted, e.Tombstone = history.Process, c.actor, c.group, c.readCommitted, false
		if c.next = e.Offset + 1; s.IntN(15) == 0 {
			e.Type, c.next = history.Stumble, e.Offset+s.Int64N(2)
		}
		s.record(e)
	}
}

func (s *simulation) rebalance(c *simConsumer, how history.Type) {
	s.record(history.Event{Type: how, Actor: c.actor, Group: c.group, Topic: c.topic, Partitions: []int32{c.partition}})
}

func (s *simulation) disturb() {
	c := pick(s, s.consumers)
	anywhere := s.Int64N(s.logs[c.topic][c.partition].end + 1)
	switch s.IntN(8) {
	case 0:
		s.rebalance(c, history.Revoke)
		c.actor, c.next = pick(s, []string{c.actor, s.name("consumer")}), anywhere
		s.rebalance(c, history.Assign)
	case 1:
		evicted := *c
		s.record(history.Event{Type: history.Fault, Name: "pause", Actor: c.actor, Start: s.now})
		c.actor, c.next = s.name("consumer"), anywhere
		s.rebalance(c, history.Assign)
		s.rebalance(&evicted, history.Lose)
	case 2:
		c.next = anywhere
		s.record(history.Event{Type: history.Seek, Actor: pick(s, []string{c.actor, ""}), Group: c.group, Topic: c.topic, Partition: c.partition, Offset: c.next})
	case 3:
		if e, ok := s.logs[c.topic][c.partition].fetch(anywhere, true); ok {
			s.record(shared(e))
		}
	case 4:
		if s.IntN(3) == 0 {
			s.pass(s.name("early"), s.IntN(2) == 0)
		}
	case 5:
		log := pick(s, s.logs["expiring"])
		log.records = log.records[s.IntN(len(log.records)+1):]
	default:
		s.compact(pick(s, s.logs["compacted"]))
	}
}

// shared is a member of a share group processing a record.
func shared(record history.Event) history.Event {
	return history.Event{
		T: record.T, Type: history.Process, Actor: "sharer", Group: "share", ReadCommitted: true,
		Topic: record.Topic, Partition: record.Partition, Offset: record.Offset, ID: record.ID, Key: record.Key,
	}
}

func (s *simulation) compact(log *simLog) {
	last := map[string]int64{}
	for _, r := range log.records {
		if r.Key != nil {
			last[*r.Key] = r.Offset
		}
	}
	log.records = slices.DeleteFunc(log.records, func(r simRecord) bool {
		return r.Key != nil && (r.Offset < last[*r.Key] || r.Tombstone && s.IntN(2) == 0)
	})
}

func (s *simulation) pass(name string, readCommitted bool) {
	for _, topic := range simTopics {
		for p, log := range s.logs[topic] {
			for e, ok := log.fetch(0, readCommitted); ok; e, ok = log.fetch(e.Offset+1, readCommitted) {
				e.Type, e.Name, e.ReadCommitted = history.Read, name, readCommitted
				s.record(e)
			}
			s.record(history.Event{Type: history.ReadEnd, Name: name, Topic: topic, Partition: int32(p), Offset: log.readableEnd(readCommitted), ReadCommitted: readCommitted})
		}
	}
}

// lines is the history as a file would have it: with ranges, and in true order only for each actor.
func (s *simulation) lines() []history.Event {
	var queues [][]history.Event
	folders := map[string]*historyfile.Ranges{}
	for _, e := range s.events {
		folder := folders[e.Actor]
		if folder == nil {
			n := len(queues)
			folder = &historyfile.Ranges{Emit: func(e history.Event) { queues[n] = append(queues[n], e) }}
			folders[e.Actor], queues = folder, append(queues, nil)
		}
		folder.Add(e)
	}
	for _, folder := range folders {
		folder.Flush()
	}
	lines := make([]history.Event, 0, len(s.events))
	for len(queues) > 0 {
		n := s.IntN(len(queues))
		if lines, queues[n] = append(lines, queues[n][0]), queues[n][1:]; len(queues[n]) == 0 {
			queues = slices.Delete(queues, n, n+1)
		}
	}
	return lines
}
