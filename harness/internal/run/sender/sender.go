// Package sender connects a producer of the library under test, for the steps that send.
package sender

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// Sender is a producer that is closed when the attempt ends.
type Sender struct {
	driver.Producer
	// Name is its name in the history.
	Name string
	// Resolved is its settings, with the defaults spelled out.
	Resolved client.Producer
	// Background is work that must end before it is closed.
	Background sync.WaitGroup
}

// Connect returns once the producer knows a topic's leaders. Its settings go into the history.
func Connect(t *lab.T, library driver.Library, topic string, settings client.Producer) *Sender {
	r := attempt.Env(t)
	// franz-go would do without in silence, and librdkafka would give up.
	settings.NoIdempotence = settings.NoIdempotence || r.LacksAPIs(kmsg.InitProducerID) != ""
	settings.TransactionalID = r.TransactionalID(settings.TransactionalID)
	producer, err := library.NewProducer(attempt.Env(t).Route(), settings)
	t.Must(err)
	s := &Sender{Producer: producer, Name: r.Label("producer"), Resolved: driver.Resolve(settings)}
	t.Cleanup(func(context.Context) error {
		s.Background.Wait()
		s.Close()
		return nil
	})
	t.Record(history.Event{Type: history.Settings, Actor: s.Name, Name: library.Name(), Settings: s.Settings()})
	t.Reach(s.Name+" is connected", func(ctx context.Context) error { return s.Connect(ctx, topic) })
	return s
}
