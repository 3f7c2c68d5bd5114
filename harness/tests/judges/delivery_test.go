package judges

import (
	"testing"

	"kafkalab/experiments/delivery"
	"kafkalab/harness/history"
)

var (
	commits   = of(history.Commit)
	committed = of(history.Committed)
	tableRows = of(history.Row)
)

// at gives every such commit, or committed offset, an offset.
func at(s selection, offset int64) spoiling {
	return changed(s, "at another offset", func(e *history.Event) { e.Offset = offset })
}

func TestDelivery(t *testing.T) {
	resumed := []spoiling{dropped(processes), doubled(processes), dropped(processes.by("first")), removed(processes.by("second"))}
	transactionEnds := of(history.Transaction)

	prove(t, delivery.All, rows{
		"delivery/commit-before": append([]spoiling{removed(commits)}, resumed...),
		"delivery/commit-after":  append([]spoiling{removed(commits)}, resumed...),
		"delivery/auto-commit":   append([]spoiling{at(committed, 35), removed(committed)}, resumed...),
		"delivery/auto-commit-loss": {
			dropped(faults), dropped(processes.group("marked")), dropped(processes.group("default")),
			at(committed.group("marked"), 100), at(committed.group("queue"), 35), at(committed.group("default"), 100), removed(committed.group("default")),
		},
		"delivery/idempotent-producer": {
			dropped(faults), answered(faults, 19), ended(sends, history.Unknown),
			dropped(finalRead.in("idempotent")), doubled(finalRead.in("idempotent")), removed(finalRead.in("plain").id(1)),
		},
		"delivery/dropped-responses": {
			dropped(faults), ended(sends.in("idempotent"), history.Unknown), removed(finalRead.in("one_in_flight")),
		},
		"delivery/producer-kill": {
			dropped(of(history.SendStart).in("open")), dropped(finalRead), ended(sends.in("open"), history.Acked), dropped(sends.in("open")),
		},
		"delivery/first-batch": {
			dropped(faults), answered(faults, 0), dropped(finalRead.in("warm")), doubled(finalRead.in("warm")),
			doubled(finalRead.in("proxy_error")), removed(sends.in("broker_error")),
		},
		"delivery/transactions": {
			dropped(processes.group("committed")), dropped(processes.group("uncommitted")), dropped(reads("open")), dropped(finalRead), doubled(finalRead),
			followed(processes.group("committed"), "followed by an aborted record", func(e *history.Event) { e.ID = 15 }),
		},
		"delivery/nested-aborts": {dropped(processes), followed(processes, "followed by an aborted record", func(e *history.Event) { e.ID = 2 })},
		"delivery/fencing": {
			ended(transactionEnds.in("same_id"), history.Acked), ended(transactionEnds.in("different_ids"), history.Rejected),
			removed(transactionEnds.in("same_id")), dropped(finalRead.in("same_id")), doubled(finalRead.in("same_id")),
		},
		"delivery/exactly-once": {
			dropped(faults), dropped(finalRead.in("transactional")), doubled(finalRead.in("transactional")), dropped(finalRead.in("plain")),
		},
		"delivery/idempotent-sink": {
			dropped(faults), dropped(tableRows.in("upsert")), doubled(tableRows.in("upsert")), dropped(tableRows.in("insert")),
		},
		"delivery/outbox": {
			dropped(faults), dropped(finalRead.in("outbox")), doubled(finalRead.in("dual")), dropped(tableRows),
			excused(noProcessing, "the claim is about the table and the announcements, which are read themselves"),
		},
		"delivery/offline-commit": {dropped(finalRead), doubled(finalRead), ended(of(history.Transaction), history.Unknown)},
		"delivery/delayed-commit": {
			answered(faults.in("current"), 0), answered(faults.in("replaced"), 0), removed(faults.in("replaced")), removed(faults.named("disconnect")),
			dropped(finalRead.in("current")), doubled(finalRead.in("current")), removed(finalRead.in("version_1").id(1)),
			followed(finalRead.in("current"), "followed by an aborted record", func(e *history.Event) { e.ID, e.Offset = 1, 2 }),
		},
	})
}
