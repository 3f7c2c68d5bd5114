package workerproc

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// A poll that stays empty for this long ends the batch, so that the last few
// records of a partition get committed too.
const idleAfter = 100 * time.Millisecond

type member struct {
	job     Job
	handler lab.Handler
	report  func(history.Event)
	inHand  hand
	closing atomic.Bool

	// busy is held for each record and each commit, and guards what follows. A
	// rebalance waits for it, on a goroutine of the library's choosing.
	busy     sync.Mutex
	consumer driver.Consumer
	output   *output
	// batch is what the next commit covers.
	batch batch
	// failures counts the handler's errors on the record that each partition is stuck at.
	failures  map[driver.Place]int
	processed int
	// overslept is how much longer than asked the last records took.
	overslept time.Duration
}

func newMember(job Job, handler lab.Handler, report func(history.Event)) *member {
	job.Connection = job.Connection.Reporting(func(text string, count int64) {
		report(history.Event{Type: history.Retry, Error: text, Count: count})
	})
	return &member{job: job, handler: handler, report: report, batch: newBatch(), failures: map[driver.Place]int{}}
}

func (m *member) run(ctx context.Context, library driver.Library, join <-chan struct{}) error {
	// A linked library joins as it is opened. A driver does so at its first poll, and opening it is the slow part.
	if m.job.Program == nil && !m.standBy(ctx, join) {
		return nil
	}
	if err := m.connect(ctx, library); err != nil {
		return err
	}
	defer m.output.close()
	defer m.leave()
	m.report(history.Event{Type: history.Settings, Name: library.Name(), Settings: m.consumer.Settings()})
	if m.job.Program != nil && !m.standBy(ctx, join) {
		return nil
	}

	var queue sync.WaitGroup
	defer queue.Wait()
	if m.job.Queue {
		queue.Go(func() { m.workOffQueue(ctx) })
	}
	for ctx.Err() == nil {
		records, err := m.consumer.Poll(idleAfter)
		m.reportError(err)
		m.inHand.add(records)
		switch {
		case m.job.Pause:
			m.reportError(m.consumer.SetPaused(m.inHand.size() > 0))
		case m.job.Queue:
		case m.job.CommitFirst:
			m.commitThenProcess(ctx, len(records) == 0)
		default:
			m.processThenCommit(ctx, len(records) == 0)
		}
	}
	return nil
}

// standBy is false if the worker is to end without having joined.
func (m *member) standBy(ctx context.Context, join <-chan struct{}) bool {
	if !m.job.StandBy {
		return true
	}
	m.report(history.Event{Type: history.Ready})
	select {
	case <-join:
		return true
	case <-ctx.Done():
		return false
	}
}

func (m *member) reportError(err error) {
	if err != nil {
		m.report(errorEvent(err))
	}
}

// The names of the client errors that are a driver.Fatal or a driver.Lack.
const fatal, unsupported, lack = "fatal", "unsupported", "lack"

func errorEvent(err error) history.Event {
	e := history.Event{Type: history.ClientError, Error: err.Error()}
	if cause, ok := errors.AsType[driver.Fatal](err); ok {
		if e.Name, e.Code = fatal, cause.Code; cause.Unsupported {
			e.Name = unsupported
		}
	}
	if _, ok := errors.AsType[driver.Lack](err); ok {
		e.Name = lack
	}
	return e
}

// FatalIn is the fatal error that a member's event reports, if it does.
func FatalIn(e history.Event) (_ driver.Fatal, ok bool) {
	if e.Type != history.ClientError || e.Name == "" {
		return driver.Fatal{}, false
	}
	if e.Name == lack {
		return driver.Fatal{Err: driver.Lack(e.Error), Unsupported: true}, true
	}
	return driver.Fatal{Err: errors.New(e.Error), Code: e.Code, Unsupported: e.Name == unsupported}, true
}

func (m *member) processThenCommit(ctx context.Context, idle bool) {
	for m.processNext(ctx) {
	}
	m.busy.Lock()
	defer m.busy.Unlock()
	if idle || m.batch.records >= m.job.Batch {
		m.commit(ctx)
	}
}

func (m *member) commitThenProcess(ctx context.Context, idle bool) {
	if !idle && m.inHand.size() < m.job.Batch {
		return
	}
	m.busy.Lock()
	for _, r := range m.inHand.all() {
		m.batch.add(r)
	}
	m.commit(ctx)
	m.busy.Unlock()
	for m.processNext(ctx) {
	}
}

func (m *member) workOffQueue(ctx context.Context) {
	const lookAgain = 5 * time.Millisecond
	for await.Sleep(ctx, lookAgain) {
		m.processThenCommit(ctx, true)
	}
}
