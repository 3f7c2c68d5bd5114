// Package replication holds the experiments on what replicas cost, and what
// happens when they fail.
package replication

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

// All is the folder's experiments.
var All = []*lab.Experiment{
	acks, batching, followerStop, followerKill, minISR, quorumLoss,
	splitControllers, leaderKill, acksLoss, uncleanElection, highWatermark, slowFollower, isolatedLeader, rollingRestart, crashRecovery, eligibleLeaders,
	compression, tlsCost, partitionCount,
}

const (
	replicas   = 3
	recordSize = 200
	linger     = 5 * time.Millisecond
	// deliveryTimeout is for the sends that are meant to time out.
	deliveryTimeout = 5 * time.Second
	// timeoutSlack is how early a library may give up: when its next retry would come too late.
	timeoutSlack = 200 * time.Millisecond
)

// margin is what Kafka may take beyond a timer, on a loaded machine: a round of
// the controller quorum, its spread to the brokers, and a client's retry.
const margin = 3 * time.Second

// replicated makes one partition with three replicas.
func replicated(t *lab.T, minISR int) *topic.Topic {
	return topic.Create(t, topic.Spec{Partitions: 1, Replicas: replicas, Config: map[string]string{"min.insync.replicas": fmt.Sprint(minISR)}})
}

// replicatedForSpeed is the same for an experiment in which no replica fails,
// so that it also runs on a target with no minimum ISR.
func replicatedForSpeed(t *lab.T) *topic.Topic {
	return topic.Create(t, topic.Spec{Partitions: 1, Replicas: replicas, Wishes: map[string]string{"min.insync.replicas": "2"}})
}

var onePayment = load.Spec{Count: 1, Size: recordSize}

// steadily is 100 keyed records a second.
func steadily(histogram string) load.Spec {
	return load.Spec{Every: 10 * time.Millisecond, Size: recordSize, Key: load.Numbered("k"), Histogram: histogram}
}

// givenFullISR states that no replica had dropped out by itself before the first fault, as one may on a starved
// machine. It would be spared a fault that is meant for the followers, or its leaving would be put down to the fault.
func givenFullISR(e *check.Evidence, v *check.Verdict, fault string) {
	first := e.Require(history.Fault, fault)
	v.Given("the smallest ISR before the "+fault, check.Replication(e).Between(0, first.Start).SmallestISR(), replicas)
}

func countFaults(e *check.Evidence, fault lab.Fault) int {
	return e.Where(func(event history.Event) bool { return event.Name == string(fault) }).Count(history.Fault)
}

// expectIntact states that the final read has each acknowledged record, once.
func expectIntact(e *check.Evidence, v *check.Verdict) *check.Contents {
	log := check.Log(e, "final")
	v.Expect("lost", len(log.Lost()), 0)
	v.Expect("duplicated", len(log.Duplicated()), 0)
	return log
}
