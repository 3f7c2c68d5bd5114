package omb

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/magiconair/properties"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/bench"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

func (f *Files) readDriver(path string) error {
	d, err := load(path, "driver", "replicationFactor: 3")
	if err != nil {
		return err
	}
	d.take("name")
	d.take("reset") // Every run has new topics.
	class, found := d.take("driverClass")
	if lower := strings.ToLower(class.Text); !strings.HasSuffix(lower, ".kafkabenchmarkdriver") && !strings.HasSuffix(lower, ".redpandabenchmarkdriver") {
		if !found {
			return fmt.Errorf("%s has no driverClass, so it is no driver file; a workload goes to --workload", path)
		}
		return fmt.Errorf("%s: bench stands in only for KafkaBenchmarkDriver and RedpandaBenchmarkDriver, and not for %s", class.Place, class.Text)
	}
	if given, found := d.take("replicationFactor"); found {
		err = f.set("replicas", given)
	}
	if strings.Contains(strings.ToLower(class.Text), ".tx.") {
		size, found := d.take("requestsPerTransaction")
		if !found {
			return fmt.Errorf("%s is a transactional driver; add how many sends each transaction has, as in `requestsPerTransaction: 1`", path)
		}
		err = errors.Join(err, f.set("transaction", size))
	}
	// The Java producer's own defaults, where they differ from bench's.
	f.Values["batch-size"] = bench.Given{Text: "16384"}

	err = errors.Join(err,
		f.eachProperty(d, "topicConfig", func(name string, given bench.Given) error { f.TopicSettings[name] = given.Text; return nil }),
		f.eachProperty(d, "commonConfig", f.commonProperty),
		f.eachProperty(d, "producerConfig", f.producerProperty),
		f.eachProperty(d, "consumerConfig", f.consumerProperty))
	f.leftOver(d)
	return err
}

func (f *Files) eachProperty(d *document, field string, take func(name string, given bench.Given) error) error {
	block, _ := d.take(field)
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(block.Text + "\n"))
	if err != nil || block.Text == nested {
		// The library's message may quote a secret.
		return fmt.Errorf("%s: write `%s: |`, and then an indented key=value on each line", block.Place, field)
	}
	values := parsed.Map()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := take(strings.ToLower(name), bench.Given{Text: strings.TrimSpace(values[name]), Place: block.Place + ": " + name}); err != nil {
			return err
		}
	}
	return nil
}

var producerSettings = map[string]string{
	"acks": "acks", "batch.size": "batch-size", "compression.type": "compression", "linger.ms": "linger", "enable.idempotence": "idempotence",
	"max.request.size": "request-size",
}

func (f *Files) commonProperty(name string, given bench.Given) error {
	switch {
	case producerSettings[name] != "":
		return f.producerProperty(name, given)
	case name == "bootstrap.servers":
		f.unhonoured(given.Place, "a file never chooses the cluster to load; name one with --bootstrap, or the lab boots its own")
	case name == "security.protocol" || strings.HasPrefix(name, "ssl.") || strings.HasPrefix(name, "sasl."):
		f.Connection[name] = given.Text
	default:
		f.unhonoured(given.Place, "the engines keep their own")
	}
	return nil
}

func (f *Files) producerProperty(name string, given bench.Given) error {
	switch name {
	case "linger.ms":
		given.Text += "ms"
	case "max.request.size":
		if size, _ := number(given); size > bench.LargestRequest {
			given.Text = fmt.Sprint(bench.LargestRequest)
			f.unhonoured(given.Place, "a request has 100 MiB at most")
		}
	case "enable.idempotence":
		word, known := map[string]string{"true": "on", "false": "off"}[strings.ToLower(given.Text)]
		if !known {
			return fmt.Errorf("%s: give true or false", given.Place)
		}
		given.Text = word
	}
	if setting := producerSettings[name]; setting != "" {
		return f.set(setting, given)
	}
	f.unhonoured(given.Place, "the engines keep their own")
	return nil
}

func (f *Files) consumerProperty(name string, given bench.Given) error {
	_, hasGroup := f.Values["group"]
	_, transactional := f.Values["transaction"]
	asDone := map[string]string{
		"auto.offset.reset": "earliest", "enable.auto.commit": "false", "isolation.level": driver.Isolation(client.Consumer{ReadCommitted: transactional}),
	}
	if name == "group.protocol" && hasGroup {
		return f.set("group", given)
	}
	if done, known := asDone[name]; !known || !strings.EqualFold(given.Text, done) {
		f.unhonoured(given.Place, fmt.Sprintf("consumers read from the start with their own fetch sizes, and commit every %v", traffic.CommitInterval))
	}
	return nil
}
