package group

import (
	"errors"
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var poisonPill = &lab.Experiment{
	Name:  "group/poison-pill",
	Claim: "One record that always fails stops its partition for good, and the lag there grows. A few tries and a dead-letter topic let everything else through.",
	Method: "Two groups of 3 consumers read 600 records from 6 partitions, sent in two halves. Their handlers fail on record 100. One tries it again and again; " +
		"the other sends it to a dead-letter topic at its last try, and commits.",
	Cure: []lab.Remedy{{
		What:       "After a few tries, send the record to a dead-letter topic, wait for the acknowledgement, and commit past it.",
		Java:       "send(...).get(), then commitSync(); after a RecordDeserializationException, also seek() past its offset",
		Librdkafka: "produce, await the delivery report, then commit", FranzGo: "ProduceSync, then CommitRecords",
	}},
	Params: []lab.Param{partitionsParam(2, partitions), {Name: "tries", Meaning: "the tries before a dead letter", Default: 3, Min: 1, Max: 20}},
	Takes:  7 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 2, Partitions: 7, Bytes: 5000},
	Run:    runPoisonPill,
	Judge:  judgePoisonPill,
	Labels: map[string]string{"lag": "lag behind the bad record", "tries": "tries of the bad record", "dead_letters": "records in the dead-letter topic"},
	Handlers: map[string]lab.Handler{"insist": handleOrder, "give up": func(call *lab.Call) error {
		err := handleOrder(call)
		if err != nil && call.Args["tries"] == fmt.Sprint(call.Try) {
			return call.Send(call.Key, call.Value)
		}
		return err
	}},
}

const poison = 100

func handleOrder(call *lab.Call) error {
	if call.ID == poison {
		return errors.New("this order cannot be parsed")
	}
	return nil
}

func runPoisonPill(t *lab.T) {
	t.Step("start both groups")
	queue, deadLetters := topic.Create(t, topic.Spec{Partitions: t.Param("partitions")}), topic.Create(t, topic.Spec{Partitions: 1})
	stuck := worker.NewGroup(t, queue, worker.Spec{Name: "stuck", Handler: "insist", Work: work, Commit: worker.After(1)})
	cured := worker.NewGroup(t, queue, worker.Spec{
		Name: "cured", Handler: "give up", Work: work, Commit: worker.After(100),
		Output: deadLetters, Options: []worker.Option{worker.Arg("tries", t.Param("tries"))},
	})
	stuck.StartStable("stuck", 3)
	cured.StartStable("cured", 3)

	for i, half := range []string{"first half", "second half"} {
		t.Step("send the %s", half)
		load.Send(t, queue, load.Spec{Count: records / 2, Key: func(n int) string { return fmt.Sprint("k", i*records/2+n) }})
		t.Within("the other partitions are done", stuck.BehindOn(1))
		t.Within("the record has failed more often than the cure allows", stuck.Reported((i+1)*(t.Param("tries")+1), history.Stumble))
		t.Mark(half)
	}
	stuck.Stop()
	stuck.RecordCommitted("in the end")
	drain(t, cured)
	topic.Read(t, deadLetters, "dead letters")
}

func judgePoisonPill(e *check.Evidence, v *check.Verdict) {
	stuck, cured := e.Group("stuck"), e.Group("cured")
	pill := stuck.Require(history.Stumble, "")
	// behind is the pill and what follows it in its partition.
	behind := func(e *check.Evidence) int {
		return e.Where(func(send history.Event) bool {
			return send.Topic == pill.Topic && send.Partition == pill.Partition && send.Offset >= pill.Offset
		}).Count(history.Send)
	}
	v.Given("records acknowledged", check.Sends(stuck).Acked, records)
	v.Given("the failing record", pill.ID, poison)
	v.Given("evictions", check.Ownership(e).Evictions(), 0)

	lagAtHalf, lagAtEnd := behind(stuck.Between(0, e.Marked("first half"))), behind(stuck)
	committed := stuck.Where(func(c history.Event) bool { return c.Partition == pill.Partition }).Require(history.Committed, "in the end")
	v.Expect("stuck_unprocessed", len(check.Delivery(stuck).Lost()), lagAtEnd)
	v.Expect("stuck_committed", max(committed.Offset, 0), pill.Offset)
	v.ExpectThat("stuck_lag", lagAtEnd > lagAtHalf, fmt.Sprint("more than at the half: ", lagAtHalf), lagAtEnd)
	v.Count("stuck_tries", stuck.Count(history.Stumble))
	v.Shown(check.Stuck, lagAtEnd, check.BlameApp, "A record that always fails holds up %d records of its partition, itself included.", lagAtEnd)

	input := cured.Where(func(event history.Event) bool { return event.Topic == pill.Topic })
	v.Expect("cured_unprocessed", len(check.Delivery(input).Lost()), 0)
	v.Expect("cured_tries", cured.Count(history.Stumble)+1, e.Param("tries"))
	v.Expect("dead_letters", check.Log(e, "dead letters").Numbers(), []int{poison})
}
