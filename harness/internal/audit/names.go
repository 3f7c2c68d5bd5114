package audit

import (
	"regexp"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

var (
	// prefixed matches a setting behind the prefix of Connect, Streams, Quarkus, Micronaut and their like.
	prefixed = regexp.MustCompile(`^(?:kafka\.)?(producer|consumer)(?:s\.default|\.override)?\.([a-z].*)$`)
	// inProfile matches Quarkus's way to give a profile its own settings, and Spring's.
	inProfile = regexp.MustCompile(`^%[\w,-]+\.(kafka|mp\.messaging)\.|^spring\.(config\.activate\.|profiles$)`)
	// withDefault matches a variable as Spring and Quarkus write one.
	withDefault = regexp.MustCompile(`^\$\{[\w.-]+:([^:{}]*)\}$`)

	// decisive matches a name that ends in a setting on which a verdict turns, however a framework spells it.
	decisive = regexp.MustCompile(`(?i)[.\[-](required)?(acks|enable.?idempotence|enable.?auto.?commit|auto.?offset.?reset|isolation.?level|max.?poll.?records)\]?$`)
	numeric  = regexp.MustCompile(`^(acks|retries|max\.poll\.records|max\.in\.flight.*|.*\.ms)$`)

	producerName = regexp.MustCompile(`^(topic\.)?(acks|retries|request\.required\.acks|enable\.(idempotence|gapless\..*)|max\.in\.flight.*|linger\.ms|batch\..*|compression\..*|` +
		`delivery\..*|transaction(al)?\..*|(key|value)\.serializer|partitioner.*|sticky\..*|buffer\.memory|max\.block\.ms|max\.request\.size|queue\.buffering\..*|` +
		`message\.(timeout\.ms|send\.max\.retries))$`)
	consumerName = regexp.MustCompile(`^(topic\.)?(group\..*|auto\.(offset|commit)\..*|enable\.(auto\..*|partition\.eof)|max\.poll\..*|isolation\.level|session\.timeout\.ms|` +
		`heartbeat\.interval\.ms|fetch\..*|max\.partition\.fetch\.bytes|(key|value)\.deserializer|partition\.assignment\.strategy|queued\..*|check\.crcs)$`)
	sharedName = regexp.MustCompile(`^(client\.id|request\.timeout\.ms|(retry|reconnect)\.backoff.*|metadata\..*|socket\..*)$`)
	connection = regexp.MustCompile(`^(bootstrap\.servers|metadata\.broker\.list|(security|sasl|ssl|https|enable\.ssl|enable\.sasl)\..*)$`)

	librdkafkaOnly = regexp.MustCompile(`^(metadata\.broker\.list|sasl\.(mechanisms|username)|ssl\.ca\..*|request\.required\.acks|message\..*|queue(d|\.buffering)\..*|topic\..*|` +
		`compression\.codec|batch\.num\.messages|partitioner|max\.in\.flight|enable\.(auto\.offset\.store|partition\.eof|gapless\..*)|fetch\.(wait\.max\.ms|message\..*)|socket\.(timeout\.ms|keepalive\..*|nagle\..*))$`)
	javaOnly = regexp.MustCompile(`^(.*serializer|.*\.class(es)?|max\.poll\.records|max\.block\.ms|buffer\.memory|max\.request\.size|fetch\.max\.wait\.ms|sasl\.jaas\.config|ssl\.truststore\..*)$`)
)

// librdkafkaAliases are its other names for the settings that the audit reads or changes.
var librdkafkaAliases = map[string]string{
	"request.required.acks": "acks", "message.send.max.retries": "retries", "max.in.flight": inFlight, "message.timeout.ms": "delivery.timeout.ms", "queue.buffering.max.ms": "linger.ms",
	"topic.acks": "acks", "topic.request.required.acks": "acks", "topic.auto.offset.reset": "auto.offset.reset",
}

const inFlight = "max.in.flight.requests.per.connection"

// roleOf is empty for a setting that either kind of client may have.
func roleOf(name string) driver.Role {
	switch {
	case producerName.MatchString(name):
		return driver.Producing
	case consumerName.MatchString(name):
		return driver.Consuming
	}
	return ""
}

// whyWithheld says why a setting reaches no client, or is empty.
func whyWithheld(name string) string {
	switch {
	case connection.MatchString(name):
		return "the audit never connects to the cluster in your file; --config or --bootstrap names one"
	case name == "group.id":
		return "the audit has groups of its own"
	case isSpring(name):
		return "it is for Spring, and not for Kafka's client"
	case secret.IsVariable(name):
		return "it may hold a secret"
	}
	return ""
}
