package judges

import (
	"testing"
	"time"

	"kafkalab/experiments/operations"
	"kafkalab/harness/history"
)

func TestOperations(t *testing.T) {
	whole := func(s selection, records int64) spoiling {
		return followed(s, "followed by the lost records", func(e *history.Event) {
			e.Type, e.ID, e.Offset, e.Count = history.Read, 0, 0, records
		})
	}
	finalEnd := of(history.ReadEnd).named("final")
	nothingDropped := changed(faults.named("power-cut"), "of no bytes", func(e *history.Event) { e.Count = 0 })
	versions, marks := of(history.Version), of(history.Mark)

	prove(t, operations.All, rows{
		"operations/power-cut": {
			nothingDropped, dropped(reads("one").in("unflushed")), dropped(finalRead.in("flushed")), doubled(finalRead.in("flushed")), whole(finalEnd.in("unflushed"), 200),
		},
		"operations/flush-cost":   {histogramsSwapped("flushed", "unflushed"), ended(sends, history.Unknown)},
		"operations/last-replica": {nothingDropped, dropped(finalRead.in("on")), whole(finalEnd.in("off"), 100)},
		"operations/damaged-disk": {
			dropped(finalRead.in("wiped")), dropped(finalRead.in("corrupt")), whole(finalEnd.in("wiped_single"), 1), whole(finalEnd.in("corrupt_single"), 100),
		},
		"operations/full-disk": {
			removed(of(history.Exit)), doubled(of(history.Exit)), dropped(finalRead.in("replicated")), dropped(finalRead.in("single")),
			ended(sends.in("replicated"), history.Unknown), changed(faults.named("heal"), "an hour later", func(e *history.Event) { e.Start, e.T = time.Hour, time.Hour }),
		},
		"operations/clock-jump": {whole(finalEnd.in("hour"), 100), dropped(finalRead.in("day")), dropped(reads("before"))},
		"operations/reassign": {
			dropped(finalRead.in("throttled")), doubled(finalRead.in("unthrottled")),
			delayed(marks.named("moving").in("throttled"), time.Minute), delayed(marks.named("moved").in("unthrottled"), time.Minute),
		},
		"operations/replace-broker": {
			measured("load", "replicas_on_joining", 1), measured("load", "replicas_left_behind", 1), dropped(finalRead), ended(sends, history.Unknown),
		},
		"operations/upgrade": {
			dropped(finalRead), doubled(finalRead), removed(versions), changed(versions, "at the start", func(e *history.Event) { e.T = time.Second }),
			removed(marks.named("refused")), changed(of(history.Exit), "early", func(e *history.Event) { e.T = time.Second }),
			changed(of(history.Transaction), "an abort", func(e *history.Event) { e.Name = "abort" }),
		},
	})
}
