// Command kafkalab is a chaos and benchmark lab for Kafka.
package main

import (
	"slices"

	"kafkalab/experiments/compaction"
	"kafkalab/experiments/delivery"
	"kafkalab/experiments/group"
	"kafkalab/experiments/operations"
	"kafkalab/experiments/order"
	"kafkalab/experiments/protocol"
	"kafkalab/experiments/replication"
	"kafkalab/harness/cli"
)

var catalogue = slices.Concat(order.All, group.All, replication.All, delivery.All, compaction.All, operations.All, protocol.All)

func main() { cli.Main(catalogue...) }
