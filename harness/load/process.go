package load

import (
	"fmt"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/run/workerproc"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// NewProcess is NewProducer in a process of its own, whichever the library, so that package fault can kill and pause it.
func NewProcess(t *lab.T, to *topic.Topic, settings client.Producer) *Producer {
	library, err := workerproc.Separate(attempt.Env(t).Library)
	t.Must(err)
	return connect(t, library, to, settings)
}

// Name is the producer's name in the history.
func (p *Producer) Name() string { return p.sender.Name }

// Undergo makes the producer a fault.Victim. A kill ends its streams, and its open sends as unknown.
func (p *Producer) Undergo(t *lab.T, action string) {
	if p.process == nil {
		t.Must(fmt.Errorf("to %s a producer, make it with load.NewProcess", action))
	}
	switch cluster.Action(action) {
	case cluster.Kill:
		p.killed.Store(true)
		p.process.Kill()
	case cluster.Pause:
		t.Must(p.process.Pause(t.Context()))
	case cluster.Resume:
		t.Must(p.process.Resume(t.Context()))
	default:
		t.Must(fmt.Errorf("cannot %s a producer", action))
	}
}
