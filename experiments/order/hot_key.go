package order

import (
	"fmt"
	"math/rand/v2"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var hotKey = &lab.Experiment{
	Name:  "order/hot-key",
	Claim: "With skewed keys one partition takes most of the load, and no number of consumers finishes sooner than that partition's one reader can.",
	Method: "Groups of 3 and of 6 consumers read 600 records from 6 partitions, at 10 ms a record. The keys follow a Zipf law with exponent 2, " +
		"drawn with a fixed seed. In the control they are all distinct.",
	Cure:   []lab.Remedy{{What: "Split the hot key, such as by a suffix, where its order does not matter; or process one partition's keys in parallel."}},
	Takes:  16 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 4, Partitions: 24, Bytes: 20_000},
	Run:    runHotKey,
	Judge:  judgeHotKey,
	Labels: map[string]string{"hottest_partition": "records on the busiest partition", "zipf_6_elapsed": "time for six consumers, with skewed keys"},
}

const skewedRecords = 600

func zipf() func(int) string {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 2, 1, 999)
	return func(int) string { return fmt.Sprint("k", ranks.Uint64()) }
}

func runHotKey(t *lab.T) {
	for _, consumers := range []int{3, 6} {
		read := func(name string, keys func(int) string) {
			name = fmt.Sprintf("%s_%d", name, consumers)
			t := t.Case(name)
			t.Step("read %s", name)
			queue := topic.Create(t, topic.Spec{Partitions: 6})
			group := worker.NewGroup(t, queue, worker.Spec{Work: work, Commit: worker.After(100)})
			group.StartStable(name, consumers)
			load.Send(t, queue, load.Spec{Count: skewedRecords, Key: keys})
			t.Within("the group catches up", group.CaughtUp)
			group.Stop()
		}
		read("zipf", zipf())
		read("distinct", load.Numbered("k"))
	}
}

func judgeHotKey(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, 4*skewedRecords)
	v.Expect("lost", len(check.Delivery(e).Lost()), 0)

	hottest := 0
	for _, records := range recordsByPartition(e.Case("zipf_6")) {
		hottest = max(hottest, records)
	}
	v.ExpectThat("hottest_partition", hottest > skewedRecords/2, "more than half of the records", hottest)
	v.Fact("hottest_partition", hottest)

	// The busiest consumer's share is exact, where times on a shared machine are not.
	busiest, elapsed := map[string]int{}, map[string]time.Duration{}
	for _, name := range []string{"zipf_3", "zipf_6", "distinct_3", "distinct_6"} {
		delivered := check.Delivery(e.Case(name))
		busiest[name], elapsed[name] = delivered.Busiest(), delivered.Elapsed()
		v.Fact(name+"_busiest", busiest[name])
		v.Duration(name+"_elapsed", elapsed[name])
	}
	floor := time.Duration(hottest) * work
	v.ExpectThat("zipf_6_elapsed", elapsed["zipf_6"] >= floor, fmt.Sprintf("at least %v, the hot partition's work", floor), elapsed["zipf_6"])
	percentLess := func(keys string) float64 { return 100 - 100*float64(busiest[keys+"_6"])/float64(busiest[keys+"_3"]) }
	v.ExpectThat("% less for the busiest of 6, zipf", percentLess("zipf") < 25, "under 25", percentLess("zipf"))
	v.ExpectThat("% less for the busiest of 6, distinct", percentLess("distinct") > 40, "over 40", percentLess("distinct"))
}
