//go:build cgo

package engines

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/bench/batch"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/jvm"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

func boot(t testing.TB, options jvm.Options, topology cluster.Topology) cluster.Cluster {
	if testing.Short() {
		t.Skip("boots Kafka")
	}
	options.Timers, options.Log = cluster.Fast, func(line string) { t.Log(line) }
	backend := jvm.New(options)
	_, err := backend.Prepare(t.Context())
	require.NoError(t, err)
	kafka, err := backend.Open(t.Context(), cluster.Layout{Topology: topology})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, kafka.Close()) })
	return kafka
}

// kafkaTool runs one of the programs in Kafka's own jars.
func kafkaTool(t testing.TB, class string, args ...string) *exec.Cmd {
	jars, err := home.Dir("kafka", cluster.DefaultVersion, "libs")
	require.NoError(t, err)
	return exec.CommandContext(t.Context(), "java", append([]string{"-Xmx512m", "-cp", filepath.Join(jars, "*"), class}, args...)...)
}

func TestOnKafka(t *testing.T) {
	kafka := boot(t, jvm.Options{}, cluster.Split)
	s := newTestCluster(t, kafka.Connection(), 3)

	t.Run("each engine reads what each wrote", func(t *testing.T) { eachReadsWhatEachWrote(t, s) })

	t.Run("with fewer acks", func(t *testing.T) {
		for _, acks := range []client.Acks{client.AcksNone, client.AcksLeader} {
			x := s.newExchange(t, client.Producer{Acks: acks}, asItIs)
			sent, sink := x.start(t, batch.Name).finish(t), x.reader(t, driver.Franz)
			require.Eventually(t, func() bool { return sink().Missing() == 0 }, patience, 10*time.Millisecond)
			requireIntact(t, sent, sink())
		}
	})

	t.Run("DumpLogSegments accepts the batches", func(t *testing.T) { dumpLogSegments(t, s) })

	t.Run("faults with five requests in flight", func(t *testing.T) { survivesFaultsWithFiveInFlight(t, s) })
	t.Run("a leader is killed", func(t *testing.T) {
		x := s.newExchange(t, client.Producer{Linger: time.Millisecond}, func(p *traffic.Plan) { endless(p); p.Keys.Count = 100 })
		sink, witness := x.start(t, batch.Name).reader(t, batch.Name), x.reader(t, driver.Franz)
		x.awaitMoreAcked(t, 2000)
		described, err := s.admin.Partitions(t.Context(), x.topic)
		require.NoError(t, err)
		require.NoError(t, kafka.Do(t.Context(), cluster.Kill, described[0].Leader))
		x.awaitMoreAcked(t, 5000)
		x.schedule.EndAt(0)
		sent := x.finish(t)
		requireIntact(t, sent, sink())
		requireIntact(t, sent, witness())
	})
}

var dumpedBatch = regexp.MustCompile(`(?m)^baseOffset: (\d+) lastOffset: \d+ count: (\d+) baseSequence: (\d+) .* compresscodec: (\w+) crc: \d+ isvalid: (\w+)`)

func dumpLogSegments(t *testing.T, s testCluster) {
	clusters, err := home.Dir("clusters")
	require.NoError(t, err)
	var segments []string
	for _, codec := range codecs {
		x := s.newExchange(t, client.Producer{Compression: codec, Linger: time.Millisecond}, func(p *traffic.Plan) { p.Keys.Count = 1 })
		x.start(t, batch.Name).finish(t)
		// Every broker has a replica of every partition, so any one will do.
		replicas, err := filepath.Glob(filepath.Join(clusters, "*", "*", "data", x.topic+"-*", "*.log"))
		require.NoError(t, err)
		segments = append(segments, replicas[:partitions]...)
	}
	dump, err := kafkaTool(t, "kafka.tools.DumpLogSegments", "--deep-iteration", "--files", strings.Join(segments, ",")).CombinedOutput()
	require.NoError(t, err, "%.2000s", dump)

	records, used := 0, map[string]bool{}
	for _, found := range dumpedBatch.FindAllStringSubmatch(string(dump), -1) {
		count, _ := strconv.Atoi(found[2])
		records, used[found[4]] = records+count, true
		require.Equal(t, found[1], found[3], "the only producer's sequence is the offset")
		require.Equal(t, "true", found[5])
	}
	require.Equal(t, 3000*len(codecs), records)
	require.Len(t, used, len(codecs), fmt.Sprint(used))
	require.Equal(t, records, strings.Count(string(dump), "keySize: 5 valueSize: 100"))
}
