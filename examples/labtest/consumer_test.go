package orders

import (
	"testing"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/lab"
	"kafkalab/harness/labtest"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

func TestMain(m *testing.M) { labtest.Main(m) }

func TestNoOrderIsLostWhenTheLeaderDies(t *testing.T) {
	labtest.Run(t, &lab.Experiment{
		Needs: lab.Needs{Groups: true, Replicas: 3, Faults: []lab.Fault{lab.Kill}},
		Run: func(t *lab.T) {
			orders := topic.Create(t, topic.Spec{Partitions: 3})
			group := worker.NewOwn(t, orders)
			t.Go(func() error {
				return Consume(t.Context(), broker.Bootstrap(t), orders.Name(), group.Name(), group.Process)
			})
			load.Send(t, orders, load.Spec{Count: 500, Key: load.Numbered("customer-")})
			fault.Kill(t, fault.Broker(topic.Leaders(t, orders)[0]))
			load.Send(t, orders, load.Spec{Count: 500, Key: load.Numbered("customer-")})
			t.Within("the consumer catches up", group.CaughtUp)
		},
		Judge: func(e *check.Evidence, v *check.Verdict) {
			v.Given("acknowledged orders", check.Sends(e).Acked, 1000)
			v.Expect("lost", check.Delivery(e).Lost(), "none")
		},
	})
}
