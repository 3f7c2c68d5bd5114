package bench

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
)

type benchResult struct {
	Outcome, Reason, History string
	Params                   map[string]string
	Counts                   map[string]int
	Client                   string
	Metrics                  map[string]struct{ Value float64 }
}

// runBench runs on a double, and requires an exit status, and that nothing is left there.
func runBench(u *usertest.User, status int, d *usertest.Double, flags string, more ...string) ([]benchResult, *usertest.Invocation) {
	u.T.Helper()
	run := u.Run(status, d.Args(append(strings.Fields("bench --out out "+flags), more...)...)...)
	require.Empty(u.T, d.Holds())
	var stored struct{ Results []benchResult }
	require.NoError(u.T, json.Unmarshal([]byte(u.Read("out/run.json")), &stored))
	return stored.Results, run
}

func TestASweepIsAnOrdinaryRunFolder(t *testing.T) {
	u := usertest.New(t)
	results, run := runBench(u, 0, usertest.NewDouble(t), "--records 501 --producers 2 --consumers 2 --linger 0,2ms --acks 1,all --repeat 2")
	require.Len(t, results, 8)
	for _, r := range results {
		require.Equal(t, []int{501, 0}, []int{r.Counts["acked"], r.Counts["lost"]})
		require.Contains(t, u.Read(filepath.Join("out", filepath.Dir(r.History), "e2e.hlog")), "HIST")
	}
	require.Regexp(t, `\[4/8\] PASS bench/load \(batch acks=all linger=2ms\)`, run.Stderr.String(), "repetitions are interleaved")
	require.Regexp(t, `batch acks=1 linger=0s .* 1,002 `, run.Stdout.String())
	require.Contains(t, u.Read("out/report.html"), "Publish latency against throughput")
	u.Run(0, "verify", "out")
	require.Contains(t, u.Run(0, "compare", "out", "out").Stdout.String(), "4 same")
}

// The bounds are all from below, which no slow machine can break.
func TestAStallCountsAgainstEveryRecordThatItHoldsUp(t *testing.T) {
	for _, engine := range []string{"batch", "franz-go", "librdkafka"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			u, d := usertest.New(t), usertest.NewDouble(t)
			var stall sync.Once
			usertest.On(d, kmsg.Produce, func(*kmsg.ProduceRequest) kmsg.Response { stall.Do(func() { time.Sleep(time.Second) }); return nil })
			results, run := runBench(u, 0, d, "--rate 500 --records 1000 --client "+engine)
			require.Greater(t, results[0].Metrics["publish_p99"].Value, 900.0)
			require.Greater(t, results[0].Metrics["e2e_p90"].Value, 700.0)
			require.Regexp(t, `1 s +offered .* acked .* backlog`, run.Stderr.String())
		})
	}
}

func TestTheWarmUpIsLeftOut(t *testing.T) {
	results, _ := runBench(usertest.New(t), 0, usertest.NewDouble(t), "--rate 1000 --warmup 300ms --records 200 --consumers 0")
	require.Equal(t, []int{200, 300}, []int{results[0].Counts["acked"], results[0].Counts["warm_up"]})
	require.NotContains(t, results[0].Counts, "lost", "nothing was read")
}

func TestALostRecordFailsABenchmark(t *testing.T) {
	results, _ := runBench(usertest.New(t), 1, usertest.NewDouble(t).LosingRecords(), "--records 100 --subscriptions 3")
	require.Equal(t, 100, results[0].Counts["lost"])
}

func TestRefusedSendsAreErrorsAndNoThroughput(t *testing.T) {
	d := usertest.NewDouble(t)
	usertest.On(d, kmsg.Produce, func(request *kmsg.ProduceRequest) kmsg.Response {
		return usertest.AnswerAll(request, kerr.InvalidRecord.Code)
	})
	results, _ := runBench(usertest.New(t), 1, d, "--records 100 --client batch,franz-go,librdkafka --idempotence off")
	for _, r := range results {
		refused := "failed"
		if r.Client == "franz-go" { // Without idempotence, its error may be another batch's.
			refused = "unknown"
		}
		require.Equal(t, []int{0, 100, 0}, []int{r.Counts["acked"], r.Counts[refused], r.Counts["lost"]}, r.Client)
		require.Empty(t, r.Metrics)
		require.Contains(t, strings.ToLower(r.Reason), "record")
	}
}

func TestAnUnreachableRateIsShownAsSuch(t *testing.T) {
	d := usertest.NewDouble(t)
	usertest.On(d, kmsg.Produce, func(*kmsg.ProduceRequest) kmsg.Response { time.Sleep(100 * time.Millisecond); return nil })
	results, _ := runBench(usertest.New(t), 0, d, "--rate 500M --size 16 --duration 100ms --warmup 0 --consumers 0")
	require.Equal(t, 50_000_000, results[0].Counts["acked"]+results[0].Counts["unsent"])
	require.Greater(t, results[0].Metrics["publish_p50"].Value, 1000.0, "most were never sent, and waited until after the end")
	require.Contains(t, results[0].Reason, "offered 500,000,000 records/s and achieved")
}

func TestMaxBytesStopsABenchmarkAndSaysSo(t *testing.T) {
	u := usertest.New(t)
	results, run := runBench(u, 3, usertest.NewDouble(t), "--duration 1h --warmup 0 --max-bytes 1MB")
	require.InDelta(t, 9800, results[0].Counts["acked"], 200)
	require.Contains(t, run.Stdout.String(), "--max-bytes")
	require.Contains(t, u.Run(2, "bench", "--backend", "kfake", "--records", "1M", "--max-bytes", "1MB").Stderr.String(), "raise --max-bytes")
}

func TestAGoalThatIsMissedFails(t *testing.T) {
	results, _ := runBench(usertest.New(t), 1, usertest.NewDouble(t), "--records 1 --linger 30ms --slo p99=20ms")
	require.Contains(t, results[0].Reason, "publish_p99: expected at most 20ms")
}

func TestASearchThatFindsNoRateFails(t *testing.T) {
	u := usertest.New(t)
	results, _ := runBench(u, 1, usertest.NewDouble(t), "--find-max --rate 40 --duration 200ms --warmup 0 --linger 30ms --slo max=20ms")
	require.NotContains(t, results[0].Metrics, "max_rate")
	require.Contains(t, u.Read("out/report.html"), "did not hold")
}

func TestOpenMessagingFilesRunWithABacklog(t *testing.T) {
	examples, err := filepath.Abs("../../../examples/bench")
	require.NoError(t, err)
	results, _ := runBench(usertest.New(t), 0, usertest.NewDouble(t), "--duration 200ms --backlog 200KB",
		"--workload", filepath.Join(examples, "workload.yaml"), "--driver", filepath.Join(examples, "driver.yaml"))
	require.Equal(t, "lz4", results[0].Params["compression"])
	require.Greater(t, results[0].Counts["acked"], 390+400, "the backlog, and then the duration")
	require.Positive(t, results[0].Metrics["drain_rate"].Value)
}

func TestWhatRetentionTookIsNoLoss(t *testing.T) {
	d := usertest.NewDouble(t)
	var trim sync.Once
	usertest.On(d, kmsg.Fetch, func(*kmsg.FetchRequest) kmsg.Response {
		d.SleepControl(func() {
			trim.Do(func() {
				var upTo kadm.Offsets
				upTo.AddOffset(d.Holds()[0], 0, 40, -1)
				_, err := d.Admin.DeleteRecords(t.Context(), upTo)
				assert.NoError(t, err)
			})
		})
		return nil
	})
	results, _ := runBench(usertest.New(t), 3, d, "--records 100 --partitions 1 --backlog all")
	require.Contains(t, results[0].Reason, "retention deleted records, and 40 were never read")
	require.NotContains(t, results[0].Counts, "lost")
}

func TestABacklogOfRefusedRecordsEnds(t *testing.T) {
	d := usertest.NewDouble(t)
	usertest.On(d, kmsg.Produce, func(request *kmsg.ProduceRequest) kmsg.Response {
		return usertest.AnswerAll(request, kerr.InvalidRecord.Code)
	})
	runBench(usertest.New(t), 1, d, "--rate 1000 --backlog 10KB --duration 100ms --client franz-go")
}

// franz-go gives a refused batch's error to those in flight behind it, which the broker may have written.
func TestARecordThatWasWrittenIsNeverCalledRejected(t *testing.T) {
	d := usertest.NewDouble(t)
	requests, written := 0, atomic.Int64{}
	usertest.On(d, kmsg.Produce, func(request *kmsg.ProduceRequest) kmsg.Response {
		time.Sleep(5 * time.Millisecond) // A slow broker, behind which requests queue.
		if requests++; requests%5 == 0 {
			return usertest.AnswerAll(request, kerr.MessageTooLarge.Code)
		}
		var batch kmsg.RecordBatch
		assert.NoError(t, batch.ReadFrom(request.Topics[0].Partitions[0].Records))
		written.Add(int64(batch.NumRecords))
		return nil
	})
	results, _ := runBench(usertest.New(t), 1, d, "--client franz-go --acks 1 --partitions 1 --rate 2k --linger 0 --records 2000")
	counts := results[0].Counts
	require.Greater(t, int(written.Load()), counts["acked"], "the library must have passed an error on")
	require.LessOrEqual(t, int(written.Load()), counts["acked"]+counts["unknown"])
}
