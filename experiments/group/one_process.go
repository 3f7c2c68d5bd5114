package group

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var oneProcess = &lab.Experiment{
	Name:  "group/one-process",
	Claim: "In Go, six consumers in one process are about as fast as six processes, and more than three times as fast as one consumer could be.",
	Method: "Six consumers read 600 records from 6 partitions, at 10 ms of waiting a record: each in its own process, and then all in one. " +
		"The clock starts once the group is stable. One consumer would need 6 s.",
	Takes:  5 * time.Second,
	Needs:  lab.Needs{Groups: true, Quiet: true},
	Writes: lab.Writes{Topics: 2, Partitions: 12, Bytes: 10_000},
	Run:    runOneProcess,
	Judge:  judgeOneProcess,
	Labels: map[string]string{"consumers_working": "consumers that got records", "elapsed": "time taken"},
}

func runOneProcess(t *lab.T) {
	read := func(name string, processes int) {
		t := t.Case(name)
		t.Step("read with 6 consumers in %d processes", processes)
		queue, spec := topic.Create(t, topic.Spec{Partitions: partitions}), atLeastOnce()
		spec.Options = []worker.Option{worker.Members(partitions / processes)}
		group := worker.NewGroup(t, queue, spec)
		group.StartStable(name, processes)
		// A consumer that has its partition may still be looking up where to start, and a new producer waits for its id.
		producer := load.NewProducer(t, queue, client.Producer{Linger: 5 * time.Millisecond})
		producer.Send(t.Case("warm-up"), load.Spec{Count: 60, Key: load.Numbered("k")})
		t.Reach("every consumer is fetching", group.CaughtUp)
		t.Mark("ready")
		producer.Send(t, orders(0))
		drain(t, group)
	}
	read("six_processes", partitions)
	read("one_process", 1)
}

func judgeOneProcess(e *check.Evidence, v *check.Verdict) {
	elapsed := func(name string) time.Duration {
		e := e.Case(name)
		delivered := check.Delivery(e.Between(e.Marked("ready"), check.Forever))
		v.Given("records acknowledged: "+name, check.Sends(e).Acked, records)
		v.Expect(name+"_consumers_working", len(delivered.Workers()), partitions)
		v.Expect(name+"_lost", len(delivered.Lost()), 0)
		return delivered.Elapsed()
	}
	six, one := elapsed("six_processes"), elapsed("one_process")
	v.Duration("six_processes_elapsed", six)
	// If six processes cannot go that fast either, the machine is too slow to tell.
	const thrice = records * work / 3
	if one > thrice {
		v.GivenThat("six processes", six*5/4 < thrice, fmt.Sprint("well within ", thrice), six)
	}
	v.ExpectBetween("one_process_elapsed", one, 0, min(six*3/2, thrice))
}
