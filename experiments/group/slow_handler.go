package group

import (
	"context"
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var slowHandler = &lab.Experiment{
	Name: "group/slow-handler",
	Claim: "A consumer whose batch outlasts max.poll.interval.ms is evicted if the group rebalances meanwhile: its commit is refused, and the batch is done again. " +
		"A library that times its own polls is evicted even when alone, and so makes no progress.",
	Method: "A batch of 100 records takes two and a half times max.poll.interval.ms (franz-go's RebalanceTimeout), which is 6 s (2 s with fast timers). One consumer " +
		"is left alone with it. In three more groups a second consumer joins during the batch: as it is, with polls of 10, and with a worker behind pause and resume.",
	Cure: []lab.Remedy{pollAtMost("10", "the slowest ends well within the interval"), {
		What: "Or hand the records to a worker, and go on polling with the partitions paused until it is done.",
		Java: "pause() and resume()", Librdkafka: "rd_kafka_pause_partitions, or Pause and Resume in Go", FranzGo: "PauseFetchTopics and ResumeFetchTopics",
	}, {
		What: "Or allow for the slowest batch.",
		Java: "max.poll.interval.ms", Librdkafka: "max.poll.interval.ms", FranzGo: "RebalanceTimeout",
	}},
	Takes:    11 * time.Second,
	Needs:    lab.Needs{Groups: true, APIs: []string{"DescribeGroups"}},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 200},
	Run:      runSlowHandler,
	Judge:    judgeSlowHandler,
	Revision: 1,
	Labels:   map[string]string{"evictions": "times that a member was evicted"},
	Handlers: map[string]lab.Handler{"slow": func(call *lab.Call) error {
		takes, err := time.ParseDuration(call.Args["takes"])
		time.Sleep(takes)
		return err
	}},
}

const slowBatch = 100

var slowGroups = []struct {
	name     string
	perPoll  int
	handoff  worker.Handoff
	newcomer bool
}{
	{"alone", slowBatch, "", false},
	{"rebalanced", slowBatch, "", true},
	{"small_polls", slowBatch / 10, "", true},
	{"paused", slowBatch, worker.Paused, true},
}

func runSlowHandler(t *lab.T) {
	t.Step("start a slow consumer in each group")
	queue := topic.Create(t, topic.Spec{Partitions: 1})
	load.Send(t, queue, load.Spec{Count: slowBatch})
	groups, first, second := map[string]*worker.Group{}, map[string]*worker.Worker{}, map[string]*worker.Worker{}
	for _, g := range slowGroups {
		groups[g.name] = worker.NewGroup(t, queue, worker.Spec{
			Name: g.name, Handler: "slow", Handoff: g.handoff, Commit: worker.After(1),
			// The interval is raised to the session timeout.
			Consumer: client.Consumer{SessionTimeout: 6 * time.Second, MaxPollInterval: time.Millisecond, PollRecords: g.perPoll},
		})
		slow := worker.Arg("takes", groups[g.name].Consumer().MaxPollInterval*5/2/slowBatch)
		first[g.name] = groups[g.name].Prepare(g.name+"-first", slow)
		if g.newcomer {
			second[g.name] = groups[g.name].Prepare(g.name+"-second", slow)
		}
	}
	for _, g := range slowGroups {
		first[g.name].Join()
	}

	t.Step("let a second consumer join during the batch")
	for _, g := range slowGroups {
		if g.newcomer {
			t.Reach("the batch has begun", first[g.name].Processed(1))
			second[g.name].Join()
		}
	}
	for _, g := range slowGroups {
		if g.newcomer {
			t.Reach("the second consumer has asked to join", groups[g.name].Joined)
			t.Mark(g.name + " joined")
		}
	}

	t.Step("wait for the commits")
	t.Within("the first consumer tries to commit", first["rebalanced"].Reported(1, history.Commit))
	t.Within("small polls catch up", groups["small_polls"].CaughtUp)
	t.Within("the worker catches up", groups["paused"].CaughtUp)
	t.Within("the lone consumer tries to commit", first["alone"].Reported(1, history.Commit))
	t.Within("the lone consumer catches up, or is evicted a second time", func(ctx context.Context) error {
		if first["alone"].Reported(2, history.Lose)(ctx) == nil {
			return nil
		}
		return groups["alone"].CaughtUp(ctx)
	})
	groups["alone"].RecordCommitted("in the end")
	t.Mark("end")
}

func judgeSlowHandler(e *check.Evidence, v *check.Verdict) {
	e = e.Between(0, e.Marked("end"))
	v.Given("records acknowledged", check.Sends(e).Acked, slowBatch)
	for _, g := range slowGroups {
		if g.newcomer {
			// Any later, and too little of the batch is left to outlast the rebalance.
			began := e.Actor(g.name+"-first").Require(history.Process, "")
			after, latest := e.Marked(g.name+" joined")-began.T, e.Group(g.name).Timer("max.poll.interval.ms")*5/4
			v.GivenThat("the second joined into the batch: "+g.name, after < latest, fmt.Sprint("within ", latest), after)
		}
	}
	firstCommitRefused := func(group string) bool {
		commit := e.Actor(group+"-first").Require(history.Commit, "")
		v.Given("records in the first batch: "+group, commit.Offset, slowBatch)
		return commit.Status == history.Rejected
	}

	alone, evictsItself := e.Group("alone"), firstCommitRefused("alone")
	v.Given("records that the lone consumer processed", len(check.Delivery(alone).Processed()), slowBatch)
	repeated, committed := 0, slowBatch
	if evictsItself {
		repeated, committed = slowBatch, -1
	}
	v.Fact("alone_commit_refused", evictsItself)
	aloneRepeated, rebalancedRepeated := len(check.Delivery(alone).Duplicated()), len(check.Delivery(e.Group("rebalanced")).Duplicated())
	v.Expect("alone_repeated", aloneRepeated, repeated)
	v.Expect("alone_committed", check.Numbers(check.Offsets(alone, "in the end")), committed)

	v.Expect("rebalanced_commit_refused", firstCommitRefused("rebalanced"), true)
	v.ExpectAtLeast("rebalanced_repeated", rebalancedRepeated, 1)
	again := aloneRepeated + rebalancedRepeated
	v.Shown(check.Duplicate, again, check.BlameSettings, "After batches outlasted max.poll.interval.ms, %d records were processed twice.", again)

	for _, cure := range []string{"small_polls", "paused"} {
		e := e.Group(cure)
		v.Expect(cure+"_evictions", check.Ownership(e).Evictions(), 0)
		v.Expect(cure+"_processed", len(check.Delivery(e).Processed()), slowBatch)
		v.Expect(cure+"_repeated", len(check.Delivery(e).Duplicated()), 0)
	}
}
