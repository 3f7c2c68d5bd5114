package judges

import (
	"testing"
	"time"

	"kafkalab/experiments/compaction"
	"kafkalab/harness/history"
)

func TestCompaction(t *testing.T) {
	after := reads("after")
	tombstone := func(e history.Event) bool { return e.Tombstone }
	rekeyed := func(key string) func(*history.Event) { return func(e *history.Event) { e.Key = &key } }

	prove(t, compaction.All, rows{
		"compaction/latest-per-key": {
			dropped(after.key("k0")), doubled(after.key("k0")), removed(after.where("of a tombstone", tombstone)),
			followed(after.key("k0"), "beside an older one", func(e *history.Event) { e.ID, e.Offset = 0, 0 }),
			lastChanged(after.key("k0"), "with an older value", func(e *history.Event) { e.ID = 0 }),
			lastChanged(after.key("k0"), "at another offset", func(e *history.Event) { e.Offset = 0 }),
			lastChanged(after.key("k0"), "under another key", rekeyed("k1")),
			removed(of(history.Mark).named("compacted")),
		},
		"compaction/active-segment": {
			dropped(after.in("idle").id(0)), doubled(after.in("idle")), dropped(after.in("rolled").key("k0")),
			followed(after.in("rolled"), "beside an older one", func(e *history.Event) { e.ID, e.Offset = 0, 0 }),
		},
		"compaction/tombstone-expiry": {
			dropped(after.key("k0")), lastChanged(after, "of k9", rekeyed("k9")),
			removed(processes.where("of a tombstone", tombstone)), removed(processes.by("slow-after")),
			followed(processes.where("of a tombstone", tombstone), "also by the slow group", func(e *history.Event) { e.Group = "slow" }),
			delayed(of(history.Mark).named("gone"), -time.Minute),
		},
		"compaction/null-key": {
			answered(sends.in("null"), 2), ended(sends.in("null"), history.Acked), ended(sends.in("controls"), history.Rejected), dropped(finalRead),
			followed(finalRead, "followed by the refused one", func(e *history.Event) { e.ID++; e.Offset++ }),
		},
		"compaction/retention": {
			dropped(after.in("time")), dropped(after.in("size")), dropped(processes.group("time-prompt")), dropped(processes.group("size-lagging")),
			changed(after.in("time"), "with nothing deleted", func(e *history.Event) { e.ID, e.Offset, e.Count = 0, 0, 35 }),
			followed(processes.by("time-lagging-after"), "followed by an error", func(e *history.Event) { e.Type = history.ClientError }),
		},
		"compaction/replay": {
			dropped(processes.by("from_start")), doubled(processes.by("from_start")), swapped(processes.by("from_start")),
			dropped(processes.by("from_time")), doubled(processes.by("from_time")), swapped(processes.by("from_time")),
			dropped(processes.by("first")),
		},
	})
}
