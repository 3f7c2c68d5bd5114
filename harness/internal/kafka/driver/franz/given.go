package franz

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

// defaults are franz-go's own, by Java's names. It has no file of settings, so it takes only these.
var defaults = map[driver.Role]driver.Settings{
	driver.Producing: {"acks": "all", "enable.idempotence": "true", "linger.ms": "10", "max.in.flight.requests.per.connection": "1", "transactional.id": ""},
	driver.Consuming: {
		"enable.auto.commit": "true", "auto.commit.interval.ms": "5000", "auto.offset.reset": "earliest", "isolation.level": "read_uncommitted",
		"max.poll.interval.ms": "60000", "max.poll.records": fmt.Sprint(math.MaxInt32),
	},
}

var allowedValues = map[string]*regexp.Regexp{
	"acks": regexp.MustCompile(`^(0|1|all)$`), "auto.offset.reset": regexp.MustCompile(`^(earliest|latest)$`),
	"isolation.level": regexp.MustCompile(`^read_(un)?committed$`), "transactional.id": regexp.MustCompile(``),
	"enable.idempotence": trueOrFalse, "enable.auto.commit": trueOrFalse,
}

var trueOrFalse, number = regexp.MustCompile(`^(true|false)$`), regexp.MustCompile(`^\d{1,10}$`)

// Resolve takes the few settings that have an option of the same meaning.
func (Library) Resolve(role driver.Role, given driver.Settings) (driver.Resolved, error) {
	resolved := driver.Resolved{Effective: defaults[role].With(nil), Ignored: map[string]string{}}
	for name, value := range given {
		if name == "acks" && value == "-1" {
			value = "all"
		}
		if _, has := defaults[role][name]; !has {
			resolved.Ignored[name] = "the lab knows no option of franz-go's for it"
			continue
		}
		resolved.Effective[name] = value
		if !cmp.Or(allowedValues[name], number).MatchString(value) {
			return resolved, fmt.Errorf("franz-go has no option for %s=%s", name, value)
		}
	}
	if role == driver.Producing && resolved.Effective["acks"] != "all" {
		resolved.Effective["enable.idempotence"] = "false" // franz-go refuses to start otherwise.
	}
	return resolved, nil
}

// givenProducer has only the options that differ from franz-go's defaults.
func givenProducer(given driver.Settings, transactionalID string) (client.Producer, []kgo.Opt, error) {
	resolved, err := Library{}.Resolve(driver.Producing, given)
	s := resolved.Effective
	settings := client.Producer{
		Acks: client.Acks(s["acks"]), Partitioner: client.LibraryDefault, Compression: client.Snappy, TransactionalID: transactionalID,
		NoIdempotence: s["enable.idempotence"] == "false", OneInFlight: s.Number("max.in.flight.requests.per.connection") == 1,
	}
	options := []kgo.Opt{kgo.RequiredAcks(requiredAcks[settings.Acks])}
	if given["linger.ms"] != "" {
		options = append(options, kgo.ProducerLinger(s.Millis("linger.ms")))
	}
	if settings.NoIdempotence {
		options = append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(s.Number("max.in.flight.requests.per.connection")))
	}
	if transactionalID != "" {
		options = append(options, kgo.TransactionalID(transactionalID))
	}
	return settings, options, err
}

// givenGroup is the same for a member. It also returns the membership as it then is.
func givenGroup(given driver.Settings, m driver.Membership) (driver.Membership, []kgo.Opt, error) {
	resolved, err := Library{}.Resolve(driver.Consuming, given)
	s := resolved.Effective
	m.Assignor, m.PollRecords = client.CooperativeSticky, s.Number("max.poll.records")
	m.FromLatest, m.ReadCommitted = s["auto.offset.reset"] == "latest", s["isolation.level"] == "read_committed"
	options := []kgo.Opt{kgo.RebalanceTimeout(s.Millis("max.poll.interval.ms"))}
	if m.FromLatest {
		options = append(options, kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	}
	if m.ReadCommitted {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	if !m.LibraryCommits {
		return m, append(options, kgo.DisableAutoCommit()), err
	}
	return m, append(options, kgo.AutoCommitInterval(s.Millis("auto.commit.interval.ms"))), err
}
