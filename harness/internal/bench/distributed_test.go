package bench

// These run the lab and its workers in one process, on kfake. scripts/test-kube.sh has a real kubelet and broker.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/bench/batch"
	"kafkalab/harness/internal/bench/remote"
	"kafkalab/harness/internal/cluster/external"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/report/verify"
	"kafkalab/harness/internal/run"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "kafkalab-home-")
	if err != nil || os.Setenv("KAFKALAB_HOME", home) != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	m.Run()
}

// goroutines launches workers in this process.
type goroutines struct {
	// run may start a worker late, twice or never. pass may change, drop or replace its reports.
	run     func(index int, worker func())
	pass    func(remote.News) remote.News
	engines map[string]traffic.Engine
	muted   bool

	launches int
	news     chan remote.News
	ctx      context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
}

func (*goroutines) CanReach(...string) error { return nil }

func (g *goroutines) News() <-chan remote.News { return g.news }

func (g *goroutines) Remove(context.Context) error { g.stop(); g.running.Wait(); return nil }

func (g *goroutines) Launch(ctx context.Context, job remote.Job) (remote.Launched, error) {
	g.ctx, g.stop = context.WithCancel(ctx)
	g.news, g.launches = make(chan remote.News), g.launches+1
	for index := range job.Workers {
		worker := Worker{Index: index, Engine: func(_ context.Context, name string) (traffic.Engine, error) { return g.engines[name], nil }, Out: output{g, index}}
		g.running.Go(func() { g.run(index, func() { _ = worker.Run(g.ctx, job.Orders) }) })
	}
	return g, nil
}

func (g *goroutines) tell(news remote.News) {
	select {
	case g.news <- news:
	case <-g.ctx.Done():
	}
}

type output struct {
	*goroutines
	index int
}

func (o output) Write(line []byte) (int, error) {
	news := remote.News{Worker: o.index, Line: strings.TrimSpace(string(line))}
	if reportIn(news.Line) != nil {
		news = o.pass(news)
	} else if o.muted {
		news.Line, news.Waiting = "", "its log cannot be read"
	}
	o.tell(news)
	return len(line), nil
}

type distributedRun struct {
	*goroutines
	t           *testing.T
	target      *kfake.Cluster
	distributed Distributed
	budget      env.Budget
	folder      *runfolder.Folder
}

func newDistributedRun(t *testing.T) *distributedRun {
	t.Parallel()
	target, err := kfake.NewCluster()
	require.NoError(t, err)
	t.Cleanup(target.Close)
	g := &goroutines{
		run: func(_ int, worker func()) { worker() }, pass: func(news remote.News) remote.News { return news },
		engines: map[string]traffic.Engine{batch.Name: batch.Engine{}, driver.Franz: franz.Library{}},
	}
	return &distributedRun{goroutines: g, t: t, target: target, distributed: Distributed{Launcher: g, StartTimeout: time.Minute}, budget: env.Budget{Limit: 1e9}}
}

// holdStartTimeout has it run out when expire is called, and no sooner.
func (s *distributedRun) holdStartTimeout() (expire func()) {
	expired := make(chan time.Time)
	s.distributed.after = func(time.Duration) <-chan time.Time { return expired }
	return sync.OnceFunc(func() { close(expired) })
}

// results also requires that verify agrees, and that the target is left empty.
func (s *distributedRun) results(request Request) []runfolder.Result {
	t := s.t
	cells, err := request.Cells()
	require.NoError(t, err)
	backend, jobs := external.New(external.Options{Connection: driver.Connection{Bootstrap: s.target.ListenAddrs()}}), s.distributed.Jobs(cells, 1)
	target, err := backend.Prepare(t.Context())
	require.NoError(t, err)
	s.folder, err = runfolder.Create(t.TempDir(), runfolder.Run{ID: runfolder.NewID(time.Now()), Target: target, Planned: len(jobs)})
	require.NoError(t, err)
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	require.NoError(t, err)
	defer screen.Close()
	progress := terminal.NewProgress(screen, len(jobs))
	defer progress.Close()
	require.NoError(t, run.Run(t.Context(), run.Config{
		Jobs: jobs, Backend: backend, Folder: s.folder, Parallel: 1, Prefix: env.DefaultPrefix, Budget: &s.budget, Progress: progress,
	}))

	_, differences := verify.Run(s.folder, Judged())
	require.Empty(t, differences)
	client, err := kgo.NewClient(kgo.SeedBrokers(s.target.ListenAddrs()...))
	require.NoError(t, err)
	defer client.Close()
	left, err := kadm.NewClient(client).ListTopics(t.Context())
	require.NoError(t, err)
	require.Empty(t, left)
	return s.folder.Results
}

func (s *distributedRun) result(outcome check.Outcome, settings string) runfolder.Result {
	s.t.Helper()
	r := s.results(requestFor(settings))[0]
	require.Equal(s.t, outcome, r.Outcome, r.Reason)
	return r
}

func (s *distributedRun) evidence(r runfolder.Result) *check.Evidence {
	e, err := s.folder.Evidence(r)
	require.NoError(s.t, err)
	return e
}

func TestWorkersShareALoadExactly(t *testing.T) {
	s := newDistributedRun(t)
	request := requestFor("workers=3 records=1001 client=batch,franz-go keys=none,50 topics=2 partitions=7 producers=4 subscriptions=2")
	for _, r := range s.results(request) {
		require.Equal(t, check.Pass, r.Outcome, r.Reason)
		require.Equal(t, []int64{1001, 1001, 0}, []int64{r.Counts["acked"], r.Counts["log_offsets"], r.Counts["lost"]})
		require.Equal(t, []int64{333, 334, 334}, []int64{r.Counts["worker-0.acked"], r.Counts["worker-1.acked"], r.Counts["worker-2.acked"]})
		require.EqualValues(t, 2002, s.evidence(r).Latency(endToEnd).Count())
	}
}

func TestNoWorkerSendsUntilTheLastIsReady(t *testing.T) {
	s := newDistributedRun(t)
	const late = 2 * notice
	s.run = func(index int, worker func()) {
		if index == 1 {
			time.Sleep(late) // The slow scheduling that is under test.
			partitions := s.target.PartitionInfos(env.DefaultPrefix + s.folder.ID + "-1-topic-1")
			assert.Len(t, partitions, 6)
			for _, p := range partitions {
				assert.Zero(t, p.HighWatermark)
			}
		}
		worker()
	}
	r := s.result(check.Pass, "workers=2 rate=1000 warmup=100ms duration=200ms")
	require.Equal(t, []int64{200, 100}, []int64{r.Counts["acked"], r.Counts["warm_up"]})
	require.Positive(t, r.Counts["start_spread_us"])
	require.Equal(t, 1000.0, r.Metrics["offered_rate"].Value)
}

func TestLostAndTornLinesChangeNoFigure(t *testing.T) {
	s := newDistributedRun(t)
	var finals [3]atomic.Int32
	s.pass = func(news remote.News) remote.News {
		switch r := reportIn(news.Line); {
		case r.final() && finals[news.Worker].Add(1) == 1:
			news.Line = news.Line[:len(news.Line)-8*(news.Worker+1)]
		case !r.final() && r.second() == int64(news.Worker)+1:
			news.Line = "rotated away"
		}
		return news
	}
	r := s.result(check.Pass, "workers=3 rate=900 records=4050")
	require.EqualValues(t, 4050, r.Counts["acked"])
	require.EqualValues(t, 4050, s.evidence(r).Latency(publish).Count())
	require.EqualValues(t, 4050, s.evidence(r).Latency(endToEnd).Count())
	require.Greater(t, finals[0].Load(), int32(1))
}

// forgetful skips the first records of partition 0.
type forgetful struct {
	batch.Engine
	skip int64
}

func (f forgetful) NewReader(ctx context.Context, c driver.Connection, job traffic.Reading, sink *traffic.Sink) (traffic.Client, error) {
	if job.Partitions[0] == 0 {
		sink.Begin()
		sink.Reached(0, f.skip)
		sink.End()
	}
	return f.Engine.NewReader(ctx, c, job, sink)
}

func TestOneWorkersLossFailsTheRun(t *testing.T) {
	s := newDistributedRun(t)
	s.engines[batch.Name] = forgetful{skip: 40}
	r := s.result(check.Fail, "workers=2 partitions=2 records=200 backlog=all")
	require.Equal(t, []int64{40, 40, 0}, []int64{r.Counts["lost"], r.Counts["worker-0.lost"], r.Counts["worker-1.lost"]})
}

func TestALossInTooManyPiecesToListIsStillCounted(t *testing.T) {
	s := newDistributedRun(t)
	s.engines[batch.Name] = forgetful{skip: 4 * mostRanges}
	r := s.result(check.Fail, "workers=2 partitions=4 keys=random:1000 size=16 records=240000 backlog=all")
	require.EqualValues(t, 4*mostRanges, r.Counts["lost"])
	_, unlisted := s.evidence(r).Actor("worker-0").First(history.Mark, unlistedMark)
	require.True(t, unlisted)
}

func TestAProvenLossOutranksAMissingWorker(t *testing.T) {
	s := newDistributedRun(t)
	s.engines[batch.Name] = forgetful{skip: 40}
	s.pass = func(news remote.News) remote.News {
		if news.Worker == 1 {
			return remote.News{Worker: 1, Line: "unheard"}
		}
		if reportIn(news.Line).final() {
			s.tell(news)
			return remote.News{Worker: 1, Lost: "Evicted"}
		}
		return news
	}
	require.Regexp(t, "lost: expected 0, observed 40; a worker is missing", s.result(check.Fail, "workers=2 partitions=2 records=200 backlog=all").Reason)
}

func TestAMissingWorkerLeavesNoFigures(t *testing.T) {
	s := newDistributedRun(t)
	s.pass = func(news remote.News) remote.News {
		if news.Worker == 2 {
			return remote.News{Worker: 2, Lost: "Evicted: The node was low on resource: memory."}
		}
		return news
	}
	r := s.result(check.Inconclusive, "workers=3 rate=300 duration=1h")
	require.Contains(t, r.Reason, "worker-2: Evicted: The node was low on resource: memory.")
	require.Empty(t, r.Metrics)
	require.Empty(t, r.Counts)
}

func TestWhatAMissingWorkerMayHaveSentCountsAgainstMaxBytes(t *testing.T) {
	s := newDistributedRun(t)
	s.budget.Limit = 1e6
	s.pass = func(news remote.News) remote.News {
		if s.launches == 1 {
			return remote.News{Worker: news.Worker, Lost: "Evicted"}
		}
		return news
	}
	results := s.results(requestFor("workers=1 rate=max,10 duration=1s warmup=0"))
	require.Contains(t, results[1].Reason, "--max-bytes")
	require.Zero(t, results[1].Wrote.Bytes)
}

func TestAWorkerThatIsStartedTwiceIsNotCountedTwice(t *testing.T) {
	s := newDistributedRun(t)
	s.run = func(index int, worker func()) {
		if index == 0 {
			s.running.Go(worker)
			worker()
		}
	}
	require.Equal(t, "worker-0 was started twice", s.result(check.Inconclusive, "workers=2 records=100").Reason)
}

func TestAReplacementThatComesAfterTheStartSendsNothing(t *testing.T) {
	s := newDistributedRun(t)
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	s.run = func(_ int, worker func()) {
		s.running.Go(worker)
		<-started
		worker()
	}
	s.pass = func(news remote.News) remote.News { start(); return news }
	require.Contains(t, s.result(check.Inconclusive, "workers=1 rate=100 duration=1h").Reason, "another process has this worker's index")
}

func TestWorkersThatNeverStartAreWaitedForOnce(t *testing.T) {
	s := newDistributedRun(t)
	expire := s.holdStartTimeout()
	s.run = func(index int, _ func()) {
		if index == 0 {
			s.tell(remote.News{Worker: 0, Waiting: "Unschedulable: 0/9 nodes"})
			s.tell(remote.News{Worker: 1, Waiting: "Unschedulable: 0/9 nodes"})
			expire()
		}
	}
	for _, r := range s.results(requestFor("workers=2,3 records=100")) {
		require.Equal(t, check.Inconclusive, r.Outcome)
		require.Contains(t, r.Reason, "worker-0 and 1 more: Unschedulable: 0/9 nodes")
	}
	require.Equal(t, 1, s.launches)
}

func TestNoLoadIsSentThatCouldNotBeReported(t *testing.T) {
	s := newDistributedRun(t)
	s.muted = true
	expire := s.holdStartTimeout()
	s.run = func(_ int, worker func()) {
		s.running.Go(worker)
		defer expire()
		assert.NoError(t, await.Until(s.ctx, time.Minute, func(context.Context) error {
			if s.target.PartitionInfo(env.DefaultPrefix+s.folder.ID+"-1-topic-2", 0).HighWatermark == 0 {
				return errors.New("the worker has not said that it is ready")
			}
			return nil
		}))
	}
	r := s.result(check.Inconclusive, "workers=1 records=100")
	require.Contains(t, r.Reason, "(--start-timeout): worker-0: its log cannot be read")
	require.Zero(t, r.Wrote.Bytes)
}

func TestWorkersShareMaxBytes(t *testing.T) {
	s := newDistributedRun(t)
	s.budget.Limit = 1e6
	r := s.result(check.Inconclusive, "workers=2 duration=1h warmup=0")
	require.Contains(t, r.Reason, "--max-bytes")
	require.Equal(t, 100*r.Counts["acked"], r.Wrote.Bytes)
	require.InDelta(t, 975_000, r.Wrote.Bytes, 25_000)
}

func TestASearchLaunchesWorkersForEachTrial(t *testing.T) {
	s, request := newDistributedRun(t), requestFor("workers=2 rate=40 duration=200ms warmup=0 linger=30ms")
	request.FindMax, request.Goals = true, []Goal{{Percentile: "max", Limit: 20 * time.Millisecond}}
	r := s.results(request)[0]
	require.Equal(t, check.Fail, r.Outcome, r.Reason)
	require.Equal(t, 3, s.launches, "40 and 10 a second, with a second try at the first")
	require.EqualValues(t, 2, r.Counts["acked"])
}

func TestASearchGoesByNoTrialThatIsFlawed(t *testing.T) {
	t.Parallel()
	for flaw, change := range map[string]func(*history.Event){
		"the time between the workers' starts": changeOf(lateness, 1.5),
		"offsets that the workers read":        changeOf(offsetsRead, 1),
	} {
		t.Run(flaw, func(t *testing.T) {
			s, request := newDistributedRun(t), requestFor("workers=2 rate=40 duration=200ms warmup=0")
			request.FindMax, request.Goals = true, []Goal{{Percentile: "max", Limit: time.Microsecond}}
			s.pass = func(news remote.News) remote.News {
				if r := reportIn(news.Line); s.launches == 1 {
					for i := range r.History {
						change(&r.History[i])
					}
					line, err := r.line()
					assert.NoError(t, err)
					news.Line = line
				}
				return news
			}
			r := s.results(request)[0]
			require.Equal(t, check.Inconclusive, r.Outcome, r.Reason)
			require.Regexp(t, "its trial at 40 records/s: .*"+flaw, r.Reason)
			require.Equal(t, 1, s.launches)
			require.Empty(t, r.Metrics)
		})
	}
}

func TestAHistoryThatDoesNotAddUpIsNoPass(t *testing.T) {
	s := newDistributedRun(t)
	whole := s.evidence(s.result(check.Pass, "workers=2 records=100"))
	for want, change := range map[string]func(*history.Event){
		"inconclusive: different records": func(e *history.Event) {
			if e.Type == history.Confirmed || e.Type == history.Received {
				e.Name = "producer-0"
			}
		},
		"fail: lost: expected 0, observed 1": func(e *history.Event) {
			if e.Type == history.Received && e.Actor == "worker-1" {
				e.ID++
			}
		},
		"inconclusive: offsets that the workers read":  changeOf(offsetsInLogs, 101),
		"inconclusive: samples in e2e.hlog":            changeOf("e2e_samples", 51),
		"inconclusive: the time between":               changeOf(lateness, 1.5),
		"inconclusive: the final report of worker-1: ": func(e *history.Event) { e.Actor = strings.TrimSuffix(e.Actor, "1") },
	} {
		changed := check.NewEvidence(func(yield func(history.Event, error) bool) {
			for e := range whole.Events() {
				if change(&e); !yield(e, nil) {
					return
				}
			}
		}, histogramsOf(whole))
		v := check.Judge(changed, judge)
		assert.Contains(t, fmt.Sprint(v.Outcome, ": ", v.Reason), want)
	}
}

func changeOf(measure string, value float64) func(*history.Event) {
	return func(e *history.Event) {
		if e.Name == measure {
			e.Value = value
		}
	}
}

func TestManyWorkersReportLessOften(t *testing.T) {
	s := newDistributedRun(t)
	s.pass = func(news remote.News) remote.News {
		if r := reportIn(news.Line); !r.final() {
			assert.GreaterOrEqual(t, r.At, 2*time.Second)
		}
		return news
	}
	r := s.result(check.Pass, "workers=17 rate=170 records=425")
	require.EqualValues(t, 425, r.Counts["log_offsets"])
	require.Positive(t, s.evidence(r).Measure("acked_per_second"))
}
