package anomaly

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/history"
)

// mostFolded bounds the records that ranges may stand for. Each costs memory,
// and one corrupt Count could ask for any number.
const mostFolded = 50_000_000

// foreign is the ID of a value that the lab did not number.
const foreign = -1

// Checker takes the events of one history, and then reports once.
type Checker struct {
	topics map[string]*topic
	actors names[actor]
	txns   names[transaction]
	keys   names[struct{}]
	folded int64

	// consumerKilled means that a relay may have written records that no Send reports.
	consumerKilled bool
	dependencies   []dependency
	report         Report
}

type actor struct {
	assigned, killed bool
	// consumes makes a relay of an actor that sends. Its IDs are those of its input.
	consumes bool
}

type topic struct {
	name       string
	partitions map[int32]*partition
	// created is how many partitions the topic was given.
	created            int64
	compacts, keepsAll bool
	hasRetention       bool
}

// expires says whether retention may remove the head of a partition.
func (t *topic) expires() bool { return t.hasRetention && !t.keepsAll }

// New returns a Checker that has seen nothing.
func New() *Checker {
	return &Checker{
		topics: map[string]*topic{}, report: Report{},
		actors: newNames[actor](), txns: newNames[transaction](), keys: newNames[struct{}](),
	}
}

// Add takes the next line of the history. It fails if that is too much to check.
func (c *Checker) Add(e *history.Event) error {
	switch e.Type {
	case history.Send, history.Read:
		return c.addRange(e)
	case history.Process, history.Stumble:
		c.addPoll(e)
	case history.ReadEnd:
		c.partition(e.Topic, e.Partition).endPass(e)
	case history.Assign, history.Revoke, history.Lose:
		c.addRebalance(e)
	case history.Seek:
		c.addSeek(e)
	case history.Transaction:
		c.txns.of(e.Txn).end(e)
	case history.Topic:
		t := c.topic(e.Topic)
		t.created = max(t.created, e.Count)
	case history.Settings:
		c.addSettings(e)
	case history.Fault:
		if e.Name == "kill" {
			c.actors.of(e.Actor).killed = true
		}
	}
	return nil
}

func (c *Checker) addRange(e *history.Event) error {
	if e.Records()-1 > mostFolded-c.folded {
		return fmt.Errorf("its ranges stand for more than %d records, too many to check for anomalies", mostFolded)
	}
	c.folded += e.Records() - 1

	p, next := c.partition(e.Topic, e.Partition), c.entryOf(e)
	onto := &p.sends
	if e.Type == history.Read {
		onto = &p.pass(e).steps
	} else {
		next.actor, next.start = c.actors.number(e.Actor), e.Start
	}
	for id, offset := range e.Positions() {
		next.id, next.offset = max(id, foreign), offset
		if e.Type == history.Send && e.Status != history.Acked {
			next.offset = -1
		}
		onto.append(next)
	}
	return nil
}

func (c *Checker) addPoll(e *history.Event) {
	r, step := c.consumer(e, e.Partition), c.entryOf(e)
	if r.moved || r.dispossessed {
		step.traits |= repositioned
	}
	r.moved, r.readCommitted, r.at = false, r.readCommitted || e.ReadCommitted, e.T
	r.steps.append(step)
}

func (c *Checker) addRebalance(e *history.Event) {
	if e.Type == history.Assign {
		c.actors.of(e.Actor).assigned = true
	}
	for _, number := range e.Partitions {
		r := c.consumer(e, number)
		r.moved, r.dispossessed = true, e.Type != history.Assign
	}
}

func (c *Checker) addSeek(e *history.Event) {
	if e.Actor != "" {
		c.consumer(e, e.Partition).moved = true
		return
	}
	p := c.partition(e.Topic, e.Partition)
	p.groupSeeks = append(p.groupSeeks, groupSeek{e.Group, e.T})
}

func (c *Checker) addSettings(e *history.Event) {
	if policy, set := e.Settings["cleanup.policy"]; set {
		t := c.topic(e.Actor)
		t.keepsAll = !strings.Contains(policy, "delete") && (t.keepsAll || !t.expires())
		t.compacts = t.compacts || strings.Contains(policy, "compact")
	}
	for _, name := range []string{"retention.ms", "retention.bytes"} {
		if limit := e.Settings[name]; limit != "" && !strings.HasPrefix(limit, "-") {
			c.topic(e.Actor).hasRetention = true
		}
	}
}

func (c *Checker) entryOf(e *history.Event) entry {
	made := entry{offset: e.Offset, id: max(e.ID, foreign), at: e.T}
	if e.Key != nil {
		made.key = c.keys.number(*e.Key)
	}
	if e.Txn != "" {
		made.txn = c.txns.number(e.Txn)
	}
	switch {
	case e.Type == history.Stumble:
		made.traits = stumbled
	case e.Status == history.Acked:
		made.traits = acked
	case e.Status == history.Rejected:
		made.traits = rejected
	}
	if e.Tombstone {
		made.traits |= tombstone
	}
	if e.ReadCommitted {
		made.traits |= readCommitted
	}
	return made
}

func (c *Checker) topic(name string) *topic {
	t := c.topics[name]
	if t == nil {
		t = &topic{name: name, partitions: map[int32]*partition{}}
		c.topics[name] = t
	}
	return t
}

func (c *Checker) partition(topic string, number int32) *partition {
	t := c.topic(topic)
	p := t.partitions[number]
	if p == nil {
		p = &partition{
			topic: t, number: number,
			consumerOf: map[uint32]*reader{}, openPasses: map[string]*reader{}, missedBy: map[*stored]*reader{},
		}
		t.partitions[number] = p
	}
	return p
}

func (c *Checker) consumer(e *history.Event, number int32) *reader {
	p, actor := c.partition(e.Topic, number), c.actors.number(e.Actor)
	r := p.consumerOf[actor]
	if r == nil {
		r = &reader{name: e.Actor, actor: actor}
		p.consumerOf[actor], p.readers = r, append(p.readers, r)
		c.actors.values[actor].consumes = true
	}
	r.group = cmp.Or(e.Group, r.group)
	return r
}

// Report finds every kind but TwoOwners. It uses the Checker up.
func (c *Checker) Report() Report {
	c.consumerKilled = slices.ContainsFunc(c.actors.values, func(a actor) bool { return a.killed && a.consumes })
	for _, name := range slices.Sorted(maps.Keys(c.topics)) {
		c.checkTopic(c.topics[name])
	}
	c.findTornTransactions()
	c.findCycles()
	return c.report
}

// checkTopic runs its stages in the order in which they need each other's marks.
func (c *Checker) checkTopic(t *topic) {
	partitions := slices.SortedFunc(maps.Values(t.partitions), func(a, b *partition) int { return cmp.Compare(a.number, b.number) })
	for _, p := range partitions {
		p.rebuildLog()
	}
	records := indexRecords(partitions)
	for r := range records.all() {
		c.attribute(r)
	}
	for _, p := range partitions {
		c.markCompactable(p)
		c.findConflicts(p)
		c.markMissing(p)
		c.findDirtyReads(p)
	}
	final := finalPassOf(t)
	for r := range records.all() {
		c.findDuplicate(r)
		c.findLoss(r, final)
	}
	for _, p := range partitions {
		c.findPollDisorder(p)
		c.findSendDisorder(p)
		c.noteTransactions(p)
		*p = partition{topic: t, number: p.number} // Frees the log for the next topic.
	}
}

// moment keeps enough digits to tell two near events apart.
func moment(d time.Duration) time.Duration { return d.Round(time.Microsecond) }
