package judges

import (
	"slices"
	"testing"
	"time"

	"kafkalab/experiments/replication"
	"kafkalab/harness/history"
)

func TestReplication(t *testing.T) {
	kills, stops, cuts := faults.named("kill"), faults.named("stop"), faults.named("cut")
	withISR := func(n int) selection {
		return states.where("with a shrunk ISR", func(e history.Event) bool { return len(e.ISR) == n })
	}
	offline := states.where("offline", func(e history.Event) bool { return e.Leader < 0 })
	led := func(e *history.Event) { e.Leader = 1 }
	// found puts one more record into a pass.
	found := func(pass selection, id int64) spoiling {
		return followed(pass, "followed by a record that must not be there", func(e *history.Event) { e.ID, e.Offset, e.Count = id, e.Offset+e.Records(), 0 })
	}
	intact := func(more ...spoiling) []spoiling {
		return slices.Concat([]spoiling{dropped(finalRead), doubled(finalRead)}, more)
	}
	failed := ended(sends, history.Unknown)

	prove(t, replication.All, rows{
		"replication/acks": intact(failed,
			histogramsSwapped("acks_1_linger_0", "acks_all_linger_0"), histogramsSwapped("acks_1_linger_5", "acks_1_linger_0"),
			lasting(sends.in("acks_1_linger_0"), time.Second)),
		"replication/batching": intact(failed,
			lasting(sends.in("one_by_one"), time.Millisecond), lasting(sends.in("by_thousands"), time.Minute), lasting(sends.in("at_once"), time.Minute)),
		"replication/follower-stop": intact(failed,
			removed(sends.where("of the probe", func(e history.Event) bool { return e.Case == "" })), removed(withISR(2)), delayed(withISR(2), time.Minute), lasting(sends, 10*time.Second)),
		"replication/follower-kill": intact(failed,
			removed(withISR(2)), delayed(withISR(2), time.Minute), lasting(sends, time.Millisecond), lasting(sends, time.Minute),
			removed(of(history.Timer).named("broker.heartbeat.interval.ms"))),
		"replication/min-isr": intact(
			removed(stops), answered(sends.in("no retries"), 7), ended(sends.in("retrying"), history.Acked), ended(sends.in("acks=1"), history.Rejected),
			found(reads("degraded"), 3), found(finalRead, 2)),
		"replication/quorum-loss": intact(
			dropped(kills), ended(sends.in("outage"), history.Acked), found(reads("outage"), 1), removed(of(history.Mark).named("recovered")),
			changed(finalRead, "without the record that timed out", func(e *history.Event) { e.Count = 1 }),
			changed(states, "with one replica", func(e *history.Event) { e.ISR = []int32{e.Leader} })),
		"replication/split-controllers": intact(
			dropped(kills), removed(withISR(1)), answered(sends.in("outage"), 7), lasting(sends.in("outage"), 5*time.Second), found(finalRead, 1)),
		"replication/crash-recovery": intact(
			removed(kills), removed(faults.named("drop-response")), ended(sends.in("retry"), history.Unknown), ended(sends.in("after"), history.Rejected),
			changed(of(history.Committed).named("after"), "forgotten", func(e *history.Event) { e.Offset = -1 }), found(finalRead, 100)),
		"replication/leader-kill": intact(failed,
			lasting(sends, time.Millisecond), delayed(of(history.Mark).named("elected"), time.Minute),
			changed(kills, "of another broker", func(e *history.Event) { e.Actor = "broker-9" }),
			lastChanged(finalRead, "in an earlier one's place", func(e *history.Event) { e.Offset = 0 })),
		"replication/acks-loss": intact(
			removed(kills), removed(cuts), removed(sends.in("acks_all")), ended(sends.in("acks_all"), history.Unknown),
			found(finalRead, 3), found(finalRead, 103)),
		"replication/unclean-election": {
			removed(kills), removed(stops), removed(states.in("clean")), dropped(finalRead.in("clean")), dropped(finalRead.in("unclean")),
			doubled(finalRead.in("clean")), changed(offline.in("clean"), "with a leader", led), answered(of(history.Request), 83), removed(of(history.Request)),
		},
		"replication/high-watermark": intact(
			dropped(processes), lastChanged(processes, "while held", func(e *history.Event) { e.T = 0 }),
			changed(of(history.ReadEnd).named("held"), "at the log's end", func(e *history.Event) { e.Offset = 200 }),
			lastChanged(states, "with two replicas", func(e *history.Event) { e.ISR = []int32{1, 2} })),
		"replication/slow-follower": intact(failed,
			removed(withISR(2)), delayed(withISR(2), time.Minute), lasting(sends, time.Millisecond),
			changed(cuts, "striking nothing", func(e *history.Event) { e.Count = 0 })),
		"replication/isolated-leader": intact(
			ended(sends.in("acks_all"), history.Acked), removed(sends.in("acks_all")), ended(sends.in("acks_1"), history.Unknown), found(finalRead, 2)),
		"replication/rolling-restart": intact(
			ended(sends.in("replicated"), history.Unknown), removed(stops.in("restart_2")), removed(faults.named("start").in("restart_3")),
			removed(sends.in("single")),
			changed(sends.in("single"), "answered at once", func(e *history.Event) { e.T = e.Start })),
		"replication/eligible-leaders": {
			dropped(finalRead), removed(kills.in("on")), removed(kills.in("off")), removed(stops), removed(states.in("off")),
			changed(states.in("on"), "with none eligible", func(e *history.Event) { e.ELR = nil }),
			changed(offline.in("off"), "with a leader", led),
		},
		"replication/compression": {
			measured("text_zstd", "checksum", 1), measured("text_lz4", "value_bytes", 9_999_000),
			measured("text_gzip", "stored_bytes", 1e7), measured("random_gzip", "stored_bytes", 5e6),
			changed(of(history.Measure).named("checksum"), "changed alike", func(e *history.Event) { e.Value++ }),
			removed(of(history.Measure).named("stored_bytes").in("text_snappy")),
		},
		"replication/tls-cost": {
			dropped(processes.in("tls")), measured("tls", "cpu_seconds", 0.001), removed(of(history.Measure).in("plaintext")),
		},
		"replication/partition-count": intact(failed,
			measured("rate_10", "batches", 1), removed(of(history.Measure).in("rate_1"))),
	})
}
