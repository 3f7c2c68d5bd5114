package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/worker"
)

var slowHandler = hazard{
	role: driver.Consuming,
	experiment: lab.Experiment{
		Name: "audit/slow-handler", Claim: "A slow handler does not get its consumer thrown out of the group.",
		Method: "A consumer takes a full poll from a backlog, and spends the time of --work on each record. A second consumer joins meanwhile. " +
			"The poll is cut to what outlasts max.poll.interval.ms, or else to a minute's work.",
		Takes: time.Minute, Needs: lab.Needs{Groups: true}, Writes: fewWrites, Handlers: handlers, Judge: judgeSlowHandler,
	},
	run: handleSlowly,
	cures: func(tr trial) []cure {
		interval, perPoll := pollLimits(tr.effective)
		longer := cure{client: driver.Settings{"max.poll.interval.ms": fmt.Sprint((2 * time.Duration(min(perPoll, 10_000)) * tr.work).Milliseconds())}}
		switch fewer := min(int(interval/tr.work/2), 100); {
		case !outlasts(perPoll, tr.work, interval):
			return nil
		case fewer < 1:
			return []cure{longer}
		default:
			return []cure{{client: driver.Settings{"max.poll.records": fmt.Sprint(fewer)}}, longer}
		}
	},
}

func pollLimits(s driver.Settings) (interval time.Duration, records int) {
	return s.Millis("max.poll.interval.ms"), max(s.Number("max.poll.records"), 1)
}

// outlasts divides, as the product overflows for a library with no limit on a poll.
func outlasts(records int, work, interval time.Duration) bool { return records > int(interval/work) }

// slowBacklog is enough to outlast the interval if a poll can, and else one poll, or some seconds of small ones.
func slowBacklog(tr trial) int {
	const margin = 8 * time.Second // For the second consumer to join, and the first to hear of it.
	interval, perPoll := pollLimits(tr.effective)
	if outlasts(perPoll, tr.work, interval) {
		return min(perPoll, int((interval+margin)/tr.work)+1)
	}
	return max(min(perPoll, int(time.Minute/tr.work)), int(margin/tr.work), 1)
}

func handleSlowly(t *lab.T, tr trial) {
	records := slowBacklog(tr)
	t.Step("process %d records, at %v each", records, tr.work)
	warnIfLong(t, "max.poll.interval.ms", time.Duration(records)*tr.work)
	t.Record(history.Event{Type: history.Timer, Name: "work", Duration: tr.work})
	queue := tr.newTopic(t)
	producer := safeProducer(t, queue, client.Producer{})
	producer.Send(t, load.Spec{Count: records})
	group := tr.newGroup(t, queue, tr.work)
	prepare := func(name string) *worker.Worker {
		if tr.given["group.instance.id"] != "" {
			return group.Prepare(name, holdFrom(records), worker.Static(name)) // Two members with one id would fence each other.
		}
		return group.Prepare(name, holdFrom(records))
	}
	first, second := prepare("first"), prepare("second")
	first.Join()
	t.Reach("the batch has begun", first.Processed(1))
	second.Join()
	for n := range records {
		t.Reach("the group goes on", group.Processed(n+1))
	}

	t.Step("see whether it goes on, or starts over")
	producer.Send(t.Case("end"), load.Spec{Count: 1})
	t.Reach("the group is at the end, or has repeated a record", func(ctx context.Context) error {
		if group.Processed(records+1)(ctx) == nil {
			return nil
		}
		return group.Reported(1, history.Hold)(ctx)
	})
	t.Mark("end")
}

func judgeSlowHandler(e *check.Evidence, v *check.Verdict) {
	interval, perPoll := pollLimits(settingsIn(e))
	work, delivered, blame := e.Timer("work"), delivery(e), check.BlameUnknown
	if outlasts(perPoll, work, interval) {
		blame = check.BlameSettings
	}
	repeated := delivered.Duplicated()
	v.ExpectThat("duplicated", len(repeated) == 0, "none", repeated)
	v.Found(check.Duplicate, len(repeated), blame, "At %v a record, %s processed twice: %v.", work, english.Plural(len(repeated), "record was", "records were"), repeated)
	if len(repeated) == 0 && ranToEnd(e) {
		expectNoneLost(v, delivered, check.BlameUnknown)
		v.Reason = fmt.Sprintf("That is at %v a record. A poll of %d would outlast max.poll.interval.ms from %v a record.", work, perPoll, interval/time.Duration(perPoll))
	}
}
