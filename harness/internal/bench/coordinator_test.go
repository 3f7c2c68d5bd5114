package bench

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/bench/remote"
	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/lab"
)

// coordinating gives body a coordinator with no workers or brokers behind it, on a fake clock. It returns the history.
func coordinating(t *testing.T, w Workload, body func(*coordinator, chan<- remote.News)) (events []history.Event) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		ctx, environment, news := t.Context(), &env.Env{Note: func(string) {}, Usage: new(env.Usage)}, make(chan remote.News, w.Workers)
		require.NoError(t, attempt.Run(ctx, attempt.Options{Env: environment, Dir: dir, Cleanup: ctx}, func(a *attempt.Attempt) {
			body(newCoordinator(newTrialBase((*lab.T)(a), w), news), news)
		}))
	})
	for event, err := range historyfile.Read(evidence.HistoryPath(dir)) {
		require.NoError(t, err)
		require.Empty(t, event.Error)
		events = append(events, event)
	}
	return events
}

func TestAWorkerIsReadyOnceItHasAnsweredAndItsLogIsRead(t *testing.T) {
	var unread, read, uncalled string
	var waited time.Duration
	coordinating(t, Workload{Workers: 1}, func(c *coordinator, news chan<- remote.News) {
		brokers, began := &signals{heard: make(chan signal, 1)}, time.Now()
		brokers.heard <- signal{Kind: answerSignal, Instance: "first"}
		news <- remote.News{Waiting: "its log cannot be read"}
		_, unread = c.awaitAnswers(brokers, 0, time.Hour)
		waited = time.Since(began)
		news <- remote.News{Line: "worker-0"}
		_, read = c.awaitAnswers(brokers, 0, time.Hour)
		_, uncalled = c.awaitAnswers(brokers, 1, time.Minute)
	})
	require.Equal(t, "not every worker was ready within 1h0m0s (--start-timeout): worker-0: its log cannot be read", unread)
	require.Equal(t, time.Hour, waited)
	require.Empty(t, read)
	require.Equal(t, "not every worker answered the call to start within 1m0s: worker-0: it runs, but has not answered through the brokers", uncalled)
}

func TestSecondsThatWereLostJoinTheNext(t *testing.T) {
	events := coordinating(t, Workload{Workers: 3, Rate: 900}, func(c *coordinator, _ chan<- remote.News) {
		c.schedule.Start = c.recorder.lastAt
		for second := 1; second <= 5; second++ {
			for i, w := range c.workers {
				if second != i+1 {
					c.take(w, &workerReport{At: time.Duration(second) * time.Second, Totals: totals{Sent: traffic.Sent{Due: 300 * int64(second)}}})
					c.mergeSeconds()
				}
			}
		}
	})
	var offered []float64
	for _, e := range events {
		if e.Name == "offered_per_second" {
			offered = append(offered, e.Value)
		}
	}
	require.Equal(t, []float64{900, 900}, offered, "over the first four seconds, and the fifth")
}
