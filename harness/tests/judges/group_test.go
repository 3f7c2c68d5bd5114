package judges

import (
	"testing"
	"time"

	"kafkalab/experiments/group"
	"kafkalab/harness/history"
)

// unprocessed takes out every delivery of one record, so that a repeat cannot stand in for it.
func unprocessed(s selection) spoiling { return removed(s.id(70)) }

func TestGroup(t *testing.T) {
	assigns, revokes, marks := of(history.Assign), of(history.Revoke), of(history.Mark)
	byOne := func(e *history.Event) { e.Actor = "one" }
	accepted := func(e *history.Event) { e.Status, e.Error = history.Acked, "" }
	nonEmpty := assigns.where("of some", func(e history.Event) bool { return len(e.Partitions) > 0 })
	twoOwners := followed(nonEmpty, "also to another", byOne)

	prove(t, group.All, rows{
		"group/scaling": {
			dropped(processes), doubled(processes), followed(nonEmpty.in("group-of-1"), "also to another", byOne),
			changed(processes.in("group-of-6"), "by one consumer", byOne), lastChanged(processes.in("group-of-6"), "late", func(e *history.Event) { e.T += time.Minute }),
		},
		"group/join":    {unprocessed(processes), twoOwners, removed(assigns.by("newcomer")), removed(revokes)},
		"group/kill":    {unprocessed(processes), twoOwners, removed(marks.named("taken over"))},
		"group/leave":   {unprocessed(processes), twoOwners, removed(marks.named("taken over"))},
		"group/fan-out": {dropped(processes.group("billing")), doubled(processes.group("shipping")), twoOwners, changed(processes, "by one consumer", byOne)},
		"group/lag":     {unprocessed(processes), delayed(processes, 5*time.Second)},
		"group/protocols": {
			unprocessed(processes.group("cooperative")), twoOwners, dropped(faults), removed(of(history.Membership).group("kip848")), removed(revokes.group("eager")),
		},
		"group/assignors": {dropped(faults), twoOwners, removed(assigns.in("sticky")), changed(assigns.in("round_robin"), "to one consumer", byOne)},
		"group/static-membership": {
			unprocessed(processes.group("static")), dropped(faults), twoOwners, removed(assigns.group("static")), removed(assigns.group("dynamic")),
		},
		"group/initial-delay": {removed(assigns.in("no_delay")), doubled(assigns.by("patient-1")), removed(of(history.Timer).in("delay"))},
		"group/slow-handler": {
			dropped(processes.group("paused")), doubled(processes.group("small_polls")), doubled(processes.group("alone")), removed(processes.group("alone")),
			changed(commits.group("rebalanced"), "accepted", accepted), removed(processes.by("rebalanced-second")),
		},
		"group/poison-pill": {
			unprocessed(processes.group("cured")), unprocessed(processes.group("stuck")), doubled(reads("dead letters")),
			removed(of(history.Stumble)), at(committed, 1000),
		},
		"group/memory-storm": {
			dropped(faults), unprocessed(processes.group("modest")),
			followed(faults, "also in the cure", func(e *history.Event) { e.Case = "cured" }),
			changed(of(history.Measure), "at nothing", func(e *history.Event) { e.Value = 0 }),
		},
		"group/zombie": {
			removed(faults.named("pause")), changed(commits.by("expired-frozen"), "accepted", accepted), at(committed, 100),
			dropped(processes.group("control")), doubled(processes.group("control")), dropped(processes.by("expired-second")),
		},
		"group/late-join": {
			removed(faults), changed(faults, "accepted", func(e *history.Event) { e.Code = 0 }), removed(assigns.by("successor")), dropped(processes.by("successor")),
		},
		"group/flaky-network": {
			dropped(faults), unprocessed(processes.group("long")), unprocessed(processes.group("short")), doubled(processes.group("long")),
			removed(revokes.group("short")), removed(assigns.group("long")),
		},
		"group/coordinator-kill": {
			unprocessed(processes.group("survivors")), dropped(processes.group("control").id(70)), at(committed.named("after"), -1),
			followed(processes.group("survivors"), "followed by an old record", func(e *history.Event) { e.ID = 0 }),
		},
		"group/one-process": {
			dropped(processes.in("one_process")), changed(processes.in("one_process"), "by one consumer", byOne),
			lastChanged(processes.in("one_process"), "late", func(e *history.Event) { e.T += time.Minute }),
		},
		"group/offset-expiry": {
			dropped(processes.group("earliest").id(70)), doubled(processes.group("present")), unprocessed(processes.group("present")),
			at(committed.named("within the minute"), -1), at(committed.named("after the minute"), -1), delayed(marks.named("forgotten"), -30*time.Second),
		},
		"group/share": {unprocessed(processes), dropped(commits), changed(processes, "by one consumer", byOne), removed(of(history.Membership))},
	})
}
