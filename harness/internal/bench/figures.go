package bench

import (
	"maps"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

// figures is what a trial leaves in the history, beside its histograms. The judge has nothing else.
type figures struct {
	// offered is zero at the most that the producers can do.
	offered float64
	// acked is since the warm-up. The other fates count all records, so that the warm-up hides no failure.
	acked, failed, unknown, unsent, warmUps float64
	lost, duplicated, reordered, corrupt    float64
	// recordBytes is the mean of the acknowledged keys, values and headers.
	recordBytes float64
	// These are 0 or 1.
	read, unproven, backlogged, idempotent, limitReached float64

	// seconds runs from the end of the warm-up to the last acknowledgement, and the lab's cpuSeconds with it.
	seconds, cpuSeconds float64
	// generatorBusy is the busiest producer's share of that time. labBusy and machineBusy are shares of all the cores.
	generatorBusy, labBusy, machineBusy float64
	throttledSeconds                    float64
	// backlogGrowth is in records a second.
	backlogGrowth float64

	// A backlog's drain. drainCPUSeconds is zero if producers ran beside it.
	drained, drainSeconds, drainCPUSeconds float64

	// These are since the warm-up. The percentiles are in seconds, and with workers the worst one's.
	commits, failedCommits, revocations, commitP50, commitP99 float64
	// pooled says that these are several workers' figures. lost is then only what is proven.
	pooled      bool
	startSpread time.Duration
}

func (f *figures) byName() map[string]*float64 {
	return map[string]*float64{
		"offered_rate": &f.offered, "acked_records": &f.acked, "failed_records": &f.failed, "unknown_records": &f.unknown,
		"unsent_records": &f.unsent, "warm_up_records": &f.warmUps, "lost_records": &f.lost, "duplicated_records": &f.duplicated,
		"reordered_records": &f.reordered, "corrupt_records": &f.corrupt, "record_bytes": &f.recordBytes,
		"read_back": &f.read, "loss_unproven": &f.unproven, "backlogged": &f.backlogged, "idempotent": &f.idempotent, "limit_reached": &f.limitReached,
		"measured_seconds": &f.seconds, "cpu_seconds": &f.cpuSeconds, "generator_busy_share": &f.generatorBusy,
		"lab_busy_share": &f.labBusy, "machine_busy_share": &f.machineBusy, "throttled_seconds": &f.throttledSeconds,
		"backlog_growth_rate": &f.backlogGrowth, "drained_records": &f.drained, "drain_seconds": &f.drainSeconds, "drain_cpu_seconds": &f.drainCPUSeconds,
		"commits": &f.commits, "failed_commits": &f.failedCommits, "revocations": &f.revocations, "commit_p50_seconds": &f.commitP50, "commit_p99_seconds": &f.commitP99,
	}
}

// figuresMark follows a trial's figures.
const figuresMark = "measured"

func (f *figures) record(t *lab.T) {
	fields := f.byName()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		t.Measure(name, *fields[name])
	}
	t.Mark(figuresMark)
}

// lastFigures are those of the last trial, whose histograms are the ones in the folder.
func lastFigures(e *check.Evidence) (f figures, found bool) {
	fields := f.byName()
	for event := range e.Events(history.Measure, history.Mark) {
		if field := fields[event.Name]; field != nil {
			*field = event.Value
		}
		found = found || event.Name == figuresMark
	}
	return f, found
}

func (f *figures) rate() float64 { return ratio(f.acked, f.seconds) }

func (f *figures) intact() bool {
	return f.unproven+f.failed+f.unknown+f.lost+f.corrupt+f.idempotent*(f.duplicated+f.reordered) == 0
}

// tolerance is the share of the offered rate that a backlog may grow by, and still count as steady.
const tolerance = 0.02

func (f *figures) keptUp() bool { return f.unsent == 0 && f.backlogGrowth <= tolerance*f.offered }

func ratio(a, b float64) float64 {
	if b <= 0 {
		return 0
	}
	return a / b
}

func durationOf(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func oneIf(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
