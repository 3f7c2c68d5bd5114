package audit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

const backlog = 100

// A consumer has got to the end when it holds at a last record, which is of the case "end" and is not judged.
// Its commits cannot tell that, as its timer may be minutes long.
var handlers = map[string]lab.Handler{"audit": func(call *lab.Call) error {
	if from, err := strconv.ParseInt(call.Args["hold from"], 10, 64); err == nil && call.ID >= from {
		call.Hold()
	}
	return nil
}}

func holdFrom(id int) worker.Option { return worker.Arg("hold from", id) }

// writer is the lab's own safe producer, so that only the consumer is on trial.
func writer(t *lab.T, to *topic.Topic, settings client.Producer) *load.Producer {
	settings.Linger = 5 * time.Millisecond
	return load.NewProducerOf(t, driver.Franz, to, settings)
}

// newGroup has the usual loop: poll, process each record, and commit unless the library does. It starts at the log's beginning.
func (tr trial) newGroup(t *lab.T, from *topic.Topic, work time.Duration) *worker.Group {
	spec := worker.Spec{Handler: "audit", Work: work}
	if tr.effective["enable.auto.commit"] != "true" {
		spec.Commit = worker.After(1)
	}
	if tr.effective["enable.auto.offset.store"] == "false" {
		spec.Consumer.AutoCommit = client.Marked
	}
	spec.Consumer.ReadCommitted = tr.effective["isolation.level"] == "read_committed" // For the history.
	group := worker.NewGroup(tr.client(t), from, spec)
	group.Rewind(time.Time{})
	return group
}

// delivery follows the records that are judged.
func delivery(e *check.Evidence) *check.Deliveries {
	last := int64(math.MaxInt64)
	for send := range e.Case("end").Events(history.Send) {
		last = min(last, send.ID)
	}
	return check.Delivery(e.Where(func(event history.Event) bool { return event.ID < last }))
}

func expectNoneLost(v *check.Verdict, delivered *check.Deliveries, blame check.Party) {
	lost := delivered.Lost()
	v.ExpectThat("lost", len(lost) == 0, "none", lost)
	v.Found(check.Lost, len(lost), blame, "Nobody processed %s: %v.", english.Plural(len(lost), "record", ""), lost)
	v.Count("processed", len(delivered.Processed()))
}

// ended is false for an attempt that was cut short, in which every record still to come would look lost.
func ended(e *check.Evidence) bool { return e.Require(history.Mark, "end").Type == history.Mark }

var consumerKilled = hazard{
	role: driver.Consuming,
	experiment: lab.Experiment{
		Name: "audit/consumer-killed", Claim: "No record is skipped when a consumer is killed in the middle of a batch.",
		Method: "Of 100 records, the handler blocks on record 35 until any auto-commit has had its turn, and gets kill -9. A successor finishes. " +
			"What it repeats is counted, and breaks nothing: no setting avoids that.",
		Needs: lab.Needs{Groups: true}, Writes: fewWrites, Handlers: handlers, Judge: judgeKilledConsumer,
	},
	run: killConsumer,
	cures: func(tr trial) (cures []cure) {
		if tr.effective["enable.auto.offset.store"] == "true" {
			cures = []cure{{client: driver.Settings{"enable.auto.offset.store": "false"}, code: "in the application, store each offset after processing its record"}}
		}
		return append(cures, cure{client: driver.Settings{"enable.auto.commit": "false"}, code: "in the application, commit after processing each poll's records"})
	},
}

func killConsumer(t *lab.T, tr trial) {
	const blockedAt = 35
	t.Step("block the handler")
	orders := tr.newTopic(t)
	producer := writer(t, orders, client.Producer{})
	producer.Send(t, load.Spec{Count: backlog})
	producer.Send(t.Case("end"), load.Spec{Count: 1})
	group := tr.newGroup(t, orders, 0)
	first := group.Start("first", holdFrom(blockedAt))
	t.Reach("the handler is blocked", first.Holding)
	if tr.effective["enable.auto.commit"] == "true" {
		// Nothing shows that a timer has fired and found nothing to commit.
		elapse(t, "auto.commit.interval.ms", tr.effective.Millis("auto.commit.interval.ms")+2*time.Second)
	}

	t.Step("kill -9, and let a successor finish")
	fault.Kill(t, first)
	group.RemoveMembers()
	group.RecordCommitted("at the crash")
	t.Reach("the successor is at the end", group.Start("second", holdFrom(backlog)).Holding)
	t.Mark("end")
}

// elapse waits for one of the user's timers, and warns if that is long.
func elapse(t *lab.T, timer string, d time.Duration) {
	warnIfLong(t, timer, d)
	t.Elapse(d)
}

func warnIfLong(t *lab.T, timer string, d time.Duration) {
	if d > 90*time.Second {
		attempt.Env(t).Note(fmt.Sprintf("%s takes %v, because it waits out your %s", attempt.Env(t).Experiment, d.Round(time.Second), timer))
	}
}

func judgeKilledConsumer(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "kill")
	if delivered, blame := delivery(e), check.BlameUnknown; ended(e) {
		if settingsIn(e)["enable.auto.commit"] == "true" && e.Require(history.Committed, "at the crash").Offset > int64(delivered.ProcessedBy("first")) {
			blame = check.BlameSettings
		}
		expectNoneLost(v, delivered, blame)
		v.Count("duplicated", len(delivered.Duplicated()))
	}
}

var newPartition = hazard{
	role: driver.Consuming,
	experiment: lab.Experiment{
		Name: "audit/new-partition", Claim: "No record is skipped on a partition that the consumer has not yet noticed.",
		Method: "Add a partition and write 100 records to it, while the consumer is paused so that it cannot notice in between. " +
			"Then restart the consumer, which would otherwise notice only minutes later.",
		Needs: lab.Needs{Groups: true, Growth: true}, Writes: lab.Writes{Topics: 1, Partitions: 2, Bytes: fewWrites.Bytes}, Handlers: handlers, Judge: judgeNewPartition,
	},
	run:   addPartition,
	cures: func(trial) []cure { return []cure{{client: driver.Settings{"auto.offset.reset": "earliest"}}} },
}

func addPartition(t *lab.T, tr trial) {
	// Its murmur2 is odd, so it goes to the second of two partitions.
	toNew := load.Cycle("D")
	t.Step("read the one partition")
	events := tr.newTopic(t)
	writer(t, events, client.Producer{}).Send(t, load.Spec{Count: 1})
	group := tr.newGroup(t, events, 0)
	first := group.Start("first")
	t.Reach("the consumer is reading", first.Processed(1))

	t.Step("add another, and write to it")
	fault.Pause(t, first)
	topic.Grow(t, events, 2)
	producer := writer(t, events, client.Producer{})
	producer.Send(t.Case("new"), load.Spec{Count: backlog, Key: toNew})

	t.Step("let the consumer notice")
	fault.Kill(t, first)
	group.RemoveMembers()
	second := group.Start("second", holdFrom(1+backlog))
	// A stream, because nothing shows when a consumer has looked up the end that it starts from.
	later := producer.Start(t.Case("end"), load.Spec{Every: 50 * time.Millisecond, Key: toNew})
	if tr.effective["auto.offset.reset"] == "none" {
		t.Reach("the consumer reports an error", second.Reported(1, history.ClientError))
		t.Mark("refused")
	} else {
		t.Reach("the consumer reads the new partition", second.Holding)
	}
	later.Stop()
	t.Mark("end")
}

func judgeNewPartition(e *check.Evidence, v *check.Verdict) {
	v.Given("the partitions of the new records", check.Placement(e.Case("new")).Of("D"), []int{1})
	if _, refused := e.First(history.Mark, "refused"); refused {
		committed := e.Where(func(c history.Event) bool { return c.Partition == 1 }).Count(history.Commit)
		v.Expect("commits_on_the_new_partition", committed, 0)
		v.Reason = "The consumer does not guess where to start, and reports: " + e.Actor("second").Require(history.ClientError, "").Error
	} else if blame := check.BlameUnknown; ended(e) {
		if settingsIn(e)["auto.offset.reset"] != "earliest" {
			blame = check.BlameSettings
		}
		expectNoneLost(v, delivery(e), blame)
	}
}

var abortedTransaction = hazard{
	role: driver.Consuming,
	experiment: lab.Experiment{
		Name: "audit/aborted-transaction", Claim: "The records of an aborted transaction are not processed.",
		Method: "Commit records 0-9, abort 10-19, commit one more, and let the consumer read the partition.",
		Needs:  lab.Needs{Groups: true}, Writes: fewWrites, Handlers: handlers, Judge: judgeAborted,
	},
	run:   abortTransaction,
	cures: func(trial) []cure { return []cure{{client: driver.Settings{"isolation.level": "read_committed"}}} },
}

func abortTransaction(t *lab.T, tr trial) {
	// Needs.Transactions would ask for them of the library under test, which only reads here.
	t.Must(attempt.Env(t).TryTransactions(t.Context()))
	t.Step("commit one transaction, and abort another")
	ledger := tr.newTopic(t)
	producer := writer(t, ledger, client.Producer{TransactionalID: "ledger"})
	transact := func(name string, count int, end func(*lab.T)) {
		producer.Begin(t)
		producer.Send(t.Case(name), load.Spec{Count: count})
		end(t.Case(name))
	}
	transact("committed", 10, producer.Commit)
	transact("aborted", 10, producer.Abort)
	transact("end", 1, producer.Commit)
	t.Reach("the transactions have ended", ledger.Settled)

	t.Step("read")
	t.Reach("the consumer is at the end", tr.newGroup(t, ledger, 0).Start("consumer", holdFrom(20)).Holding)
	t.Mark("end")
}

func judgeAborted(e *check.Evidence, v *check.Verdict) {
	v.Given("the abort", e.Require(history.Transaction, "abort").Status, history.Acked)
	processed, blame := check.Delivery(e).Processed(), check.BlameSettings
	shown := slices.DeleteFunc(slices.Clone(processed), func(id int64) bool { return id < 10 || id >= 20 })
	if settingsIn(e)["isolation.level"] == "read_committed" {
		blame = check.BlameUnknown
	}
	v.ExpectThat("aborted_read", len(shown) == 0, "none", shown)
	v.Found(check.AbortedRead, len(shown), blame, "The consumer processed %s of an aborted transaction: %v.", english.Plural(len(shown), "record", ""), shown)
	if ended(e) {
		expectNoneLost(v, delivery(e.Where(func(event history.Event) bool { return event.Case != "aborted" })), check.BlameUnknown)
	}
}
