package group

import (
	"context"
	"fmt"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var memoryStorm = &lab.Experiment{
	Name: "group/memory-storm",
	Claim: "Consumers that fetch a backlog faster than they process it pass their memory limit, are killed, and come back to the same backlog: a storm of rebalances. " +
		"Small polls and fetches end it.",
	Method: "Two consumers face 600 MB in 6 partitions, on 3 brokers. One whose resident size passes 200 MB gets kill -9 and is replaced, until there have been 6 kills. " +
		"First they fetch up to 50 MB from a broker or a partition, and poll without a limit; then they fetch 10 MB, and poll 100 records.",
	Cure: []lab.Remedy{pollAtMost("100", "they fit in memory"), {
		What:       "Bound what is fetched ahead. One limit is for each broker, and the other, 1 MB unless someone has raised it, for each partition.",
		Java:       "fetch.max.bytes=10000000, and max.partition.fetch.bytes no higher",
		Librdkafka: "fetch.max.bytes=10000000, queued.max.messages.kbytes=10000, and max.partition.fetch.bytes no higher",
		FranzGo:    "FetchMaxBytes(10_000_000), and FetchMaxPartitionBytes no higher",
	}},
	Takes: 16 * time.Second,
	// It moves so many bytes that it would starve its neighbours.
	Needs:    lab.Needs{Groups: true, Replicas: 3, Quiet: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 6, Bytes: backlogRecords * (backlogSize + 6)},
	Run:      runMemoryStorm,
	Judge:    judgeMemoryStorm,
	Revision: 1,
	Labels:   map[string]string{"kills": "consumers killed for their memory", "assignments": "assignments"},
}

const (
	backlogRecords = 6000
	backlogSize    = 100_000
	memoryLimit    = 200_000_000
	stormKills     = 6
)

func runMemoryStorm(t *lab.T) {
	t.Step("write a backlog of 600 MB")
	queue := topic.Create(t, topic.Spec{
		Partitions: partitions, Replicas: 1, Wishes: map[string]string{"min.insync.replicas": "1"},
		Config: map[string]string{"segment.bytes": "1073741824"}, // Kafka's default. A fetch never goes beyond one segment.
	})
	topic.Deal(t, queue, broker.IDs(t)[:3])
	load.Send(t, queue, load.Spec{Count: backlogRecords, Size: backlogSize, Key: load.Numbered("k"), Window: 200})

	t.Step("read it greedily")
	underMemoryLimit(t.Case("storm"), queue, "greedy", client.Consumer{FetchBytes: 50_000_000, PollRecords: backlogRecords})
	t.Step("read it in small pieces")
	underMemoryLimit(t.Case("cured"), queue, "modest", client.Consumer{FetchBytes: 10_000_000, PollRecords: 100})
}

// underMemoryLimit does what an orchestrator would, until the backlog is read or the storm is plain.
func underMemoryLimit(t *lab.T, queue *topic.Topic, name string, consumer client.Consumer) {
	consumer.SessionTimeout = 6 * time.Second
	group := worker.NewGroup(t, queue, worker.Spec{Name: name, Consumer: consumer, Work: 2 * time.Millisecond, Commit: worker.After(100)})
	const members = 2
	for i := range members {
		group.Start(fmt.Sprintf("%s-%d", name, i+1))
	}
	for kills := range stormKills {
		var over *worker.Worker
		t.Within("a consumer passes its limit, or the group catches up", func(ctx context.Context) (err error) {
			if over, err = group.Over(ctx, memoryLimit); over != nil || err != nil {
				return err
			}
			return group.CaughtUp(ctx)
		})
		if over == nil {
			break
		}
		fault.Kill(t, over)
		group.Start(fmt.Sprintf("%s-%d", name, members+kills+1))
	}
	t.Mark("end")
	group.Kill()
}

func judgeMemoryStorm(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, backlogRecords)
	measure := func(name, group string) (kills, unread int) {
		e := e.Group(group).Between(0, e.Case(name).Marked("end"))
		var peak float64
		for resident := range e.Events(history.Measure) {
			peak = max(peak, resident.Value)
		}
		if kills = e.Case(name).Count(history.Fault); kills > 0 {
			v.GivenAtLeast("the most bytes resident, where consumers were killed: "+name, int(peak), memoryLimit)
		}
		delivered := check.Delivery(e)
		v.Metric(name+"_peak_memory", check.Metric{Value: peak / 1e6, Unit: "MB", Better: "lower"})
		v.Count(name+"_assignments", e.Count(history.Assign))
		v.Count(name+"_duplicated", len(delivered.Duplicated()))
		return kills, len(delivered.Lost())
	}
	kills, unread := measure("storm", "greedy")
	v.Expect("storm_kills", kills, stormKills)
	v.ExpectAtLeast("storm_unprocessed", unread, 1)
	v.Shown(check.Stuck, unread, check.BlameApp, "After %d kills of consumers that outgrew their memory, %d records were still waiting.", kills, unread)
	kills, unread = measure("cured", "modest")
	v.Expect("cured_kills", kills, 0)
	v.Expect("cured_unprocessed", unread, 0)
	inStorm, withCure := v.Counts["storm_assignments"], v.Counts["cured_assignments"]
	v.ExpectThat("storm_assignments", inStorm > withCure, fmt.Sprint("more than with the cure: ", withCure), inStorm)
}
