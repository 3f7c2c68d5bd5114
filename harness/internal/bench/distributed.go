package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/bench/remote"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// Distributed runs the trials of one run on workers, one trial at a time. The lab makes and deletes the topics, and sends no load.
type Distributed struct {
	*Watch
	Launcher remote.Launcher
	// Version is the lab's.
	Version string
	// StartTimeout is how long the workers may take to be scheduled and connect.
	StartTimeout time.Duration
	// Deadline, unless zero, replaces the one that follows from the workload.
	Deadline time.Duration

	// spent is what the trials so far have taken of --max-bytes.
	spent int64
	// unstartable is why the last trial's workers never started, if they did not.
	unstartable string
	// after, unless nil, stands in for time.After in the wait for the workers.
	after func(time.Duration) <-chan time.Time
}

// Jobs plans the cells, all of which must have workers.
func (d *Distributed) Jobs(cells []Cell, repeat int) []run.Job {
	return plan(cells, repeat, 0, func(Workload) trialRunner { return d.runTrial })
}

// Job is what a trial launches, but for its orders.
func (d *Distributed) Job(w Workload) remote.Job {
	const toFinish, unknownLength = 15 * time.Minute, 6 * time.Hour
	job := remote.Job{Name: "kafkalab-" + runfolder.NewID(time.Now()), Workers: w.Workers, Deadline: d.Deadline}
	if job.Deadline == 0 {
		seconds := (w.WarmUp + w.Duration).Seconds() + ratio(float64(w.Records), w.Rate)
		if w.Records > 0 && w.Rate == 0 || w.Backlog > 0 {
			seconds += unknownLength.Seconds()
		}
		// As long again is for consumers that have fallen behind.
		job.Deadline = d.StartTimeout + 2*time.Duration(min(seconds, 2*longestRun.Seconds()))*time.Second + toFinish
	}
	return job
}

func (d *Distributed) runTrial(t *lab.T, w Workload) (figures, map[string]time.Duration) {
	if d.unstartable != "" {
		giveUp(t, "not tried, as the workers of an earlier cell did not start: "+d.unstartable)
	}
	r, connection := attempt.Env(t), attempt.Env(t).Route()
	t.Must(d.Launcher.CanReach(connection.Bootstrap...))
	for _, broker := range r.Brokers {
		t.Must(d.Launcher.CanReach(broker.Address))
	}

	t.Step("make the topics")
	made, signals := makeTopics(t, w), topic.Create(t, topic.Spec{Partitions: 1, Wishes: uncompacted}).Name()
	job, spentBefore := d.Job(w), d.spent
	var err error
	job.Orders, err = json.Marshal(orders{
		Format: wireFormat, Lab: d.Version, Connection: connection, Workload: w, Topics: made, Signals: signals,
		StartTimeout: d.StartTimeout, Seed: r.Seed, Allowance: max(r.Budget.Limit-d.spent, 0) / int64(w.Workers), Timers: r.Timers,
	})
	t.Must(err)

	t.Step("start %d workers, as the Job %s", w.Workers, job.Name)
	launched, err := d.Launcher.Launch(t.Context(), job)
	t.Must(err)
	c := newCoordinator(newTrialBase(t, w), launched.News())
	c.recorder.watch(d.Watch)
	if d.after != nil {
		c.after = d.after
	}
	// After the topics' own cleanups, so that it runs before them: a producer could make its topic again.
	t.Cleanup(func(ctx context.Context) error { d.charge(r, c); return launched.Remove(ctx) })
	if d.unstartable = c.start(signals, d.StartTimeout); d.unstartable != "" {
		giveUp(t, d.unstartable)
	}
	t.Step("send")
	if missing := c.follow(); missing != "" {
		// What the workers sent after their last reports is not known, so later cells must expect the most.
		d.charge(r, c)
		d.spent = spentBefore + w.writes().Bytes
		if w.Unbounded() {
			d.spent = r.Budget.Limit
		}
		giveUp(t, "a worker is missing, so there are no figures: "+missing)
	}
	t.Reach("the brokers tell where the logs end", func(ctx context.Context) error {
		ends, err := r.Admin.ListedHighWatermarks(ctx, made.names()...)
		if err == nil {
			c.record(history.Event{Type: history.Measure, Name: offsetsInLogs, Value: float64(sumOf(ends))})
		}
		return err
	})

	c.recorder.conclude()
	made.measureCompression(t)

	f := c.history.pool()
	d.charge(r, c)
	if f.limitReached == 1 {
		_ = r.Budget.Spend(r.Budget.Limit + 1) // That ends the run, as it does when the lab sends.
	}
	if w.FindMax {
		// The judge sees only the trial that ends the search, so the others are checked here.
		if flaws := c.flaws(); flaws != "" && !f.endsASearch() {
			giveUp(t, fmt.Sprintf("the search cannot go by its trial at %s records/s: %s", rounded(w.Rate), flaws))
		}
		// The next trial needs their room.
		t.Must(launched.Remove(t.Context()))
		append(made, topicSet{Names: []string{signals}}).delete(t)
	}
	return f, c.recorder.latencies()
}

// charge adds to the budget what the workers have reported since it was last called.
func (d *Distributed) charge(r *env.Env, c *coordinator) {
	for _, w := range c.workers {
		bytes := w.bytes - w.charged
		d.spent, w.charged = d.spent+bytes, w.bytes
		r.Bytes.Add(bytes)
		_ = r.Budget.Spend(bytes) // Their allowances kept them within it.
	}
}

func sumOf(offsets map[string]map[int32]int64) (sum int64) {
	for _, partitions := range offsets {
		for _, offset := range partitions {
			sum += offset
		}
	}
	return sum
}
