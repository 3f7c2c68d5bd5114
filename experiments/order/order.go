// Package order holds the experiments on where records land, and in what order.
package order

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"

	"kafkalab/harness/lab"
)

// All is the folder's experiments.
var All = []*lab.Experiment{
	perKey, repartition, partitioners, mixedClients, repartitionReorders, newPartitionSkipped, retryReorders, keyless, hotKey, noShrink,
}

// The remedies that two experiments share.
var (
	onePartitioner = lab.Remedy{
		What: "Give every producer of a topic the same partitioner.",
		Java: "its default, murmur2", Librdkafka: "partitioner=murmur2_random", FranzGo: "its default, murmur2",
	}
	drainBeforeGrowing = lab.Remedy{What: "Stop the producers and let every group reach zero lag before adding partitions, or move to a new topic."}
)

// work is what one record takes, where consumers are involved.
const work = 10 * time.Millisecond

func recordsByPartition(e *check.Evidence) map[int32]int {
	records := map[int32]int{}
	for send := range e.Events(history.Send) {
		records[send.Partition]++
	}
	return records
}
