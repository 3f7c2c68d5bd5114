package omb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// edited copies an example file with some replacements.
func edited(t *testing.T, name string, replacements ...string) string {
	text, err := os.ReadFile("../../../../examples/bench/" + name)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "workloads", name)
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(strings.NewReplacer(replacements...).Replace(string(text))), 0o600))
	return path
}

func paramsOf(t *testing.T, workload, driver string) (map[string]string, *Files) {
	files, err := Read(workload, driver, false)
	require.NoError(t, err)
	cells, err := files.Cells()
	require.NoError(t, err)
	return cells[0].Params, files
}

func TestTheExamples(t *testing.T) {
	params, files := paramsOf(t, edited(t, "workload.yaml"), edited(t, "driver.yaml"))
	require.Equal(t, map[string]string{
		"topics": "2", "partitions": "4", "keys": "10000", "size": "512", "random": "0.25", "pool": "5000", "subscriptions": "2", "consumers": "2",
		"producers": "2", "rate": "2000", "backlog": "0", "warmup": "0s", "duration": "1m0s", "replicas": "3", "topic.min.insync.replicas": "2",
		"acks": "all", "idempotence": "on", "linger": "2ms", "batch-size": "262144", "compression": "lz4", "group": "classic",
	}, params)
	require.Empty(t, files.Unhonoured)

	saved := []string{"\n", "\r\n", "topics:", "Topics:", "KEY_ROUND", "key_round", "true", "True", "name:", "\r\n\r\nname:", ": 512", `: "512"`, "=all", " = ALL"}
	workload := edited(t, "workload.yaml", saved...)
	text, err := os.ReadFile(workload)
	require.NoError(t, err)
	text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(workload, text, 0o600))
	again, _ := paramsOf(t, workload, edited(t, "driver.yaml", saved...))
	require.Equal(t, params, again)
}

func TestSearchBacklogAndPayload(t *testing.T) {
	params, files := paramsOf(t, edited(t, "workload.yaml", "Rate: 2000", "Rate: 0"), "")
	require.True(t, files.FindMax)
	require.Equal(t, "1m0s", params["confirm"])

	params, _ = paramsOf(t, edited(t, "workload.yaml", "GB: 0", "GB: 1", "warmupDurationMinutes: 0", ""), "")
	require.Equal(t, []string{"536870912", "1m0s"}, []string{params["backlog"], params["warmup"]})

	workload := edited(t, "workload.yaml", "useRandomizedPayloads: true", "payloadFile: value.data")
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(workload), "..", "value.data"), make([]byte, 512), 0o600))
	_, files = paramsOf(t, workload, "")
	require.Len(t, files.Payload, 512)
	require.Len(t, files.Unhonoured, 2, "the ratio and the pool")
}

func TestWhatIsNotHonouredIsNamedWithoutItsValue(t *testing.T) {
	_, files := paramsOf(t,
		edited(t, "workload.yaml", "name: orders", "backlogDrainRatio: 0.5\nrampUp: [1, 2]"),
		edited(t, "driver.yaml", "name: durable", "commonConfig: |\n  bootstrap.servers=hidden:1\n  client.id=hidden\n  ssl.key.password=hidden",
			"  acks=all", "  buffer.memory=1", "earliest", "latest"))
	said := strings.Join(files.Unhonoured, "\n")
	for _, name := range []string{"backlogDrainRatio", "rampUp", "bootstrap.servers", "client.id", "buffer.memory", "auto.offset.reset"} {
		require.Contains(t, said, name)
	}
	require.NotContains(t, said, "hidden")
	require.Equal(t, map[string]string{"ssl.key.password": "hidden"}, files.Connection)
}

func TestBadFilesNameTheCause(t *testing.T) {
	for message, edit := range map[string][]string{
		"workload.yaml:13: producerRate":    {"Rate: 2000", "Rate: 2,000"},
		"workload.yaml:8: randomBytesRatio": {"0.25", "0,25"},
		"workload.yaml:6: messageSize":      {"512", "4"},
		"has no topics":                     {"topics: 2", ""},
		"given twice":                       {"name: orders", "TOPICS: 3"},
		"NO_KEY":                            {"KEY_ROUND_ROBIN", "ZIPF"},
		"not valid YAML":                    {"name: orders", "\tname: ["},
		"has no payload":                    {"true", "false"},
		"there is no absent.data":           {"useRandomizedPayloads: true", "payloadFile: absent.data"},
		"give it to --driver":               {"name:", "driverClass:"},
		"needs a producerRate":              {"Rate: 2000", "Rate: 0", "GB: 0", "GB: 1"},
		"limit of 1 MiB":                    {"name: orders", strings.Repeat("#", 1<<20)},
	} {
		files, err := Read(edited(t, "workload.yaml", edit...), "", false)
		if err == nil {
			_, err = files.Cells()
		}
		require.ErrorContains(t, err, message)
	}
	_, err := Read("", edited(t, "driver.yaml", "kafka.KafkaBenchmark", "pulsar.PulsarBenchmark"), false)
	require.ErrorContains(t, err, "not for io.openmessaging.benchmark.driver.pulsar")
}

func TestFlatOutTransactionsAndTheWarmUpMeanWhatTheyDoThere(t *testing.T) {
	params, files := paramsOf(t,
		edited(t, "workload.yaml", "Rate: 2000", "Rate: 10000000", "warmupDurationMinutes: 0", ""),
		edited(t, "driver.yaml", "kafka.KafkaBenchmarkDriver", "redpanda.tx.RedpandaBenchmarkDriver\nrequestsPerTransaction: 2"))
	require.Equal(t, []string{"max", "2", "classic"}, []string{params["rate"], params["transaction"], params["group"]})
	require.Contains(t, files.WarmUpDefault, "the warm-up is 1 minute")

	_, err := Read("", edited(t, "driver.yaml", "kafka.KafkaBenchmarkDriver", "redpanda.tx.RedpandaBenchmarkDriver"), false)
	require.ErrorContains(t, err, "is a transactional driver")
}
