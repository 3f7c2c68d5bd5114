package compaction

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var retention = &lab.Experiment{
	Name:  "compaction/retention",
	Claim: "Retention deletes whole segments, by age or by size, read or not; a group that lags behind them is reset, and skips them in silence.",
	Method: "Write 35 records of 100 kB, ten to a segment; the first 15 are dated two hours back. One group reads only 5, and the control all. Then set " +
		"retention.ms to an hour, or retention.bytes to one segment, and let the lagging group go on.",
	Cure: []lab.Remedy{{
		What: "Keep retention well above the longest lag. To fail instead of skipping, allow no reset.",
		Java: "auto.offset.reset=none", Librdkafka: "auto.offset.reset=error", FranzGo: "ConsumeResetOffset(NewOffset().AtCommitted())",
	}},
	Takes:    8 * time.Second,
	Needs:    lab.Needs{Groups: true, APIs: []string{"IncrementalAlterConfigs"}},
	Writes:   lab.Writes{Topics: 2, Partitions: 2, Bytes: 7_000_000},
	Run:      runRetention,
	Judge:    judgeRetention,
	Revision: 1,
	Labels:   map[string]string{"deleted": "records deleted", "errors_reported": "errors that the consumer reported"},
}

const readEarly, old, young = 5, 15, 20

var limits = []struct {
	name, setting, value string
	// start is the first offset that survives. The second segment has young
	// records too, and a log never shrinks to below its size.
	start int64
}{
	{"time", "retention.ms", "3600000", 10},
	{"size", "retention.bytes", "1048576", 20},
}

func runRetention(t *lab.T) {
	records := func(n int, age time.Duration) load.Spec {
		return load.Spec{Count: n, Size: 100_000, Age: age, Window: 1}
	}
	for _, limit := range limits {
		t := t.Case(limit.name)
		t.Step("write 35 records, of which one group reads 5")
		log := topic.Create(t, topic.Spec{Partitions: 1, Config: map[string]string{"segment.bytes": "1048576", "retention.ms": "-1"}})
		needEveryMinute(t, "log.retention.check.interval.ms")
		lagging := worker.NewGroup(t, log, worker.Spec{Name: limit.name + "-lagging", Commit: worker.After(100)})
		prompt := worker.NewGroup(t, log, worker.Spec{Name: limit.name + "-prompt", Commit: worker.After(100)})
		lagging.Start(limit.name + "-lagging-before")
		prompt.Start(limit.name + "-prompt")
		load.Send(t, log, records(readEarly, 2*time.Hour))
		t.Reach("the lagging group has the first 5", lagging.CaughtUp)
		lagging.Stop()
		load.Send(t, log, records(old-readEarly, 2*time.Hour))
		load.Send(t, log, records(young, 0))
		t.Reach("the log has them all", log.Stored(old+young))
		t.Reach("the prompt group has them all", prompt.CaughtUp)
		prompt.Stop()
		topic.Read(t, log, "before")

		t.Step("set %s", limit.setting)
		topic.Set(t, log, limit.setting, limit.value)
		t.Within("the old segments are deleted", log.DeletedUpTo(limit.start))
		topic.Read(t, log, "after")
		lagging.Start(limit.name + "-lagging-after")
		t.Within("the lagging group catches up", lagging.CaughtUp)
		lagging.Stop()
	}
}

func judgeRetention(e *check.Evidence, v *check.Verdict) {
	for _, limit := range limits {
		e, name := e.Case(limit.name), limit.name
		before, after := check.Log(e, "before"), check.Log(e, "after")
		v.Given("records before the limit: "+name, len(before.Records), old+young)

		lagging := check.Delivery(e.Group(name + "-lagging"))
		v.Expect(name+"_deleted", after.Lost(), span(0, limit.start))
		v.Expect(name+"_resumed_at", lagging.FirstOffset(name+"-lagging-after"), limit.start)
		v.Expect(name+"_skipped", lagging.Lost(), span(readEarly, limit.start))
		v.Shown(check.Lost, len(lagging.Lost()), check.BlameSettings, "After retention by %s deleted them, a lagging group never processed the records %v.", name, lagging.Lost())
		v.Expect(name+"_errors_reported", e.Actor(name+"-lagging-after").Count(history.ClientError), 0)
		v.Expect(name+"_prompt_skipped", check.Delivery(e.Group(name+"-prompt")).Lost(), "none")
	}
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}

// span is the numbers from one up to, but without, another.
func span(from, to int64) (numbers check.Numbers) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}
