package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/lab"
)

// Worker runs one share of a load, on a machine of its own.
type Worker struct {
	Index   int
	Version string
	Engine  func(ctx context.Context, name string) (traffic.Engine, error)
	// Out receives its reports.
	Out io.Writer
}

// Run carries out a file of orders. What goes wrong with the load is in the final report, and is no error.
func (w Worker) Run(ctx context.Context, file []byte) error {
	var o orders
	if err := json.Unmarshal(file, &o); err != nil || o.Format != wireFormat {
		return fmt.Errorf("the image has kafkalab %s, which cannot work for kafkalab %s; build --worker-image from the lab's own source", w.Version, cmp.Or(o.Lab, "of another release"))
	}
	if w.Index < 0 || w.Index >= o.Workload.Workers {
		return fmt.Errorf("there is no worker %d among %d", w.Index, o.Workload.Workers)
	}
	engine, err := w.Engine(ctx, o.Workload.Client)
	if err != nil {
		return err
	}
	// The lab starts no load until it has read a line of every worker's.
	if _, err := fmt.Fprintln(w.Out, workerName(w.Index)); err != nil {
		return err
	}
	final, err := w.work(ctx, o, engine)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return errors.New("the worker was told to stop before it had finished")
	}
	// The final report is repeated, as any line may be lost. After longestSilence, the lab has either read it or given up.
	for until := time.Now().Add(longestSilence); err == nil && time.Now().Before(until); {
		err = w.tell(final)
		if !await.Sleep(ctx, 2*reportInterval(o.Workload.Workers)) {
			break
		}
	}
	return err
}

func (w Worker) tell(r *workerReport) error {
	line, err := r.line()
	if err == nil {
		_, err = io.WriteString(w.Out, line)
	}
	return err
}

// work runs the share as an attempt of its own, whose history goes into the final report.
func (w Worker) work(ctx context.Context, o orders, engine traffic.Engine) (*workerReport, error) {
	dir, err := os.MkdirTemp("", "kafkalab-worker-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	cluster, err := admin.Connect(o.Connection)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	environment := &env.Env{OpenCluster: &env.OpenCluster{Admin: cluster, Timers: o.Timers}, Seed: o.Seed, Budget: &env.Budget{Limit: o.Allowance}, Usage: new(env.Usage)}

	final := new(workerReport)
	err = attempt.Run(ctx, attempt.Options{Env: environment.Through(o.Connection), Dir: dir, Cleanup: ctx}, func(a *attempt.Attempt) {
		final = w.runShare((*lab.T)(a), o, engine)
	})
	for event, unreadable := range historyfile.Read(evidence.HistoryPath(dir)) {
		err = cmp.Or(err, unreadable)
		if event.Type != history.Step {
			final.History = append(final.History, event)
		}
	}
	final.Bytes = environment.Bytes.Load()
	return final, err
}

func (w Worker) runShare(t *lab.T, o orders, engine traffic.Engine) *workerReport {
	t.Record(history.Event{Type: history.Settings, Actor: thisWorker, Settings: map[string]string{"kafkalab": w.Version}})
	share := o.Workload.share(w.Index)
	tr := newTrial(newFleet(t, share, engine, o.Topics))
	var told time.Duration
	tr.second = func(now time.Duration, sum totals) {
		if due := (now - tr.schedule.Start).Truncate(reportInterval(share.Workers)); due > told {
			told = due
			tr.recorder.collect(now)
			t.Must(w.tell(tr.report(now, sum)))
		}
	}
	start := w.awaitStart(tr.trialBase, o)
	t.Elapse(start - tr.clock.Now())
	tr.run()

	t.Measure(lateness, (tr.schedule.Start - start).Seconds())
	t.Measure(confirmedRecords, float64(tr.totals().confirmed()))
	t.Measure(offsetsRead, float64(tr.offsetsRead()))
	tr.recordRanges()
	return tr.report(tr.clock.Now(), tr.totals())
}

func (w Worker) awaitStart(s *trialBase, o orders) time.Duration {
	// The lab's own wait began earlier, and ends with a better message.
	ctx, cancel := context.WithTimeout(s.t.Context(), o.StartTimeout+attempt.Env(s.t).Patience())
	defer cancel()
	signals, err := listen(ctx, o.Connection, o.Signals, s.clock)
	s.t.Must(err)
	start, err := signals.awaitStart(ctx, w.Index)
	s.t.Must(err)
	return start
}

func (tr *trial) report(now time.Duration, sum totals) *workerReport {
	r := &workerReport{At: now - tr.schedule.Start, Totals: sum, Bytes: attempt.Env(tr.t).Bytes.Load(), Latencies: map[string]string{}}
	for name, s := range map[string]*series{publish: tr.recorder.published, endToEnd: tr.recorder.received} {
		if s.total.Count() > 0 {
			log, err := logOf(s.total, tr.clock.Origin().Add(tr.schedule.Start), r.At)
			tr.t.Must(err)
			r.Latencies[name] = log
		}
	}
	return r
}

// offsetsRead sums how far every subscription has read each partition.
func (f *fleet) offsetsRead() (sum int64) {
	for readers := range slices.Chunk(f.subscriptions, f.Subscriptions) {
		for _, partition := range f.numbers(readers[0]) {
			least := int64(math.MaxInt64)
			for _, s := range readers {
				least = min(least, s.Position(partition))
			}
			sum += least
		}
	}
	return sum
}
