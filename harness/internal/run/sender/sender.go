// Package sender connects a producer of the library under test, for the steps that send.
package sender

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/await"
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
func Connect(t *lab.T, library driver.Library, topic string, partitions int, settings client.Producer) *Sender {
	r := attempt.Env(t)
	// franz-go would do without in silence, and librdkafka would give up.
	settings.NoIdempotence = settings.NoIdempotence || r.LacksAPIs(kmsg.InitProducerID) != "" || !slices.Contains(library.Traits(), client.Idempotence)
	settings.TransactionalID = r.TransactionalID(settings.TransactionalID)
	name := r.Label("producer")
	route := (*attempt.Attempt)(t).Reporting(r.Route(), name)
	route.Partitions = partitions
	producer, err := library.NewProducer(route, settings)
	t.Must(err)
	s := &Sender{Producer: producer, Name: name, Resolved: driver.Resolve(settings)}
	t.Cleanup(func(context.Context) error {
		s.Background.Wait()
		s.Close()
		return nil
	})
	t.Record(history.Event{Type: history.Settings, Actor: s.Name, Name: library.Name(), Settings: s.Settings()})
	began := t.Now()
	t.Reach(s.Name+" is connected", func(ctx context.Context) error {
		err := s.Connect(ctx, topic)
		if err == nil {
			r.NoteLibrary(library.Name(), "")
		} else if t.Now()-began > connectsWithin && settings.TransactionalID == "" && !await.IsFinal(err) {
			return cmp.Or(cannotConnect(t, library.Name(), topic, err), err)
		}
		return err
	})
	return s
}

// connectsWithin is how long a library may fail to connect to a target that answers the lab's own client.
const connectsWithin = 15 * time.Second

// cannotConnect is a Lack if only this library is unable to talk to the target, and else nil.
func cannotConnect(t *lab.T, library, topic string, cause error) error {
	r := attempt.Env(t)
	if r.HasConnected(library) || r.Disturbed() {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, unanswered := r.Admin.Partitions(ctx, topic); unanswered == nil {
		r.NoteLibrary(library, env.Lack((*attempt.Attempt)(t).TimedOut(fmt.Sprintf("%s cannot connect to the target, though the lab's own client can: %v", library, cause))))
	}
	if lack := r.LacksLibrary(library); lack != "" {
		return lack
	}
	return nil
}
