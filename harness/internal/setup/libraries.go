package setup

import (
	"fmt"
	"slices"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/bench/batch"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/confluent"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/traffic"
)

// Libraries are the client libraries, by name.
var Libraries = map[string]driver.Library{driver.Franz: franz.Library{}, driver.Librdkafka: confluent.Library{}}

// ClientNames lists them in the order in which they are shown.
var ClientNames = []string{driver.Franz, driver.Librdkafka}

// Engines are what bench can send with: the libraries, and the lab's own.
var Engines = map[string]traffic.Engine{batch.Name: batch.Engine{}, driver.Franz: franz.Library{}, driver.Librdkafka: confluent.Library{}}

// ChosenClients reads the values of --client.
func ChosenClients(typedNames []string) ([]string, error) {
	var clients []string
	for _, typed := range typedNames {
		client, err := input.OneOf(typed, ClientNames)
		if err != nil {
			return nil, fmt.Errorf("--client: %w", err)
		}
		if !slices.Contains(clients, client) {
			clients = append(clients, client)
		}
	}
	return clients, nil
}
