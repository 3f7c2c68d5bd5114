package replication

import (
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

// outage is the death of both followers. quorum-loss and split-controllers differ
// in where the controllers run, so each is the other's control.
type outage struct {
	payments  *topic.Topic
	partition *topic.Watcher
	producer  *load.Producer
	followers []int32
}

func prepareOutage(t *lab.T) *outage {
	t.Step("send with every node alive")
	o := &outage{payments: replicated(t, 2)}
	o.partition = topic.Watch(t, o.payments)
	o.producer = load.NewProducer(t, o.payments, client.Producer{DeliveryTimeout: deliveryTimeout, NoRetries: true})
	o.producer.Send(t.Case("control"), onePayment)
	return o
}

func (o *outage) killFollowers(t *lab.T) {
	t.Reach("both followers are in sync", o.partition.ISR(replicas))
	o.followers = o.partition.Followers()
	for _, id := range o.followers {
		fault.Kill(t, fault.Broker(id))
	}
}

func (o *outage) send(t *lab.T) { o.producer.Send(t.Case("outage"), onePayment) }

func (o *outage) startFollowers(t *lab.T) {
	t.Step("start both again")
	for _, id := range o.followers {
		fault.Start(t, fault.Broker(id))
	}
}

func (o *outage) sendAgainAndRead(t *lab.T) {
	load.Send(t.Case("recovered"), o.payments, onePayment)
	topic.Read(t, o.payments, "final")
}

func givenOutage(e *check.Evidence, v *check.Verdict) {
	v.Given("sends acknowledged with every node alive", check.Sends(e.Case("control")).Acked, 1)
	givenFullISR(e, v, "kill")
	v.Given("followers killed", countFaults(e, lab.Kill), 2)
}
