package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/bench/remote"
	"kafkalab/harness/lab"
)

// longestSilence is above any wait in which a worker that is well writes no report.
const longestSilence = 5 * time.Minute

// coordinator starts a trial's workers together, and follows them. All of it happens on the experiment's goroutine.
type coordinator struct {
	*trialBase
	news     <-chan remote.News
	workers  []*remoteWorker
	recorder *recorder
	after    func(time.Duration) <-chan time.Time
	// history has the events that have gone through record, as the judge will see them.
	history *pooled
	// waiting is what holds up the whole job, and noted has the kinds of reason that the user has been told of.
	waiting string
	noted   map[string]bool
	// firstLost ends a sentence, once a worker that had finished has been lost.
	firstLost string
}

// remoteWorker is what the lab knows of a worker.
type remoteWorker struct {
	name  string
	place remote.Place
	// waiting is why it has not started, as far as that is known.
	waiting string
	// instance is empty until it is ready, and round is the last that it has answered.
	instance string
	round    int
	// audible is set once any line of its output has arrived.
	audible bool

	// queue has the reports of the seconds for which other workers' are awaited. A final one stays at its end.
	queue []*workerReport
	// newest arrived at heardAt. current is the one that the histograms stand at.
	newest, current *workerReport
	heardAt         time.Duration
	latencies       map[string]*cumulative
	bytes, charged  int64
}

func (w *remoteWorker) String() string {
	if w.place.Pod == "" {
		return w.name
	}
	return fmt.Sprintf("%s (pod %s)", w.name, w.place.Pod)
}

func (w *remoteWorker) awaited(round int) bool { return w.round < round || !w.audible }

func (w *remoteWorker) finished() bool { return w.newest != nil && w.newest.final() }

func newCoordinator(s *trialBase, news <-chan remote.News) *coordinator {
	c := &coordinator{trialBase: s, news: news, after: time.After, noted: map[string]bool{}}
	var producers, subscriptions []latencySource
	for i := range s.Workers {
		w := &remoteWorker{name: workerName(i), round: -1, latencies: map[string]*cumulative{publish: newCumulative(), endToEnd: newCumulative()}}
		c.workers, producers, subscriptions = append(c.workers, w), append(producers, w.latencies[publish]), append(subscriptions, w.latencies[endToEnd])
	}
	c.recorder = newRecorder(s, producers, subscriptions)
	c.record(history.Event{Type: history.Workers, Count: int64(s.Workers)})
	c.record(history.Event{Type: history.Measure, Name: plannedRate, Value: s.Rate})
	c.record(history.Event{Type: history.Measure, Name: plannedSubscriptions, Value: float64(s.activeSubscriptions())})
	return c
}

func (c *coordinator) record(e history.Event) {
	c.t.Record(e)
	c.history = c.history.see(e)
}

// giveUp ends the attempt as inconclusive.
func giveUp(t *lab.T, reason string) {
	(*attempt.Attempt)(t).Abort(attempt.Ending{Status: history.Unreached, Reason: reason})
}

// start waits until every worker is ready, and then orders the start. It says why if it cannot.
func (c *coordinator) start(topic string, timeout time.Duration) (trouble string) {
	ctx, hangUp := context.WithCancel(c.t.Context())
	defer hangUp()
	signals, err := listen(ctx, attempt.Env(c.t).Route(), topic, c.clock)
	c.t.Must(err)
	if _, trouble = c.awaitAnswers(signals, 0, timeout); trouble != "" {
		return trouble
	}
	var best struct {
		round        int
		called, took time.Duration
	}
	for round, until := 1, c.clock.Now()+longestCalling; round <= fewestRounds || best.took > shortEnough && c.clock.Now() < until; round++ {
		called := c.clock.Now()
		c.t.Must(signals.send(ctx, signal{Kind: callSignal, Round: round}))
		answered, trouble := c.awaitAnswers(signals, round, attempt.Env(c.t).Patience())
		if trouble != "" {
			return trouble
		}
		if best.round == 0 || answered-called < best.took {
			best.round, best.called, best.took = round, called, answered-called
		}
	}
	c.record(history.Event{Type: history.Measure, Name: callTime, Value: best.took.Seconds()})

	c.schedule.Start = c.clock.Now() + notice + 4*best.took
	c.schedule.Measured, c.recorder.lastAt = c.schedule.Start+c.WarmUp, c.schedule.Start
	order := signal{Kind: startSignal, Round: best.round, After: c.schedule.Start - best.called}
	for _, w := range c.workers {
		order.Admitted, w.heardAt = append(order.Admitted, w.instance), c.schedule.Start
	}
	c.t.Must(signals.send(ctx, order))
	return ""
}

// awaitAnswers returns when the last was heard.
func (c *coordinator) awaitAnswers(signals *signals, round int, timeout time.Duration) (last time.Duration, trouble string) {
	expired := c.after(timeout)
	for trouble == "" && slices.ContainsFunc(c.workers, func(w *remoteWorker) bool { return w.awaited(round) }) {
		select {
		case <-c.t.Context().Done():
			c.t.Must(context.Cause(c.t.Context()))
		case <-expired:
			trouble = c.whoIsSilent(round, timeout)
		case news := <-c.news:
			trouble = c.hear(news)
		case heard := <-signals.heard:
			if heard.Kind != answerSignal || heard.Worker < 0 || heard.Worker >= len(c.workers) {
				continue
			}
			w := c.workers[heard.Worker]
			if w.instance = cmp.Or(w.instance, heard.Instance); w.instance != heard.Instance {
				trouble = fmt.Sprintf("%s was started twice", w)
			}
			w.round, last = max(w.round, heard.Round), heard.heardAt
		}
	}
	return last, trouble
}

// whoIsSilent groups the workers that have not answered by what holds them up.
func (c *coordinator) whoIsSilent(round int, timeout time.Duration) string {
	const mostShown = 3
	byReason := map[string][]*remoteWorker{}
	for _, w := range c.workers {
		if w.awaited(round) {
			reason := cmp.Or(w.waiting, c.waiting, "no reason is given")
			if w.audible {
				reason = "it runs, but has not answered through the brokers"
			}
			byReason[reason] = append(byReason[reason], w)
		}
	}
	var said []string
	for _, reason := range slices.Sorted(maps.Keys(byReason))[:min(len(byReason), mostShown)] {
		who := byReason[reason][0].String()
		if others := len(byReason[reason]) - 1; others > 0 {
			who += fmt.Sprintf(" and %d more", others)
		}
		said = append(said, who+": "+reason)
	}
	if round > 0 {
		return fmt.Sprintf("not every worker answered the call to start within %v: %s", timeout, strings.Join(said, "; "))
	}
	return fmt.Sprintf("not every worker was ready within %v (--start-timeout): %s", timeout, strings.Join(said, "; "))
}

// follow takes the reports until every worker has finished, or says which one never will.
func (c *coordinator) follow() (trouble string) {
	c.recorder.openLogs()
	look := time.NewTicker(time.Second)
	defer look.Stop()
	for trouble == "" && slices.ContainsFunc(c.workers, func(w *remoteWorker) bool { return !w.finished() }) {
		select {
		case <-c.t.Context().Done():
			c.t.Must(context.Cause(c.t.Context()))
		case news := <-c.news:
			if trouble = c.hear(news); trouble == "" {
				c.mergeSeconds()
			}
		case <-look.C:
			for _, w := range c.workers {
				if !w.finished() && c.clock.Now()-w.heardAt > longestSilence {
					trouble = fmt.Sprintf("%s has not reported for %v; %s", w, longestSilence, cmp.Or(w.waiting, "its node may be cut off"))
				}
			}
		}
	}
	if trouble == "" {
		c.mergeTheRest()
	}
	return trouble
}

// hear says what is wrong, if the news means that there can be no result.
func (c *coordinator) hear(news remote.News) (trouble string) {
	who, waiting := "the Job", &c.waiting
	if news.Worker != remote.Everyone {
		w := c.workers[news.Worker]
		switch {
		case w.finished():
			// All that it knows is here. Its loss ends the others too, though, and is then the cause to name.
			if news.Lost != "" && c.firstLost == "" {
				c.firstLost = fmt.Sprintf(", after %s: %s", w, news.Lost)
			}
			return ""
		case news.Place != nil:
			w.place, w.waiting = *news.Place, ""
			return ""
		case news.Line != "":
			w.audible = true
			return c.take(w, reportIn(news.Line))
		}
		who, waiting = w.String(), &w.waiting
	}
	if news.Lost != "" {
		return who + ": " + news.Lost + c.firstLost
	}
	*waiting = news.Waiting
	if kind, _, _ := strings.Cut(news.Waiting, ":"); kind != "" && !c.noted[kind] {
		c.noted[kind] = true
		attempt.Env(c.t).Note("waiting for " + who + ": " + news.Waiting)
	}
	return ""
}
