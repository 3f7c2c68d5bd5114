package replication

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var rollingRestart = &lab.Experiment{
	Name:  "replication/rolling-restart",
	Claim: "With three replicas, restarting each broker in turn loses nothing, and sends go on throughout. A partition with one replica stalls while its broker is down.",
	Method: "Two producers send 100 records a second with acks=all: to a partition with 3 replicas, and to one with a single replica. " +
		"Each broker gets SIGTERM and is started again. The next waits until every replica is in sync.",
	Cure:     []lab.Remedy{{What: "Give topics 3 replicas and min.insync.replicas=2, and wait for every replica to be in sync between restarts."}},
	Takes:    25 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Idempotence: true, Faults: []lab.Fault{lab.Stop}},
	Writes:   lab.Writes{Topics: 2, Partitions: 2, Bytes: 3_000_000},
	Run:      runRollingRestart,
	Judge:    judgeRollingRestart,
	Revision: 1,
	Labels:   map[string]string{"acked_while_down": "records acknowledged while a broker was down"},
}

func runRollingRestart(t *lab.T) {
	t.Step("send 100 records a second")
	safe, lone := t.Case("replicated"), t.Case("single")
	payments := replicated(safe, 2)
	partition := topic.Watch(safe, payments)
	brokers := append(partition.Followers(), partition.Leader())
	single := topic.Create(lone, topic.Spec{Partitions: 1, Replicas: 1, Wishes: map[string]string{"min.insync.replicas": "1"}})
	topic.Place(lone, single, brokers[0])
	stream := load.NewProducer(safe, payments, client.Producer{Linger: linger}).Start(safe, steadily("send"))
	control := load.NewProducer(lone, single, client.Producer{Linger: linger, DeliveryTimeout: 5 * time.Minute}).Start(lone, steadily(""))
	t.Reach("the control is running", control.Ended(10))

	for i, id := range brokers {
		t.Step("restart broker %d", id)
		t := t.Case(restart(i))
		fault.Stop(t, fault.Broker(id))
		t.Reach("the ISR is 2", partition.ISR(2))
		t.Within("sends go on", stream.MoreEnded(20))
		fault.Start(t, fault.Broker(id))
		t.Within("the cluster is whole again", fault.Healed)
		t.Within("every replica is in sync", partition.ISR(3))
		t.Mark("restarted")
	}

	t.Step("read back")
	stream.Stop()
	control.Stop()
	topic.Read(safe, payments, "final")
}

func restart(i int) string { return fmt.Sprint("restart_", i+1) }

func judgeRollingRestart(e *check.Evidence, v *check.Verdict) {
	safe := e.Case("replicated")
	givenFullISR(e, v, "stop")
	v.Expect("errors", check.Sends(safe).Failed(), 0)
	expectIntact(safe, v)
	v.ExpectAnomalies(check.Anomalies(safe), nil, nil)

	for i := range replicas {
		stop := e.Case(restart(i)).Require(history.Fault, "stop")
		start := e.Case(restart(i)).Require(history.Fault, "start")
		v.ExpectAtLeast(restart(i)+"_acked_while_down", check.Sends(safe.Between(stop.T, start.Start)).Acked, 1)
		v.Duration(restart(i)+"_slowest_send", check.Sends(safe.Between(stop.Start, e.Case(restart(i)).Marked("restarted"))).Slowest)
		if i == 0 { // That broker has the single replica.
			due := e.Case("single").Where(func(send history.Event) bool { return stop.T < send.Start && send.Start < start.Start })
			due.Require(history.Send, "")
			v.Expect("single_acked_while_down", check.Sends(due.Between(0, start.Start-1)).Acked, 0)
		}
	}
	v.Duration("outage", check.LongestOutage(safe))
	v.Duration("single_outage", check.LongestOutage(e.Case("single")))
}
