package judges

import (
	"testing"

	"kafkalab/experiments/order"
	"kafkalab/harness/history"
)

func TestOrder(t *testing.T) {
	elsewhere := func(e *history.Event) { e.Partition++ }
	together := func(e *history.Event) { e.Partition = 0 }
	inTurn := func(e *history.Event) { e.Partition = int32(e.ID % 3) }
	inOrder := func(e *history.Event) { e.T = 0; e.Key = nil }
	requests := of(history.Request)

	prove(t, order.All, rows{
		"order/per-key": {
			dropped(finalRead), doubled(finalRead), swapped(finalRead),
			lastChanged(sends, "on another partition", elsewhere),
			lastChanged(finalRead, "on another partition", elsewhere),
			lastChanged(finalRead, "without its key", func(e *history.Event) { e.Key = nil }),
		},
		"order/repartition": {
			dropped(finalRead), removed(sends.in("after")),
			lastChanged(finalRead.id(0), "on another partition", elsewhere),
			changed(sends.in("after"), "where it was before", func(e *history.Event) { e.Partition %= 3 }),
		},
		"order/partitioners": {
			removed(sends.in("librdkafka_murmur2")),
			lastChanged(sends.in("librdkafka_murmur2"), "on another partition", elsewhere),
			changed(sends.in("librdkafka"), "on one partition", together),
			changed(sends.in("franz_go_odd"), "on one partition", together),
		},
		"order/mixed-clients": {
			dropped(processes.in("murmur2")), swapped(processes.in("murmur2")),
			lastChanged(sends.in("murmur2"), "on another partition", elsewhere),
			changed(processes, "overtaking nothing", inOrder),
			followed(processes, "followed by an error", func(e *history.Event) { e.Type = history.ClientError }),
		},
		"order/repartition-reorders": {
			dropped(processes.in("hasty")), dropped(processes.in("drained")),
			changed(processes.in("hasty"), "overtaking nothing", inOrder),
			lastChanged(processes.in("drained").key("user-599"), "first of all", func(e *history.Event) { e.T = 0 }),
		},
		"order/new-partition-skipped": {
			dropped(processes.group("earliest").id(0)), removed(processes.group("latest")),
			followed(processes.group("earliest").id(0), "also by the other group", func(e *history.Event) { e.Group = "latest" }),
			changed(sends, "on an old partition", together),
		},
		"order/retry-reorders": {
			dropped(faults), dropped(finalRead.in("idempotent")), doubled(finalRead.in("idempotent")), swapped(finalRead.in("idempotent")),
			removed(finalRead.in("plain").id(2)), ended(sends, history.Unknown),
		},
		"order/keyless": {
			changed(sends.in("keyless"), "taking turns", inTurn),
			changed(sends.in("keyed"), "on one partition", together),
			changed(sends.in("long"), "on one partition", together),
		},
		"order/hot-key": {
			dropped(processes), removed(processes.in("zipf_3")),
			changed(sends.in("zipf_6"), "taking turns", inTurn),
			changed(processes.in("zipf_6"), "at once", func(e *history.Event) { e.T = 0 }),
			changed(processes.in("zipf_6"), "shared out", func(e *history.Event) { e.Actor = string(rune('a' + e.ID%6)) }),
			changed(processes.in("distinct_6"), "by one consumer", func(e *history.Event) { e.Actor = "a" }),
		},
		"order/no-shrink": {
			answered(requests.in("fewer"), 0), answered(requests.in("same"), 0), answered(requests.in("more"), 37), removed(requests.in("more")),
		},
	})
}
