package audit

import (
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// readTexts reads files called a.EXT, b.EXT and so on.
func readTexts(t *testing.T, extension string, texts ...string) (*Files, error) {
	t.Chdir(t.TempDir())
	var paths []string
	for i, text := range texts {
		paths = append(paths, fmt.Sprintf("%c.%s", 'a'+i, extension))
		require.NoError(t, os.WriteFile(paths[i], []byte(text), 0o600))
	}
	return Read(paths)
}

// spell is "-" for a role that is not judged.
func spell(f *Files, role driver.Role) string {
	if f.lines[role] == nil {
		return "-"
	}
	settings := driver.Settings{}
	for name, l := range f.lines[role] {
		settings[name] = l.value
	}
	return cure{client: settings}.String()
}

func TestEachSettingReachesItsRole(t *testing.T) {
	for _, c := range []struct {
		name, extension    string
		texts              []string
		producer, consumer string
	}{
		{"no file", "", nil, "", ""},
		{"a producer's", "properties", []string{"acks=1\nrequest.timeout.ms=5\nbootstrap.servers=prod:9092"}, "acks=1 request.timeout.ms=5", "-"},
		{"a consumer's", "properties", []string{"\ufeffgroup.id = g\r\n\r\nauto.offset.reset: latest \r\n"}, "-", "auto.offset.reset=latest"},
		{"only a connection", "properties", []string{"bootstrap.servers=prod:9092"}, "", ""},
		{"one each", "properties", []string{"acks=1\nclient.id=p", "isolation.level=read_committed\nclient.id=c"}, "acks=1 client.id=p", "client.id=c isolation.level=read_committed"},
		{"a flag in capitals", "properties", []string{"enable.idempotence=FALSE"}, "enable.idempotence=false", "-"},
		{"a shared one first", "properties", []string{"client.id=s", "acks=1"}, "acks=1 client.id=s", "-"},
		{"a later one wins", "properties", []string{"acks=1\nretries=3", "acks=all"}, "acks=all retries=3", "-"},
		{"Connect's", "properties", []string{"producer.acks=1\nconsumer.max.poll.records=7\nrest.port=8083"}, "acks=1", "max.poll.records=7"},
		{"Spring's", "properties", []string{`server.port=80
spring.kafka.producer.acks=${ACKS:1}
spring.kafka.producer.batchSize=16KB
spring.kafka.producer.properties[linger.ms]=7
spring.kafka.properties.linger.ms=9
spring.kafka.consumer.isolation-level=READ-COMMITTED
spring.kafka.consumer.auto_commit_interval=2s
spring.kafka.listener.ack-mode=manual`}, "acks=1 batch.size=16384 linger.ms=7", "auto.commit.interval.ms=2000 isolation.level=read_committed"},
		{"Connect's, with a shared one", "properties", []string{"consumer.max.poll.records=7\nrequest.timeout.ms=5"}, "-", "max.poll.records=7 request.timeout.ms=5"},
		{"an application's own", "properties", []string{"retries=0\nspring.kafka.producer.acks=1"}, "acks=1", "-"},
		{"Spring's, merged", "properties", []string{"spring.kafka.producer.properties.acks=1", "spring.kafka.producer.acks=all"}, "acks=1", "-"},
		{"secrets", "properties", []string{"acks=1\nbearer.auth.token=x\nschema.registry.url=https://svc:hunter2@registry.invalid"}, "acks=1", "-"},
		{"Spring's YAML", "yml", []string{"spring:\n  kafka:\n    producer:\n      acks: 1\n      properties:\n        \"[enable.idempotence]\": false\n"}, "acks=1 enable.idempotence=false", "-"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, err := readTexts(t, c.extension, c.texts...)
			require.NoError(t, err)
			assert.Equal(t, c.producer, spell(f, driver.Producing))
			assert.Equal(t, c.consumer, spell(f, driver.Consuming))
		})
	}
}

func TestAFileThatWouldMisleadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":               "has no setting of a Kafka client",
		"server.port=80": "has no setting of a Kafka client",
		"ACKS=1":         "write acks",
		"spring.kafka.consumer.auto-commit-interval=soon":                                                            "not a time or a size",
		"spring.cloud.stream.kafka.binder.required-acks=1":                                                           "does not know which client gets that",
		"kafka.bootstrap.servers=prod:9092\nmp.messaging.outgoing.orders.acks=0":                                     "does not know which client gets that",
		"spring.kafka.producer.acks=0\n#---\nspring.profiles=prod":                                                   "profile",
		"acks=1\n%prod.kafka.acks=all":                                                                               "profile",
		"spring.kafka.producer.acks=1\n#---\nspring.config.activate.on-profile=prod\nspring.kafka.producer.acks=all": "profile",
	} {
		_, err := readTexts(t, "properties", text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestTheDialectChoosesTheLibrary(t *testing.T) {
	for text, want := range map[string]bool{"acks=1": false, "request.required.acks=1": true, "queue.buffering.max.ms=5\nkey.serializer=a.B": false} {
		f, err := readTexts(t, "properties", text)
		require.NoError(t, err)
		assert.Equal(t, want, f.Librdkafka, text)
	}
}

func TestACureIsSpelledAsTheFileIs(t *testing.T) {
	for text, want := range map[string]string{
		"acks=1":                       "in a.properties, change acks=1 to acks=all; add enable.idempotence=true",
		"producer.acks=1":              "in a.properties, change producer.acks=1 to producer.acks=all; add producer.enable.idempotence=true",
		"spring.kafka.producer.acks=1": "in a.properties, change spring.kafka.producer.acks=1 to spring.kafka.producer.acks=all; add spring.kafka.producer.properties.enable.idempotence=true",
	} {
		f, err := readTexts(t, "properties", text)
		require.NoError(t, err)
		a, err := New(f, nil, time.Second)
		require.NoError(t, err)
		c, err := a.check(franz.Library{}, driver.Producing)
		require.NoError(t, err)
		assert.Equal(t, want, c.plan(lostResponse, 1).Then(runfolder.Result{Verdict: check.Verdict{Outcome: check.Fail}}).Experiment.Cure[0].What)
	}
}

func TestTheSlowHandlersBacklogOutlastsTheIntervalOnlyIfAPollCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		interval, perPoll := rapid.IntRange(1000, 600_000).Draw(t, "interval"), rapid.OneOf(rapid.IntRange(1, 10_000), rapid.Just(math.MaxInt32)).Draw(t, "records")
		tr := trial{
			effective: driver.Settings{"max.poll.interval.ms": fmt.Sprint(interval), "max.poll.records": fmt.Sprint(perPoll)},
			work:      time.Duration(rapid.IntRange(1, 30_000).Draw(t, "work")) * time.Millisecond,
		}
		outlasts := func(records int) bool {
			return int64(records)*tr.work.Milliseconds() > int64(interval)
		}
		require.Equal(t, outlasts(perPoll), outlasts(min(perPoll, slowBacklog(tr))))
	})
}
