package workerproc

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/payload"
)

// output is where a member's handler sends.
type output struct {
	job    Job
	report func(history.Event)
	// producer is nil if the group has no output topic.
	producer driver.Producer
	// txn names the open transaction, if there is one, and begun counts them.
	txn   string
	begun int
}

// connect holds busy, because the library may call the listener before it returns.
func (m *member) connect(ctx context.Context, library driver.Library) (err error) {
	m.busy.Lock()
	defer m.busy.Unlock()
	job, out := m.job, &output{job: m.job, report: m.report}
	m.output = out
	settings := client.Producer{TransactionalID: job.TransactionalID, NoIdempotence: !slices.Contains(library.Traits(), client.Idempotence)}
	if job.TransactionalID != "" {
		m.consumer, out.producer, err = library.NewRelay(job.Connection, job.Membership, m, settings)
	} else if m.consumer, err = library.NewConsumer(job.Connection, job.Membership, m); err == nil && job.Output != "" {
		out.producer, err = library.NewProducer(job.Connection, settings)
	}
	if await.IsFinal(err) {
		return m.gaveUp(err)
	} else if err != nil || out.producer == nil {
		return err
	}
	// This also aborts what a predecessor left open, which would hold up the group's offsets.
	return m.gaveUp(out.producer.Connect(ctx, job.Output))
}

// gaveUp reports an error that ends the worker as the client's, so that it does not pass for the lab's.
func (m *member) gaveUp(err error) error {
	if await.IsFinal(err) {
		m.reportError(err)
	} else if err != nil && !errors.Is(err, context.Canceled) {
		m.reportError(driver.Fatal{Err: err})
	}
	return err
}

func (o *output) close() {
	if o.producer != nil {
		o.producer.Close()
	}
}

// begin opens a transaction, if the job has them and none is open.
func (o *output) begin() error {
	if o.job.TransactionalID == "" || o.txn != "" {
		return nil
	}
	o.begun++
	o.txn = fmt.Sprintf("%s/%d", o.job.Name, o.begun)
	return o.producer.Begin()
}

func (o *output) send(key, value []byte) error {
	if o.producer == nil {
		exitOn(errors.New("a handler can send only in a group with an Output"))
	}
	e := history.Event{Type: history.SendStart, Topic: o.job.Output, ID: payload.ID(value), Key: payload.Key(key), Txn: o.txn, Start: o.job.Clock.Now()}
	o.report(e)
	e.Type = history.Send
	answered := make(chan driver.Receipt, 1)
	o.producer.Send(context.Background(), driver.Record{Topic: o.job.Output, Key: key, Value: value}, func(r driver.Receipt) { answered <- r })
	receipt := <-answered
	o.report(receipt.Ends(e, client.Producer{}))
	return receipt.Err
}

func (o *output) commit(ctx context.Context) error {
	// First as unknown, because the process may be killed before it can tell.
	e := history.Event{Type: history.Transaction, Name: "commit", Txn: o.txn, Start: o.job.Clock.Now(), Status: history.Unknown}
	o.report(e)
	receipt := o.producer.End(context.WithoutCancel(ctx), true)
	o.report(receipt.Ends(e, client.Producer{}))
	o.txn = ""
	return receipt.Err
}
