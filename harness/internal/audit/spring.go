package audit

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/kafka/driver"
)

func isSpring(name string) bool { return strings.HasPrefix(strings.ToLower(name), "spring.kafka.") }

var (
	springMap = regexp.MustCompile(`^(?i:spring\.kafka\.(?:(producer|consumer)\.)?properties)[.\[]+([^\]]+)\]?$`)
	springOwn = regexp.MustCompile(`^(?i:spring\.kafka\.(?:(producer|consumer)\.)?)(.+)$`)
)

// springNames has Kafka's name for each of Spring Boot's own, from its KafkaProperties.
var springNames = map[string]string{
	"bootstrap-servers": "bootstrap.servers", "client-id": "client.id",
	"acks": "acks", "retries": "retries", "batch-size": "batch.size", "buffer-memory": "buffer.memory", "compression-type": "compression.type",
	"transaction-id-prefix": "transactional.id", "key-serializer": "key.serializer", "value-serializer": "value.serializer",
	"group-id": "group.id", "enable-auto-commit": "enable.auto.commit", "auto-commit-interval": "auto.commit.interval.ms", "auto-offset-reset": "auto.offset.reset",
	"isolation-level": "isolation.level", "max-poll-records": "max.poll.records", "max-poll-interval": "max.poll.interval.ms",
	"heartbeat-interval": "heartbeat.interval.ms", "fetch-max-wait": "fetch.max.wait.ms", "fetch-min-size": "fetch.min.bytes",
	"key-deserializer": "key.deserializer", "value-deserializer": "value.deserializer",
}

// relaxed is the same for max-poll-records, maxPollRecords and max_poll_records, as Spring binds them alike.
var relaxed = strings.NewReplacer("-", "", "_", "")

// fromSpring leaves the name alone if it is no client's setting.
func (f *Files) fromSpring(l line) (line, error) {
	if parts := springMap.FindStringSubmatch(l.written); parts != nil {
		l.role, l.name = driver.Role(strings.ToLower(parts[1])), parts[2]
		return l, nil
	}
	parts := springOwn.FindStringSubmatch(l.written)
	if parts == nil {
		return l, nil
	}
	l.role = driver.Role(strings.ToLower(parts[1]))
	own := strings.ToLower(parts[2])
	if connection.MatchString(own) {
		l.name = own
	}
	for springs, kafkas := range springNames {
		if relaxed.Replace(own) == relaxed.Replace(springs) && (roleOf(kafkas) == l.role || roleOf(kafkas) == "") {
			l.name = kafkas
		}
	}
	if whyWithheld(l.name) == "" {
		f.takeDefault(&l)
	}
	var ok bool
	if l.value, ok = springValue(l.name, l.value); !ok {
		return l, fmt.Errorf("%s in %s is not a time or a size as Spring reads one; write such as 5s, 500ms or 16KB", l.written, l.file)
	}
	return l, nil
}

var springSize = regexp.MustCompile(`^(\d+)([KMG]?)B?$`)

// springValue spells Spring's durations, sizes and enums as Kafka does.
func springValue(name, value string) (_ string, ok bool) {
	switch {
	case isSpring(name):
		return value, true
	case name == "isolation.level":
		return strings.ReplaceAll(strings.ToLower(value), "-", "_"), true
	case strings.HasSuffix(name, ".ms") && strings.Trim(value, "0123456789") != "":
		d, err := time.ParseDuration(strings.TrimPrefix(strings.ToLower(value), "pt"))
		return fmt.Sprint(d.Milliseconds()), err == nil
	case name == "batch.size" || name == "buffer.memory" || name == "fetch.min.bytes":
		parts := springSize.FindStringSubmatch(strings.ToUpper(value))
		if parts == nil {
			return "", false
		}
		size, ok := input.Size(parts[1] + map[string]string{"K": "KiB", "M": "MiB", "G": "GiB"}[parts[2]]) // Spring's KB is 1,024 bytes.
		return fmt.Sprint(size), ok
	}
	return value, true
}

// springSpelling is how a Spring file sets one of Kafka's settings.
func springSpelling(role driver.Role, name string) string {
	for springs, kafkas := range springNames {
		if kafkas == name && springs != "max-poll-interval" { // Older versions of Spring Boot lack that one.
			return fmt.Sprintf("spring.kafka.%s.%s", role, springs)
		}
	}
	return fmt.Sprintf("spring.kafka.%s.properties.%s", role, name)
}
