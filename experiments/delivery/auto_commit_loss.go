package delivery

import (
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var autoCommitLoss = &lab.Experiment{
	Name:  "delivery/auto-commit-loss",
	Claim: "Auto-commit loses whatever it commits before the handler has finished it; committing only what was marked as processed loses nothing.",
	Method: "Of 100 records, a handler blocks on record 35 until the 5 s timer has fired, and gets kill -9; a successor finishes. Each library polls as " +
		"is usual for it: all that it has, or one record. The modes are the default with processing handed to a queue, that queue with marked offsets " +
		"and a greedy one, each where the library has it, and the plain default. What that loses is a finding.",
	Cure:     []lab.Remedy{commitAfterProcessing},
	Takes:    14 * time.Second,
	Needs:    lab.Needs{Groups: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 200},
	Run:      runAutoCommitLoss,
	Handlers: map[string]lab.Handler{"block": blockOnRecord},
	Judge:    judgeAutoCommitLoss,
	Revision: 1,
}

const autoCommitInterval = 5 * time.Second

type commitMode struct {
	name    string
	auto    client.AutoCommit
	handoff worker.Handoff
	// commits is what the timer must store while the handler is blocked.
	commits int
}

// libraryDecides is the commits of a mode about which the claim says nothing.
const libraryDecides = -1

func commitModes(has func(client.Trait) bool) []commitMode {
	modes := []commitMode{{"queue", "", worker.Queued, records}, {"default", "", "", libraryDecides}}
	if has(client.MarkedAutoCommit) {
		modes = slices.Insert(modes, 1, commitMode{"marked", client.Marked, worker.Queued, crashAfter})
	}
	if has(client.GreedyAutoCommit) {
		modes = append(modes, commitMode{"greedy", client.Greedy, "", records})
	}
	return modes
}

// blockOnRecord holds the worker on the record that its argument "crash at" names, before that counts as processed.
func blockOnRecord(call *lab.Call) error {
	if call.Args["crash at"] == fmt.Sprint(call.ID) {
		call.Hold()
	}
	return nil
}

func runAutoCommitLoss(t *lab.T) {
	t.Step("block a handler in each mode")
	orders := topic.Create(t, topic.Spec{Partitions: 1})
	load.Send(t, orders, load.Spec{Count: records})
	modes, perPoll := commitModes(t.ClientHas), records
	if t.ClientHas(client.SingleRecordPolls) {
		perPoll = 1
	}
	groups, blocked := map[string]*worker.Group{}, map[string]*worker.Worker{}
	for _, mode := range modes {
		groups[mode.name] = worker.NewGroup(t, orders, worker.Spec{
			Name: mode.name, Handler: "block", Handoff: mode.handoff, Work: recordWork,
			Consumer: client.Consumer{SessionTimeout: session, AutoCommit: mode.auto, PollRecords: perPoll},
		})
		blocked[mode.name] = groups[mode.name].Start(mode.name+"-first", worker.Arg("crash at", crashAfter))
	}
	for _, first := range blocked {
		t.Reach(first.Name()+" is blocked", first.Holding)
	}

	t.Step("let the timers fire, then kill -9")
	t.Elapse(autoCommitInterval * 5 / 4) // Nothing shows that a timer has fired and found nothing to commit.
	for _, mode := range modes {
		t.Within("the timer has committed in the mode "+mode.name, groups[mode.name].CommittedUpTo(int64(mode.commits)))
	}
	for name, group := range groups {
		fault.Kill(t, blocked[name])
		group.RecordCommitted("at the crash")
		group.Start(name + "-second")
	}

	t.Step("let successors finish")
	for _, group := range groups {
		t.Within("the group catches up", group.CaughtUp)
		group.Stop()
	}
}

func judgeAutoCommitLoss(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, records)
	v.Given("evictions", check.Ownership(e).Evictions(), 0)
	// Older histories have the marked mode without its trait.
	_, marked := e.Group("marked").First(history.Committed, "at the crash")
	has := func(trait client.Trait) bool { return e.ClientHas(trait) || marked && trait == client.MarkedAutoCommit }
	for _, mode := range commitModes(has) {
		e := e.Group(mode.name)
		delivered := check.Delivery(e)
		e.Actor(mode.name+"-first").Require(history.Fault, "kill")
		committed := e.Require(history.Committed, "at the crash")
		v.Given(fmt.Sprint("records processed before the kill: ", mode.name), delivered.ProcessedBy(mode.name+"-first"), crashAfter)
		ahead := max(int(committed.Offset)-crashAfter, 0)
		if mode.commits == libraryDecides {
			v.Fact(mode.name+"_committed", committed.Offset)
			lost := min(ahead, len(delivered.Lost()))
			v.Found(check.Lost, lost, check.BlameClient,
				"After kill -9, nobody processed %d of the records, because %s's default auto-commit had committed them before the handler finished.", lost, e.Client())
		} else {
			v.Expect(mode.name+"_committed", committed.Offset, mode.commits)
			v.Shown(check.Lost, ahead, check.BlameSettings, "After kill -9, nobody processed %d records that auto-commit had committed before the handler finished them (%s).", ahead, mode.name)
		}
		v.Expect(mode.name+"_lost", len(delivered.Lost()), ahead)
		v.Fact(mode.name+"_duplicated", len(delivered.Duplicated()))
	}
}
