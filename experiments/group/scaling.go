package group

import (
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var scaling = &lab.Experiment{
	Name:  "group/scaling",
	Claim: "More consumers finish sooner, up to one for each partition; any beyond that sit idle.",
	Method: "Groups of 1, 3, 6 and 8 consumers each read 600 keyed records from 6 partitions, at 10 ms of work a record. " +
		"The records are sent, and the clock starts, once the group is stable.",
	Cure:   []lab.Remedy{{What: "Give the topic at least as many partitions as the group will ever have consumers."}},
	Params: []lab.Param{partitionsParam(2, partitions), consumersParam("the largest group, beside those of 1, half the partitions and all of them", 8)},
	Core:   true,
	Takes:  18 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 4, Partitions: 24, Bytes: 20_000},
	Run:    runScaling,
	Judge:  judgeScaling,
	Labels: map[string]string{
		"partitions_each_1": "partitions of each consumer, with 1", "partitions_each_3": "partitions of each consumer, with 3",
		"partitions_each_6": "partitions of each consumer, with 6", "partitions_each_8": "partitions of each consumer, with 8",
		"elapsed_3": "time with 3 consumers", "elapsed_6": "time with 6 consumers", "elapsed_8": "time with 8 consumers",
		"busiest_of_6": "records of the busiest of 6 consumers", "idle_consumers": "consumers with no partition",
	},
}

func groupSizes(partitions, consumers int) []int {
	return slices.Compact(slices.Sorted(slices.Values([]int{1, max(partitions/2, 1), partitions, max(consumers, 1)})))
}

func sized(consumers int) string { return fmt.Sprint("group-of-", consumers) }

func runScaling(t *lab.T) {
	for _, n := range groupSizes(t.Param("partitions"), t.Param("consumers")) {
		t := t.Case(sized(n))
		t.Step("start a group of %d", n)
		queue := topic.Create(t, topic.Spec{Partitions: t.Param("partitions")})
		group := worker.NewGroup(t, queue, atLeastOnce())
		group.StartStable(sized(n), n)
		t.Mark("stable")

		t.Step("a group of %d reads 600 records", n)
		load.Send(t, queue, orders(0))
		drain(t, group)
	}
}

func judgeScaling(e *check.Evidence, v *check.Verdict) {
	v.Never("two_owners", check.Ownership(e).TwoOwners())

	var lost, duplicated, idle, busiest int
	var alone time.Duration
	for _, n := range groupSizes(e.Param("partitions"), e.Param("consumers")) {
		e := e.Case(sized(n))
		stable, caughtUp := e.Marked("stable"), e.Marked("caught up")
		owners, delivered := check.Ownership(e), check.Delivery(e)
		v.Given(fmt.Sprintf("records acknowledged for %d", n), check.Sends(e).Acked, records)
		v.Given(fmt.Sprintf("partitions revoked while %d were timed", n), len(owners.Interrupted(stable, caughtUp)), 0)

		v.Expect(fmt.Sprint("partitions_each_", n), shares(owners.At(stable)), evenShares(e.Param("partitions"), n))
		elapsed := fmt.Sprint("elapsed_", n)
		v.Duration(elapsed, delivered.Elapsed())
		if n == 1 {
			alone = delivered.Elapsed()
		} else {
			v.ExpectThat(elapsed, delivered.Elapsed() < alone, "less than one consumer's", delivered.Elapsed())
		}
		// The busiest consumer's share is exact, where times on a shared machine are not.
		inSmallerGroup := busiest
		busiest = delivered.Busiest()
		if n > 1 && n == e.Param("partitions") && e.Param("consumers") >= n {
			v.ExpectThat(fmt.Sprint("busiest_of_", n), busiest < inSmallerGroup, fmt.Sprintf("fewer than %d records", inSmallerGroup), busiest)
		}
		lost += len(delivered.Lost())
		duplicated += len(delivered.Duplicated())
		idle += n - len(delivered.Workers())
	}
	v.Expect("idle_consumers", idle, max(e.Param("consumers")-e.Param("partitions"), 0))
	v.Expect("lost", lost, 0)
	v.Expect("duplicated", duplicated, 0)
}
