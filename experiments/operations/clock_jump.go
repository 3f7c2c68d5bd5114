package operations

import (
	"fmt"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var clockJump = &lab.Experiment{
	Name:  "operations/clock-jump",
	Claim: "When a leader's clock jumps ahead by more than a topic's retention, it deletes records that are seconds old, and its followers do as it does.",
	Method: "A broker leads two partitions with 3 replicas, which keep records for an hour and for a day. Write 100 records to each, and set its clock " +
		"2 hours ahead. Once it has deleted them, set the clock right, make a follower the leader, and read both.",
	Cure:   []lab.Remedy{{What: "Let the time service slew the clock, and never step it, while a broker runs. Keep records for much longer than a clock can be wrong."}},
	Takes:  12 * time.Second,
	Needs:  lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.SkewClock}, Topology: lab.Split},
	Writes: lab.Writes{Topics: 2, Partitions: 2, Bytes: 41_000},
	Run:    runClockJump,
	Judge:  judgeClockJump,
	Labels: map[string]string{
		"hour_records_left": "records left, with an hour's retention",
	},
}

func runClockJump(t *lab.T) {
	if every := t.Timer("log.retention.check.interval.ms"); every > 30*time.Second {
		t.Skip("the brokers look for old records only every %v; use fast timers", every)
	}
	t.Step("write fresh records")
	ids := broker.IDs(t)[:replicas]
	keep := func(t *lab.T, retention time.Duration) *topic.Topic {
		kept := placed(t, map[string]string{"retention.ms": fmt.Sprint(retention.Milliseconds())}, ids...)
		load.Send(t, kept, hundred)
		return kept
	}
	short, control := t.Case("hour"), t.Case("day")
	hour, day := keep(short, time.Hour), keep(control, 24*time.Hour)
	topic.Read(short, hour, "before")

	t.Step("set the leader's clock 2 hours ahead")
	fault.SkewClock(t, fault.Broker(ids[0]), 2*time.Hour)
	t.Within("the leader deletes the records", hour.DeletedUpTo(atRisk))
	fault.Heal(t, fault.Broker(ids[0]))

	t.Step("read from a broker whose clock was right")
	load.Send(short, hour, load.Spec{Count: 1}) // A follower that has this has heard where the log starts.
	topic.Place(short, hour, ids[1], ids[2], ids[0])
	topic.Read(short, hour, "final")
	topic.Read(control, day, "final")
}

func judgeClockJump(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "skew-clock")
	v.Given("records in the log before the jump", len(check.Log(e.Case("hour"), "before").Numbers()), atRisk)
	left := check.Log(e.Case("hour"), "final").Numbers()
	v.Expect("hour_records_left", left, []int{atRisk})
	v.Shown(check.Lost, atRisk+1-len(left), check.BlameSettings, "After one broker's clock jumped ahead, retention deleted %d fresh records from every replica.", atRisk+1-len(left))
	expectUnharmed(e, v, "day")
}
