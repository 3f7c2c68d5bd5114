//go:build cgo

package engines

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/jvm"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
)

const peerPartitions = 6

// load is what one contender writes, and then reads.
type load struct {
	testCluster
	topic         string
	size, records int
}

// speed is records for each second of the client's CPU time, and of the clock.
type speed struct{ perCPU, perWall float64 }

type score struct {
	produce, read speed
	// peakMB is zero for a bare loop, which has no process of its own.
	peakMB float64
}

type contender struct {
	name string
	// bare is the peer that an engine is held against. With none, it is the fastest.
	bare   string
	isOurs bool
	run    func(*testing.B, load) score
}

var contenders = []contender{
	{name: "Java's own tools", run: javaTools},
	{name: "bench java", bare: "Java's own tools", isOurs: true, run: ourEngine("java")},
	{name: "bare franz-go", run: bareLoops(franzProduces, franzReads)},
	{name: "bench franz-go", bare: "bare franz-go", isOurs: true, run: ourEngine("franz-go")},
	{name: "bare librdkafka", run: bareLoops(librdkafkaProduces, librdkafkaReads)},
	{name: "bench librdkafka", bare: "bare librdkafka", isOurs: true, run: ourEngine("librdkafka")},
	{name: "rdkafka_performance", run: rdkafkaPerformance},
	{name: "bench batch", isOurs: true, run: ourEngine("batch")},
	{name: "the socket's limit", bare: "bench batch", isOurs: true, run: bareLoops(socketProduces, socketReads)},
}

func setting(b *testing.B, variable, otherwise string) (numbers []int) {
	for _, text := range strings.Split(cmp.Or(os.Getenv(variable), otherwise), ",") {
		n, err := strconv.Atoi(text)
		require.NoError(b, err, "%s takes whole numbers", variable)
		numbers = append(numbers, n)
	}
	return numbers
}

// BenchmarkPeers is `make bench-peers`; docs/measurements.md has its method.
func BenchmarkPeers(b *testing.B) {
	kafka := boot(b, jvm.Options{Optimised: true, Overrides: map[string]string{"log.segment.bytes": "1073741824", "log.segment.delete.delay.ms": "0"}}, cluster.Single)
	s, bytes := newTestCluster(b, kafka.Connection(), 1), setting(b, "MEGABYTES", "2000")[0]*1e6
	ourEngine("batch")(b, load{testCluster: s, size: 100, records: 10e6}) // The broker's compiler needs this.
	if roundTrip := setting(b, "ROUND_TRIP_MS", "0")[0]; roundTrip > 0 {
		s, _ = distant(b, s, time.Duration(roundTrip)*time.Millisecond)
	}
	for _, size := range setting(b, "SIZES", "100,1000,10000") {
		scores := map[string][]score{}
		for range setting(b, "ROUNDS", "3")[0] {
			for _, c := range contenders {
				if !regexp.MustCompile(os.Getenv("ONLY")).MatchString(c.name) || c.name == "rdkafka_performance" && !hasRdkafkaPerformance() {
					continue
				}
				l := load{testCluster: s, topic: s.newTopic(b, peerPartitions), size: size, records: bytes / size}
				scores[c.name] = append(scores[c.name], c.run(b, l))
				require.NoError(b, s.admin.DeleteTopic(b.Context(), l.topic))
			}
		}
		printScores(size, scores)
	}
}

func printScores(size int, scores map[string][]score) {
	median := func(name string, of func(score) float64) float64 {
		var values []float64
		for _, s := range scores[name] {
			values = append(values, of(s))
		}
		if slices.Sort(values); len(values) == 0 {
			return 0
		}
		return values[len(values)/2]
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%d BYTES\tPRODUCED/CPU-S\tRATIO\tPRODUCED/S\tREAD/CPU-S\tRATIO\tREAD/S\tPEAK MB\n", size)
	for _, c := range contenders {
		if len(scores[c.name]) == 0 {
			continue
		}
		fmt.Fprint(table, c.name)
		for _, side := range []func(score) speed{func(s score) speed { return s.produce }, func(s score) speed { return s.read }} {
			perCPU, ratio, rival := func(s score) float64 { return side(s).perCPU }, "", 0.0
			for _, peer := range contenders {
				if !peer.isOurs && c.bare == "" || c.bare == peer.name {
					rival = max(rival, median(peer.name, perCPU))
				}
			}
			if c.isOurs && rival > 0 {
				ratio = fmt.Sprintf("%.2f", median(c.name, perCPU)/rival)
			}
			fmt.Fprintf(table, "\t%.0f\t%s\t%.0f", median(c.name, perCPU), ratio, median(c.name, func(s score) float64 { return side(s).perWall }))
		}
		fmt.Fprintf(table, "\t%.0f\n", median(c.name, func(s score) float64 { return s.peakMB }))
	}
	_ = table.Flush()
}

// run watches a program's resident size. What the kernel reports at its end would include this process's own.
func run(b *testing.B, cmd *exec.Cmd) (said string, peakMB float64) {
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	require.NoError(b, cmd.Start())
	watched, ended := process.Process{Pid: int32(cmd.Process.Pid)}, make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			require.NoError(b, err, "%s", &output)
			return output.String(), peakMB
		case <-time.After(50 * time.Millisecond):
			if memory, err := watched.MemoryInfo(); err == nil {
				peakMB = max(peakMB, float64(memory.RSS)/1e6)
			}
		}
	}
}

// ourEngine runs the real command, with its histograms and its check of every record.
func ourEngine(name string) func(*testing.B, load) score {
	return func(b *testing.B, l load) score {
		out := filepath.Join(b.TempDir(), "run")
		cmd := exec.CommandContext(b.Context(), "../../../bin/kafkalab", "bench", "--client", name, "--bootstrap", l.connection.Bootstrap[0], "--out", out,
			"--records", fmt.Sprint(l.records), "--size", fmt.Sprint(l.size), "--partitions", fmt.Sprint(peerPartitions), "--backlog", "all", "--max-bytes", "50GB")
		_, peakMB := run(b, cmd)
		folder, err := runfolder.Open(out)
		require.NoError(b, err)
		metrics := folder.Results[0].Metrics
		return score{
			speed{metrics["records_per_cpu_second"].Value, metrics["rate"].Value},
			speed{metrics["reads_per_cpu_second"].Value, metrics["drain_rate"].Value}, peakMB,
		}
	}
}

func bareLoops(produce, read func(*testing.B, load)) func(*testing.B, load) score {
	cpu := func() float64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Fails only on a bad argument.
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	return func(b *testing.B, l load) score {
		timed := func(loop func(*testing.B, load)) speed {
			debug.FreeOSMemory()
			before, began := cpu(), time.Now()
			loop(b, l)
			return speed{float64(l.records) / (cpu() - before), float64(l.records) / time.Since(began).Seconds()}
		}
		return score{produce: timed(produce), read: timed(read)}
	}
}

// javaTools does not charge them for starting Java: the cost of a run with one record is taken off.
func javaTools(b *testing.B, l load) (s score) {
	timed := func(tool func(records int) *exec.Cmd) speed {
		var cpu, wall [2]time.Duration
		for i, records := range []int{1, l.records} {
			cmd, began := tool(records), time.Now()
			said, peakMB := run(b, cmd)
			require.NotContains(b, said, "Exiting before consuming")
			cpu[i], wall[i], s.peakMB = cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), time.Since(began), max(s.peakMB, peakMB)
		}
		return speed{float64(l.records) / (cpu[1] - cpu[0]).Seconds(), float64(l.records) / (wall[1] - wall[0]).Seconds()}
	}
	broker := l.connection.Bootstrap[0]
	s.produce = timed(func(records int) *exec.Cmd {
		return kafkaTool(b, "org.apache.kafka.tools.ProducerPerformance", "--topic", l.topic, "--num-records", fmt.Sprint(records),
			"--record-size", fmt.Sprint(l.size), "--throughput", "-1",
			"--producer-props", "bootstrap.servers="+broker, "acks=all", "linger.ms=5", fmt.Sprint("batch.size=", driver.BatchBytes))
	})
	s.read = timed(func(records int) *exec.Cmd {
		return kafkaTool(b, "org.apache.kafka.tools.ConsumerPerformance", "--bootstrap-server", broker, "--topic", l.topic,
			"--messages", fmt.Sprint(records), "--group", fmt.Sprint(l.topic, "-", records))
	})
	return s
}

// hasRdkafkaPerformance is false unless the user has built it, from librdkafka's examples.
func hasRdkafkaPerformance() bool {
	_, err := exec.LookPath("rdkafka_performance")
	return err == nil
}

func rdkafkaPerformance(b *testing.B, l load) (s score) {
	timed := func(arguments ...string) speed {
		shared := []string{"-b", l.connection.Bootstrap[0], "-t", l.topic, "-c", fmt.Sprint(l.records), "-q"}
		cmd, began := exec.CommandContext(b.Context(), "rdkafka_performance", append(shared, arguments...)...), time.Now()
		_, peakMB := run(b, cmd)
		s.peakMB = max(s.peakMB, peakMB)
		return speed{float64(l.records) / (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), float64(l.records) / time.Since(began).Seconds()}
	}
	s.produce = timed("-P", "-s", fmt.Sprint(l.size), "-a", "-1", "-X", "enable.idempotence=true", "-X", "linger.ms=5", "-X", fmt.Sprint("batch.size=", driver.BatchBytes))
	reading := []string{"-C", "-o", "beginning", "-B", "1000", "-X", "fetch.wait.max.ms=100"}
	for partition := range peerPartitions {
		reading = append(reading, "-p", fmt.Sprint(partition))
	}
	s.read = timed(reading...)
	return s
}
