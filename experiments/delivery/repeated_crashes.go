package delivery

import (
	"fmt"

	"kafkalab/harness/client"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/worker"
)

const (
	crashingThrice = "It commits after each 10, and gets kill -9 three times, each 5 records past a commit. "
	// Each crash leaves five records processed and not committed.
	repeatedInThreeCrashes = 15
)

// crashable is the members of a group for crashInTurn: they run a handler, and commit after each 10 records.
func crashable(handler string) worker.Spec {
	return worker.Spec{Handler: handler, Work: recordWork, Commit: worker.After(10), Consumer: client.Consumer{SessionTimeout: session}}
}

// crashInTurn gives every group one member for each crash, kills it where it
// holds, and lets a last one finish. The groups go side by side, to share the waits.
func crashInTurn(t *lab.T, groups map[string]*worker.Group, crashes ...worker.Option) {
	for i, crash := range crashes {
		t.Step("kill -9, %d of %d", i+1, len(crashes))
		doomed := map[string]*worker.Worker{}
		for name, group := range groups {
			doomed[name] = group.Start(fmt.Sprintf("%s-%d", name, i+1), crash)
		}
		for name, w := range doomed {
			t.Reach(w.Name()+" is holding", w.Holding)
			fault.Kill(t.Case(name), w)
		}
	}
	t.Step("let successors finish")
	for name, group := range groups {
		group.Start(name + "-last")
	}
	for _, group := range groups {
		t.Within("the group catches up", group.CaughtUp)
		group.Stop()
	}
}

func crashThrice(t *lab.T, groups map[string]*worker.Group) {
	crashInTurn(t, groups, worker.HoldAfter(35), worker.HoldAfter(25), worker.HoldAfter(25))
}

// givenThreeCrashes states that each of two groups had its three kills, and that nothing else went wrong.
func givenThreeCrashes(e *check.Evidence, v *check.Verdict) {
	_, refused := check.Commits(e)
	v.Given("kills", e.Count(history.Fault), 2*3)
	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, records)
	v.Given("sends that failed", check.Sends(e).Failed(), 0)
	v.Given("commits refused", refused, 0)
	v.Given("evictions", check.Ownership(e).Evictions(), 0)
}
