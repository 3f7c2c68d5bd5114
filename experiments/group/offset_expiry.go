package group

import (
	"slices"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var offsetExpiry = &lab.Experiment{
	Name:  "group/offset-expiry",
	Claim: "A group that stays empty beyond offsets.retention.minutes loses its position, and then its reset policy decides: earliest repeats everything, and latest skips what it missed.",
	Method: "On a broker that keeps offsets for one minute, the least that Kafka allows, three groups read 100 records. Two stop, and come back " +
		"once their offsets are gone and 100 more have been written. The third stays in its group without committing, and is then restarted.",
	Cure: []lab.Remedy{{
		What: "Keep the broker's offsets.retention.minutes above the longest time that a group may be down, and let a missing offset be an error.",
		Java: "auto.offset.reset=none", Librdkafka: "auto.offset.reset=error", FranzGo: "ConsumeResetOffset(NewOffset().AtCommitted())",
	}},
	Takes:  72 * time.Second,
	Needs:  lab.Needs{Groups: true, OwnCluster: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 2000},
	Run:    runOffsetExpiry,
	Judge:  judgeOffsetExpiry,
	Labels: map[string]string{
		"offset_within_the_minute": "committed offset within the minute", "forgotten_after": "time until the offset was forgotten",
		"offset_after_the_minute": "committed offset after the minute",
	},
}

const (
	offsetRetention = time.Minute
	beforeAbsence   = 100
	duringAbsence   = 100
)

func runOffsetExpiry(t *lab.T) {
	t.Step("boot a broker that keeps offsets for a minute")
	t = broker.Boot(t, broker.Spec{Settings: map[string]string{"offsets.retention.minutes": "1", "offsets.retention.check.interval.ms": "500"}})
	queue := topic.Create(t, topic.Spec{Partitions: 1})
	producer := load.NewProducer(t, queue, client.Producer{})
	producer.Send(t, load.Spec{Count: beforeAbsence})
	read := func(name string, fromLatest bool) *worker.Group {
		group := worker.NewGroup(t, queue, worker.Spec{Name: name, Commit: worker.After(100), Consumer: client.Consumer{FromLatest: fromLatest}})
		group.Rewind(time.Time{})
		group.Start(name + "-before")
		t.Reach("the group has committed", group.CaughtUp)
		return group
	}
	present, earliest, latest := read("present", true), read("earliest", false), read("latest", true)

	t.Step("leave two groups empty for a minute")
	t.Mark("leaving")
	earliest.Stop()
	latest.Stop()
	t.Elapse(offsetRetention * 3 / 4)
	earliest.RecordCommitted("within the minute")
	t.Within("the offsets are gone", earliest.Forgotten)
	t.Mark("forgotten")
	t.Within("the other group's offsets are gone", latest.Forgotten)

	t.Step("write more, and bring all three back")
	present.RecordCommitted("after the minute")
	producer.Send(t, load.Spec{Count: duringAbsence})
	present.Stop()
	present.Start("present-after")
	earliest.Start("earliest-after")
	returned := latest.Start("latest-after")
	// A stream, because nothing shows when a consumer has looked up the end that it starts from.
	later := producer.Start(t.Case("filler"), load.Spec{Every: 50 * time.Millisecond})
	t.Within("the latest group reads", returned.Processed(1))
	later.Stop()
	for _, group := range []*worker.Group{present, earliest, latest} {
		drain(t, group)
	}
}

func judgeOffsetExpiry(e *check.Evidence, v *check.Verdict) {
	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, beforeAbsence+duringAbsence)
	v.Expect("offset_within_the_minute", check.Offsets(e, "within the minute"), []int{beforeAbsence})
	v.ExpectBetween("forgotten_after", e.Marked("forgotten")-e.Marked("leaving"), offsetRetention, offsetRetention+2*margin)
	v.Expect("present_offset_after_the_minute", check.Offsets(e, "after the minute"), []int{beforeAbsence})

	for _, group := range []struct {
		name              string
		repeated, skipped int
	}{{"earliest", beforeAbsence, 0}, {"latest", 0, duringAbsence}, {"present", 0, 0}} {
		delivered := check.Delivery(e.Group(group.name))
		skipped := slices.DeleteFunc(delivered.Lost(), func(id int64) bool { return id >= beforeAbsence+duringAbsence })
		v.Expect(group.name+"_repeated", len(delivered.Duplicated()), group.repeated)
		v.Expect(group.name+"_skipped", len(skipped), group.skipped)
		v.Shown(check.Duplicate, min(len(delivered.Duplicated()), group.repeated), check.BlameSettings, "After its offsets expired, a group that resets to earliest processed the records %v twice.", delivered.Duplicated())
		v.Shown(check.Lost, min(len(skipped), group.skipped), check.BlameSettings, "After its offsets expired, a group that resets to latest never processed the records %v.", skipped)
	}
}
