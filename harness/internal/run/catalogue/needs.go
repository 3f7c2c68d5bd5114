package catalogue

import (
	"fmt"

	"kafkalab/harness/internal/faults"
	"kafkalab/harness/lab"
)

// Needs puts what an experiment asks of a target into words.
func Needs(needs lab.Needs) []string {
	words := []string{"a broker"}
	if needs.Replicas > 1 {
		words = []string{fmt.Sprintf("%d brokers that replicate", needs.Replicas)}
	}
	if needs.Topology != "" {
		words = append(words, fmt.Sprintf("%s controllers", needs.Topology))
	}
	if needs.Groups {
		words = append(words, "consumer groups")
	}
	if needs.Idempotence {
		words = append(words, "idempotent producers")
	}
	if needs.Transactions {
		words = append(words, "transactions")
	}
	if needs.Link {
		words = append(words, "a listener without TLS")
	}
	if needs.OwnCluster {
		words = append(words, "a way to boot a cluster with other settings")
	}
	if needs.Growth {
		words = append(words, "a way to add partitions")
	}
	for _, api := range needs.APIs {
		words = append(words, "the request "+api)
	}
	for _, fault := range needs.Faults {
		words = append(words, "a way to "+faults.Named(fault).Does)
	}
	if needs.BothClients {
		words = append(words, "both client libraries")
	}
	if needs.NoClient {
		words = append(words, "no client library")
	}
	return words
}
