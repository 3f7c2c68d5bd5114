package replication

import (
	"slices"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var crashRecovery = &lab.Experiment{
	Name:  "replication/crash-recovery",
	Claim: "After kill -9 of every broker, even the only one, the acknowledged records, the committed offsets and the producer's state are all there again.",
	Method: "An idempotent producer sends 100 records, and a group reads and commits them. The next record is written, but its response is dropped and its retry held back. " +
		"Every broker gets SIGKILL, and is started again. The retry then arrives, and must not be written twice. Under TLS no response can be dropped, " +
		"and the producer's state is not tested. The page cache survives SIGKILL, so this is no power cut.",
	Compat: true,
	Takes:  20 * time.Second,
	Needs:  lab.Needs{Groups: true, Idempotence: true, Faults: []lab.Fault{lab.Kill}},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 50_000},
	Run:    runCrashRecovery,
	Judge:  judgeCrashRecovery,
	Labels: map[string]string{"acked_after": "records acknowledged after the restart", "retry_acked": "retries acknowledged"},
}

func runCrashRecovery(t *lab.T) {
	t.Step("write and commit 100 records")
	payments := topic.Create(t, topic.Spec{Partitions: 1})
	group := worker.NewGroup(t, payments, worker.Spec{Commit: worker.After(atRisk)})
	load.Send(t.Case("before"), payments, hundred)
	group.Start("consumer")
	t.Reach("the group has committed them", group.CaughtUp)
	group.Stop()
	group.RecordCommitted("before")

	awaitRetry := func() {}
	if network.CanLink(t) {
		awaitRetry = leaveOneUnanswered(t.Case("retry"), payments)
	} else {
		t.Mark("no proxy")
	}

	t.Step("kill -9 every broker, and start them again")
	// The leader goes last, or its successor could take the retry before it is killed too.
	leader := topic.Leaders(t, payments)[0]
	brokers := append(slices.DeleteFunc(broker.IDs(t), func(id int32) bool { return id == leader }), leader)
	for _, id := range brokers {
		fault.Kill(t, fault.Broker(id))
	}
	t.Mark("all down")
	for _, id := range brokers {
		fault.Start(t, fault.Broker(id))
	}
	t.Within("the cluster is whole again", fault.Healed)
	t.Within("the topic is served again", payments.Settled)
	t.Mark("recovered")

	t.Step("send again, and read back")
	awaitRetry()
	group.RecordCommitted("after")
	load.Send(t.Case("after"), payments, hundred)
	topic.Read(t, payments, "final")
}

// leaveOneUnanswered has the broker write a record whose producer does not know that. The producer is then cut off until
// the cluster has recovered: a broker that has just started may not know the topic yet, and a library may give up on that.
func leaveOneUnanswered(t *lab.T, to *topic.Topic) (awaitRetry func()) {
	t.Step("drop one more record's response, and hold its retry")
	link := network.NewLink(t)
	producer := load.NewProducer(link.Through(t), to, client.Producer{DeliveryTimeout: 5 * time.Minute})
	first, retry := network.Catch(t, link, network.Produce, 1), network.Catch(t, link, network.Produce, 2)
	sending := producer.Offer(t, onePayment)
	first.DropResponse()
	t.Reach("the producer tries again", retry.Caught)
	cut := network.Cut(t, link.Traffic())
	return func() {
		if sending.Ended(1)(t.Context()) == nil {
			t.Skip("the library gave up on its record while it was cut off, and so has no retry to test")
		}
		cut.Heal()
		sending.Stop()
	}
}

func judgeCrashRecovery(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "kill")
	crashed, before := e.Marked("all down"), check.Offsets(e, "before")
	v.Given("records acknowledged before the crash", check.Sends(e.Case("before")).Acked, atRisk)
	v.GivenAtLeast("records processed before the crash", e.Count(history.Process), atRisk)
	v.Given("offsets committed before the crash", before, []int{atRisk})

	log := expectIntact(e, v)
	v.Expect("misplaced", len(log.Misplaced()), 0)
	v.Expect("offsets_after", check.Offsets(e, "after"), before)
	v.Expect("acked_after", check.Sends(e.Case("after")).Acked, atRisk)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
	v.Duration("recovery", e.Marked("recovered")-crashed)
	v.Found(check.Lost, len(log.Lost()), check.BlameBroker, "After kill -9 of every broker, the log lacks the acknowledged records %v.", log.Lost())

	if _, untested := e.First(history.Mark, "no proxy"); untested {
		v.Reason = "The producer's state was not tested: that takes a proxy, which cannot see into TLS."
		return
	}
	retry := e.Case("retry")
	v.Given("the code in the dropped response", retry.Require(history.Fault, "drop-response").Code, 0)
	open := check.Sends(retry.Between(crashed, check.Forever))
	v.Given("sends that were open during the crash", open.Total(), 1)
	v.Expect("retry_acked", open.Acked, 1)
	v.Found(check.Duplicate, len(log.Duplicated()), check.BlameUnknown, "After kill -9 of every broker, the log has an idempotent producer's records %v twice.", log.Duplicated())
}
