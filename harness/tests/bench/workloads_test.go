package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/tests/usertest"
)

func TestGroupsCommitAndTheUsersOwnRecordsAreAccountedFor(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	u.Write("samples.txt", "short\r\n\r\n"+strings.Repeat("long ", 100)+"\r\n")
	results, run := runBench(u, 0, usertest.NewDouble(t), "--client batch,franz-go,librdkafka --group classic,consumer --consumers 2 --records 2000 --headers 2 --samples samples.txt --compression zstd")
	require.Len(t, results, 6)
	for _, r := range results {
		assert.Equal(t, []int{2000, 0, 0}, []int{r.Counts["acked"], r.Counts["lost"], r.Counts["corrupt"]}, r.Client)
		assert.Positive(t, r.Metrics["commit_p99"].Value, r.Client)
		assert.Greater(t, r.Metrics["compression_ratio"].Value, 5.0, r.Client)
	}
	assert.Contains(t, run.Stdout.String(), "COMPRESSION")
	u.Run(0, "verify", "out")
}

func TestARecordThatIsReadAgainAfterARebalanceIsNoDuplicate(t *testing.T) {
	for _, engine := range []string{"franz-go", "librdkafka"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			u, d := usertest.New(t), usertest.NewDouble(t)
			// No commit is accepted, so after the rebalance the member begins at the start.
			var commits atomic.Int64
			d.ControlKey(kmsg.OffsetCommit.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
				d.KeepControl()
				request, code := r.(*kmsg.OffsetCommitRequest), kerr.OffsetMetadataTooLarge.Code
				commits.Add(1)
				answer := request.ResponseKind().(*kmsg.OffsetCommitResponse)
				for _, asked := range request.Topics {
					topic := kmsg.OffsetCommitResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
					for _, p := range asked.Partitions {
						topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: code})
					}
					answer.Topics = append(answer.Topics, topic)
				}
				return answer, nil, true
			})
			d.ControlKey(kmsg.Heartbeat.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
				answer := r.ResponseKind().(*kmsg.HeartbeatResponse)
				answer.ErrorCode = kerr.RebalanceInProgress.Code
				return answer, nil, commits.Load() > 0
			})
			results, _ := runBench(u, 0, d, "--group classic --rate 200 --duration 10s --warmup 0s --client", engine)
			assert.Positive(t, results[0].Counts["rebalances"])
			assert.Positive(t, results[0].Counts["failed_commits"])
			assert.Zero(t, results[0].Counts["duplicated"])
		})
	}
}

func TestTransactionsAreCommittedAndOneThatFailsIsNoThroughput(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t)
	var ends atomic.Int64
	d.ControlKey(kmsg.EndTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		ends.Add(1)
		return nil, nil, false
	})
	results, _ := runBench(u, 0, d, "--client franz-go,librdkafka --transaction 100 --records 1050")
	assert.EqualValues(t, 2*11, ends.Load())
	for _, r := range results {
		assert.Equal(t, []int{1050, 0}, []int{r.Counts["acked"], r.Counts["lost"]}, r.Client)
	}

	results, _ = runBench(usertest.New(t), 1, d, "--transaction 10 --records 30 --size 5000 --topic-set max.message.bytes=1000")
	assert.Equal(t, "franz-go", results[0].Client)
	assert.Equal(t, []int{0, 30}, []int{results[0].Counts["acked"], results[0].Counts["failed"]})
	assert.Contains(t, u.Run(2, "bench", "--client", "batch", "--transaction", "2").Stderr.String(), "the batch engine has no transactions")
}

func TestNoRequestIsLargerThanItsLimit(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t, kfake.NumBrokers(1))
	var largest atomic.Int64
	d.ControlKey(kmsg.Produce.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		largest.Store(max(largest.Load(), int64(len(r.AppendTo(nil)))))
		return nil, nil, false
	})
	runBench(u, 0, d, "--client batch,franz-go --records 20000 --keys 100 --request-size 50000")
	assert.InDelta(t, 37_500, largest.Load(), 12_500)
}

func TestTheLiveFiguresAreServedAndTheBrokersAreSampled(t *testing.T) {
	t.Parallel()
	began := time.Now()
	broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		seconds := time.Since(began).Seconds()
		fmt.Fprintf(w, "# TYPE process_cpu_seconds_total counter\nprocess_cpu_seconds_total %f\n", 3*seconds)
		fmt.Fprintf(w, "# TYPE jvm_gc_collection_seconds summary\njvm_gc_collection_seconds_sum{gc=\"G1 Young Generation\"} %f\n", seconds/100)
	}))
	defer broker.Close()
	var ports cluster.Ports
	port, err := ports.Reserve()
	require.NoError(t, err)
	defer ports.Release()

	u, address := usertest.New(t), cluster.Address(port)
	endpoint := strings.Replace(broker.URL, "//", "//user:s3cret@", 1)
	run := u.Start("bench", "--backend", "kfake", "--out", "out", "--rate", "100", "--duration", "10s", "--warmup", "0s", "--metrics", address, "--broker-metrics", endpoint)
	usertest.Eventually(t, "the figures are served", func() bool {
		answer, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return false
		}
		defer answer.Body.Close()
		text, _ := io.ReadAll(answer.Body)
		return strings.Contains(string(text), `kafkalab_latency_seconds{latency="e2e",quantile="0.99"}`) && strings.Contains(string(text), `kafkalab_records_total{fate="acked"}`)
	})
	require.NoError(t, run.Cmd.Wait())
	result := u.Stored("out").Results[0]
	assert.InDelta(t, 3, result.Metrics["broker_cpu"].Value, 1)
	assert.Contains(t, u.Read("out/report.html"), "GC pauses")
	assert.NotContains(t, u.Read("out/"+result.History)+u.Read("out/run.json"), "s3cret")
}

func TestABrokerThatDiesLeavesTheRunItsCounts(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	run := u.Start("bench", "--backend", "jvm", "--out", "out", "--rate", "1k", "--duration", "10m", "--warmup", "0s", "--warm-brokers", "0", "--group", "consumer", "--transaction", "100")
	usertest.Eventually(t, "the load is under way", func() bool { return strings.Contains(run.Stderr.String(), "   5 s") })
	children, err := (&process.Process{Pid: int32(run.Cmd.Process.Pid)}).Children()
	require.NoError(t, err)
	broker := slices.IndexFunc(children, func(p *process.Process) bool { name, _ := p.Name(); return name == "java" })
	require.NoError(t, children[broker].SendSignal(syscall.SIGKILL))
	require.Error(t, run.Cmd.Wait())

	result := u.Stored("out").Results[0]
	assert.Positive(t, result.Counts["acked"])
	assert.NotContains(t, result.Counts, "lost")
	for _, measure := range []string{"broker_cpu_cores", "broker_memory_bytes", "broker_disk_write_rate", "broker_gc_share"} {
		assert.Contains(t, u.Read("out/"+result.History), measure)
	}
	assert.Contains(t, u.Run(2, "verify", "out").Stdout.String(), "Every stored verdict follows")
}

func TestJavaSendsAndReadsEveryKindOfLoad(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	u.Write("samples.txt", "short\n"+strings.Repeat("long ", 100))
	u.Run(0, strings.Fields("bench --backend jvm --warm-brokers 0 --out out --client java --records 5000 --keys 50 --headers 1 --samples samples.txt --transaction none,500 --group consumer")...)
	for _, r := range u.Stored("out").Results {
		assert.Equal(t, []int{5000, 0, 0}, []int{r.Counts["acked"], r.Counts["lost"], r.Counts["corrupt"]})
		assert.Positive(t, r.Metrics["commit_p99"].Value)
	}
}

func TestJavaHasRoomForABatchOfEachPartitionAndSaysSo(t *testing.T) {
	usertest.NeedsKafka(t)
	results, _ := runBench(usertest.New(t), 0, usertest.NewDouble(t), "--client java,franz-go --partitions 200 --keys none,4,1000 --records 1000 --size 100")
	var lowered []string
	for _, r := range results {
		if strings.Contains(r.Reason, "batch.size") {
			lowered = append(lowered, r.Client)
			assert.Contains(t, r.Reason, "batch.size from 1000000 to 41943")
		}
	}
	assert.Equal(t, []string{"java"}, lowered, "only with 1,000 keys")
}

func TestTopicsBeyondTheLimitOnClientsShareThem(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t, kfake.NumBrokers(2))
	// 41 topics with 101 clients each are too many, so 20 and 21 of them share.
	results, _ := runBench(u, 0, d, "--client batch,franz-go --topics 41 --partitions 2 --producers 100 --records 600 --rate 600 --size 16")
	for _, r := range results {
		assert.Equal(t, []int{600, 0, 0, 0}, []int{r.Counts["acked"], r.Counts["lost"], r.Counts["duplicated"], r.Counts["corrupt"]}, r.Client)
		assert.Contains(t, r.Reason, "served up to 21 of them")
	}
	assert.Empty(t, d.Holds())

	results, _ = runBench(usertest.New(t), 1, d.LosingRecords(), "--topics 41 --partitions 2 --producers 100 --records 200 --size 16")
	assert.Equal(t, 200, results[0].Counts["lost"])
}

func TestSamplesCountWithTheBytesThatWereSent(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	u.Write("samples.txt", strings.Repeat(strings.Repeat("x", 9984)+"\n", 50)+strings.Repeat("four\n", 5000))
	results, run := runBench(u, 0, usertest.NewDouble(t), "--records 10 --samples samples.txt --seed 1")
	assert.Contains(t, run.Stderr.String(), "5,050 records, of 4 to 9984 bytes")
	assert.InEpsilon(t, 20, 1e6*results[0].Metrics["throughput"].Value/results[0].Metrics["rate"].Value, 0.01, "the mean of all is 119")
}

func TestFlagsWinOverAWorkloadsPayloadAndADriversIdempotence(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	u.Write("payload.data", strings.Repeat("x", 100))
	u.Write("w.yaml", "topics: 1\npartitionsPerTopic: 1\nmessageSize: 100\npayloadFile: payload.data\nsubscriptionsPerTopic: 1\nconsumerPerSubscription: 1\nproducersPerTopic: 1\nproducerRate: 100\ntestDurationMinutes: 1\n")
	u.Write("d.yaml", "driverClass: io.openmessaging.benchmark.driver.kafka.KafkaBenchmarkDriver\nproducerConfig: |\n  acks=all\n  enable.idempotence=true\n")
	u.Run(0, strings.Fields("bench --backend kfake --dry-run --workload w.yaml --driver d.yaml --acks 1,all --size 2KB")...)
}
