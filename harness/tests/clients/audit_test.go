// Package clients tests audit, and clients that are driver programs.
package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kafkalab/harness/tests/usertest"
)

func TestAuditNamesTheLinesThatLoseRecordsAndRunsTheirCure(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	u.Write("producer.properties", "bootstrap.servers=prod.invalid:9092\nacks=1\nvalue.serializer=com.example.Orders\nssl.key.password=hunter2\n")
	u.Write("application.yml", `spring.kafka.consumer:
  max-poll-records: 100
  properties: {max.poll.interval.ms: 4000, session.timeout.ms: 6000, heartbeat.interval.ms: 1000}
`)
	said := u.Run(1, "audit", "producer.properties", "application.yml", "--out", "out").Stdout.String()
	for _, want := range []string{
		`BREAKS .*leader-dies\]\s+The log lacks 100 records that the producer reported as sent: 1-100.\s+Cure: in producer.properties, change acks=1 to acks=all. Run again with that, it holds`,
		`BREAKS .*too-few-replicas\]\s+The log lacks .*\s+Cure: `,
		`BREAKS .*lost-response\]\s+The log has .* twice.*\s+Cure: .*enable.idempotence=true`,
		`BREAKS .*refused-batch\]\s+The log has 1 record out of order.*\s+Cure: `,
		`BREAKS .*first-batch\]\s+The log has 1 record out of order.*\s+Cure: .*max.in.flight.requests.per.connection=1`,
		`holds .*consumer-killed\]\s+All 100 records were processed. The successor repeated 35`,
		`BREAKS .*slow-handler\]\s+At 100ms a record.*\s+Cure: in application.yml, change spring.kafka.consumer.max-poll-records=100 to spring.kafka.consumer.max-poll-records=20`,
		`BREAKS .*new-partition\]\s+Nobody processed 100 records: 1-100.\s+Cure: in application.yml, add spring.kafka.consumer.auto-offset-reset=earliest`,
		`BREAKS .*aborted-transaction\]\s+The consumer processed 10 records of an aborted transaction: 10-19.\s+Cure: `,
		`value.serializer: the lab sends and reads bytes`,
	} {
		assert.Regexp(t, want, said)
	}
	assert.Contains(t, said, u.Read("out/audit.txt"))
	assert.Contains(t, u.Run(1, "verify", "out").Stdout.String(), "Every stored verdict follows from its history.")
	u.Command("grep", "-rq", "hunter2", "out").Start().Exits(1)
}

func TestAuditPassesSafeSettingsAndJudgesOnlyTheirRole(t *testing.T) {
	u := usertest.New(t)
	u.Write("safe.properties", "acks=all\nenable.idempotence=true\n")
	said := u.Run(0, "audit", "safe.properties", "--client", "franz-go", "--backend", "kfake").Stdout.String()
	assert.Contains(t, said, "Guarantees: 3 hold, 0 break, 2 not run")
	assert.NotContains(t, said, "As a consumer")
}

func TestAuditCatchesAnAutoCommitThatRunsAhead(t *testing.T) {
	u := usertest.New(t)
	u.Write("consumer.conf", "auto.commit.interval.ms=100\ntopic.auto.offset.reset=smallest\n")
	said := u.Run(1, "audit", "consumer.conf", "--backend", "kfake").Stdout.String()
	assert.Regexp(t, `with librdkafka.*\s+BREAKS .*\s+Nobody processed 1 record: 35.\s+Cure: in consumer.conf, add enable.auto.offset.store=false`, said)
	assert.Contains(t, said, "Guarantees: 3 hold, 1 break")
}

func TestAuditRefusesWhatTheLibraryWould(t *testing.T) {
	u := usertest.New(t)
	u.Write("p.properties", "acks=1 # fast\n")
	assert.Contains(t, u.Run(2, "audit", "p.properties", "--client", "librdkafka").Stderr.String(), "See acks in p.properties: a # after a value is part of the value")
	u.Write("c.properties", "auto.commit.interval.ms=5000 # the default\n")
	assert.Contains(t, u.Run(2, "audit", "c.properties", "--client", "librdkafka").Stderr.String(), "must be a number. See auto.commit.interval.ms in c.properties: a #")
	assert.Contains(t, u.Run(2, "audit", "--topic-set", "replication.factor=1").Stderr.String(), "3 replicas")
}
