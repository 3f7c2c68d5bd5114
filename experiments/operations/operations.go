// Package operations holds the experiments on what happens to brokers' power, disks and
// clocks, and on what operators do to a cluster: moving partitions, changing brokers and upgrading.
package operations

import (
	"fmt"
	"maps"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

// All is the folder's experiments.
var All = []*lab.Experiment{powerCut, flushCost, lastReplica, damagedDisk, fullDisk, clockJump, reassign, replaceBroker, upgrade}

const (
	replicas   = 3
	recordSize = 200
	atRisk     = 100
	steadyPace = 10 * time.Millisecond
)

// hundred goes in ten batches, so that a cut may fall between two or inside one.
var hundred = load.Spec{Count: atRisk, Size: recordSize, Window: 10}

// placed makes a partition on some brokers, led by the first. Its minimum ISR is 2, or 1 for one replica.
func placed(t *lab.T, config map[string]string, brokers ...int32) *topic.Topic {
	all := map[string]string{"min.insync.replicas": fmt.Sprint(min(2, len(brokers)))}
	maps.Copy(all, config)
	made := topic.Create(t, topic.Spec{Partitions: 1, Replicas: len(brokers), Config: all})
	topic.Place(t, made, brokers...)
	return made
}

// steadily sends 100 keyed records a second with acks=all and idempotence, and returns once they flow.
func steadily(t *lab.T, to *topic.Topic) *load.Stream {
	producer := load.NewProducer(t, to, client.Producer{Linger: 5 * time.Millisecond, DeliveryTimeout: 5 * time.Minute})
	producer.Send(t, load.Spec{Count: 1, Size: recordSize})
	stream := producer.Start(t, load.Spec{Every: steadyPace, Size: recordSize, Key: load.Numbered("k")})
	t.Reach("the load is running", stream.Ended(10))
	return stream
}

// expectUnharmed states that every send of a case was acknowledged, and is in the final read once.
func expectUnharmed(e *check.Evidence, v *check.Verdict, name string) {
	e = e.Case(name)
	log, sends := check.Log(e, "final"), check.Sends(e)
	v.GivenAtLeast("records acknowledged: "+name, sends.Acked, 1)
	v.Expect(name+"_errors", sends.Failed(), 0)
	v.Expect(name+"_lost", len(log.Lost()), 0)
	v.Expect(name+"_duplicated", len(log.Duplicated()), 0)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}

var threeReplicas = lab.Remedy{What: "Give topics 3 replicas and min.insync.replicas=2, and produce with acks=all."}
