//go:build cgo

package confluent

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/internal/kafka/driver"
)

// defaults are from librdkafka's CONFIGURATION.md. The Go binding cannot read a setting back.
var defaults = map[driver.Role]driver.Settings{
	driver.Producing: {
		"acks": "all", "enable.idempotence": "false", "linger.ms": "5", "max.in.flight.requests.per.connection": "1000000", "retries": "2147483647",
		"delivery.timeout.ms": "300000",
	},
	driver.Consuming: {
		"enable.auto.commit": "true", "enable.auto.offset.store": "true", "auto.commit.interval.ms": "5000", "auto.offset.reset": "latest",
		"isolation.level": "read_committed", "max.poll.interval.ms": "300000", "session.timeout.ms": "45000", "max.poll.records": "1",
	},
}

// sameValues are librdkafka's other spellings of a value.
var sameValues = map[string]driver.Settings{
	"acks":               {"-1": "all"},
	"auto.offset.reset":  {"smallest": "earliest", "beginning": "earliest", "largest": "latest", "end": "latest", "error": "none"},
	"enable.idempotence": booleans, "enable.auto.commit": booleans, "enable.auto.offset.store": booleans,
}

var (
	booleans = driver.Settings{"t": "true", "1": "true", "f": "false", "0": "false"}
	// notPassedOn would load code, write to the terminal, or keep receipts from the lab.
	notPassedOn = regexp.MustCompile(`^(go\.|dotnet\.|log[._]|plugin\.library\.paths$|debug$|delivery\.report\.only\.error$)|_cb$`)
	unknownName = regexp.MustCompile(`No such configuration property: "([^"]+)"`)
)

// Resolve has librdkafka check the settings, on a client that has no broker to connect to.
func (Library) Resolve(role driver.Role, given driver.Settings) (driver.Resolved, error) {
	resolved, config := driver.Resolved{Effective: defaults[role].With(nil), Ignored: map[string]string{}}, kafka.ConfigMap{}
	for name, value := range given {
		if notPassedOn.MatchString(name) {
			resolved.Ignored[name] = "it is for the program around the library"
		} else {
			config[name] = value
		}
	}
	for err := try(role, config); err != nil; err = try(role, config) {
		unknown := unknownName.FindStringSubmatch(err.Error())
		if unknown == nil || config[unknown[1]] == nil {
			return resolved, err
		}
		resolved.Ignored[unknown[1]] = "librdkafka has no such setting, and would refuse to start with it"
		delete(config, unknown[1])
	}
	for name := range config {
		value := strings.ToLower(given[name])
		resolved.Effective[name] = cmp.Or(sameValues[name][value], value)
	}
	if given["transactional.id"] != "" {
		resolved.Effective["enable.idempotence"] = "true"
	}
	return resolved, nil
}

func try(role driver.Role, own kafka.ConfigMap) error {
	config := maps.Clone(quiet)
	maps.Copy(config, own)
	if role == driver.Consuming {
		config["group.id"] = "unused"
		c, err := kafka.NewConsumer(&config)
		if err == nil {
			err = c.Close()
		}
		return err
	}
	maps.Copy(config, smallChannels)
	p, err := kafka.NewProducer(&config)
	if err == nil {
		p.Close()
	}
	return err
}

// withGiven keeps only the names and the binding's settings of the lab's own, and adds the user's.
func withGiven(own kafka.ConfigMap, given driver.Settings) kafka.ConfigMap {
	config := kafka.ConfigMap{}
	for name, value := range given {
		config[name] = value
	}
	for name, value := range own {
		if strings.HasPrefix(name, "go.") || name == "group.id" || name == "group.instance.id" || name == "transactional.id" {
			config[name] = value
		}
	}
	return config
}
