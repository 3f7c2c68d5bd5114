package program

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
)

const (
	hello  = `echo '{"protocol":1,"name":"toy","version":"1"}'; `
	opened = hello + `read -r line; echo '{"id":1}'; `
)

// script is a driver in a few words of shell.
func script(text string) Program { return Program{Title: "toy", Args: []string{"sh", "-c", text}} }

func TestABadStartNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"echo 'no module kafka' >&2; exit 3":       "crashed (exit status 3); its standard error ends: no module kafka",
		"echo Starting up; cat":                    `logs belong on standard error (see docs/reference/drivers.md): "Starting up"`,
		`echo '{"protocol":2,"name":"a"}'; cat`:    "no hello of version 1",
		`echo '{"protocol":1,"name":"../a"}'; cat`: "a name that is not",
	} {
		_, err := Greet(script(text))
		assert.ErrorContains(t, err, want)
	}
	_, err := Greet(Program{Title: "toy", Args: []string{"./no-such-program"}})
	assert.ErrorContains(t, err, "the driver toy cannot be started")
}

// sendOne returns the receipt, and what broke the attempt.
func sendOne(t *testing.T, text string, to driver.Connection, meanwhile func(driver.Producer)) (driver.Receipt, error) {
	var broke error
	to.OnBreak = func(err error) { broke = err }
	producer, err := (&Library{Program: script(text)}).NewProducer(to, client.Producer{})
	require.NoError(t, err)
	defer producer.Close()
	receipts := make(chan driver.Receipt, 2)
	producer.Send(t.Context(), driver.Record{Topic: "a"}, func(r driver.Receipt) { receipts <- r })
	meanwhile(producer)
	receipt := <-receipts
	producer.Close()
	require.Empty(t, receipts, "a send ends once")
	return receipt, broke
}

func TestACrashOrNonsenseLeavesASendUnknownAndBreaksTheAttempt(t *testing.T) {
	for answer, want := range map[string]string{
		"kill -s SEGV $$":                                 "crashed (signal: segmentation fault",
		`echo '{"id":2}'`:                                 "without a partition and an offset",
		`echo '{"id":9,"partition":0,"offset":0}'`:        "an answer to no open request",
		`echo '{"id":2,"partition":0,"offset":"seven"}'`:  "the wrong type for offset",
		`echo '{"id":2,"error":{}}'`:                      "an error without a text",
		`printf '{"id":2,"partition":0,"offset":1'; exit`: "no JSON message",
	} {
		receipt, broke := sendOne(t, opened+"read -r line; "+answer+"; cat >/dev/null", driver.Connection{}, func(driver.Producer) {})
		assert.ErrorContains(t, broke, want)
		assert.Equal(t, history.Unknown, receipt.Status(false), answer)
	}
}

func TestAKillLeavesASendUnknownAndBreaksNothing(t *testing.T) {
	receipt, broke := sendOne(t, opened+"cat >/dev/null", driver.Connection{}, func(p driver.Producer) { p.(driver.Process).Kill() })
	assert.NoError(t, broke)
	assert.Equal(t, history.Unknown, receipt.Status(false))
}

func TestWhatADriverRepeatsHasNoSecret(t *testing.T) {
	to := driver.Connection{SASL: &driver.SASL{Mechanism: driver.Plain, User: "lab", Password: `hunter"<2>`}}
	_, broke := sendOne(t, opened+`printf '%s\n' "$line" 'hunter"<2>' >&2; read -r line; exit 1`, to, func(driver.Producer) {})
	require.ErrorContains(t, broke, `"password":"[hidden]"`)
	assert.NotContains(t, broke.Error(), "hunter")
}

func TestOnlyAnIgnoredSettingThatMattersMakesASkip(t *testing.T) {
	open := func(ignored string) error {
		library := &Library{Program: script(hello + `read -r line; echo '{"id":1,"ignored":{"` + ignored + `":"none"}}'; cat >/dev/null`)}
		producer, err := library.NewProducer(driver.Connection{}, client.Producer{})
		if err == nil {
			producer.Close()
		}
		return err
	}
	assert.NoError(t, open("batch.size"))
	assert.Equal(t, driver.Lack(" cannot have acks=all: none"), open("acks"))
}

func TestAUsersSettingsGoAloneAndUnchanged(t *testing.T) {
	given := driver.Settings{"acks": "1", "transactional.id": "theirs"}
	assert.Equal(t, driver.Settings{"acks": "1", "transactional.id": "ours"}, new(Library).producerSettings(client.Producer{TransactionalID: "ours", Linger: time.Second}, driver.Connection{Given: given}))
	assert.Equal(t, driver.Settings{"group.id": "ours"}, consumerSettings(driver.Membership{Group: "ours", LibraryCommits: true}, driver.Settings{}))
}

func TestOnlyALibraryThatReservesWholeBatchesGetsSmallerOnesOnManyPartitions(t *testing.T) {
	reserving := &Library{Program: Program{BufferBytes: 32 << 20}}
	for partitions, want := range map[int]string{0: "1000000", 6: "1000000", 200: "41943", 4000: "16384"} {
		to := driver.Connection{Partitions: partitions}
		assert.Equal(t, want, reserving.producerSettings(client.Producer{}, to)["batch.size"], "on %d partitions", partitions)
		assert.Equal(t, "1000000", new(Library).producerSettings(client.Producer{}, to)["batch.size"])
	}
	assert.Equal(t, 1000, reserving.fitBatch(1000, 4000), "a batch is never made larger")
}

func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{`{"id":1,"partition":0,"offset":3}`, `{"id":1,"error":{"text":"a","code":10}}`, `{"warning":"a"}`, `{"id":1}`, `null`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		heard := false
		s := &session{waiting: map[int64]waiter{1: {"send", func(a answer) {
			heard = true
			require.True(t, a.Error != nil || a.Partition != nil && a.Offset != nil)
		}}}}
		flaw := s.dispatch(line)
		require.False(t, heard && flaw != "")
		require.Equal(t, heard, len(s.waiting) == 0, "a request stays open until it is answered")
	})
}

func FuzzHello(f *testing.F) {
	f.Add([]byte(`{"protocol":1,"name":"java@2.8.2"}`))
	f.Add([]byte(`{"protocol":1,"name":"sarama","traits":["idempotence"]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if s := new(session); s.greet(line) == "" {
			// The name becomes a folder's, and a word in a list of clients.
			require.True(t, filepath.IsLocal(s.hello.Name))
			require.LessOrEqual(t, len(s.hello.Name), 60)
			require.NotRegexp(t, `^[.-]|[/\\,\s[:cntrl:][:^ascii:]]`, s.hello.Name)
		}
	})
}
