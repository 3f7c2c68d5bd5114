package chaos

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

// runTimeline sends the load, and gives each fault a goroutine, as they may overlap and some take
// seconds. It returns once all of them are undone.
func (r *trial) runTimeline() {
	a := (*attempt.Attempt)(r.t)
	var running sync.WaitGroup
	var pending atomic.Int64
	pending.Store(int64(len(r.Faults)))
	for i, f := range r.Faults {
		b := &activeFault{trial: r, Fault: f, t: r.t.Case(fates.FaultCase(i)), number: i, struck: sync.OnceFunc(func() { pending.Add(-1) })}
		running.Go(func() { a.Aside(b.play) })
	}
	a.Aside(func() { r.feed.sendLoad(func() bool { return pending.Load() > 0 }) })
	running.Wait()
	a.AbortIfCancelled()
}

// activeFault is one fault of the timeline being played.
type activeFault struct {
	*trial
	scenario.Fault
	t      *lab.T
	number int
	// struck is called once the fault needs the load no longer than planned.
	struck func()
}

func (b *activeFault) play() {
	b.t.Elapse(b.tracker.began + b.At - b.t.Now())
	victim := b.inflict()
	b.struck()
	from, to := b.tracker.faultOver(b.number)
	b.t.Record(history.Event{T: to, Type: history.Mark, Name: fates.FaultMark, Actor: victim, Start: from, Settings: map[string]string{"planned": b.String()}})
}

// inflict returns the victim's name, once the fault is undone.
func (b *activeFault) inflict() string {
	switch {
	case b.Do == scenario.AddPartitions:
		b.addPartitions()
		return b.input.Label()
	case b.Do == scenario.RollingRestart:
		b.restartEach()
		return "each in turn"
	case b.Who == scenario.Generator:
		b.dropResponse(string(b.Who))
		return "the lab's producer"
	}
	victim := b.choose()
	defer b.victimLocks.release(victim)
	switch {
	case b.Do == scenario.DropResponse:
		b.dropResponse(victim.Name())
	case b.Do == scenario.Delay || b.Linked():
		b.impair(victim)
	default:
		b.announce(victim.Name())
		env.Inflict(b.t, victim, cluster.Action(b.Do))
		b.last()
		env.Inflict(b.t, victim, undoing[b.Do])
	}
	return victim.Name()
}

var undoing = map[scenario.Action]cluster.Action{
	scenario.Kill: cluster.Start, scenario.Stop: cluster.Start, scenario.Pause: cluster.Resume, scenario.Isolate: cluster.Heal,
}

func (b *activeFault) announce(victim string) {
	b.t.Step("%s: %s", b.Fault, victim)
	b.env.Note(fmt.Sprintf("%4.0f s  %s: %s", (b.t.Now() - b.tracker.began).Seconds(), b.Fault, victim))
}

// last lets the fault last as planned, but not beyond the load's planned end.
func (b *activeFault) last() {
	b.struck()
	left := b.Duration - b.At
	b.t.Elapse(min(cmp.Or(b.For, left), left))
}

func (b *activeFault) impair(victim fault.Victim) {
	b.announce(victim.Name())
	var path network.Path
	if broker, isBroker := victim.(fault.Broker); isBroker {
		path = network.Around(broker)
	} else {
		path = b.links[victim.Name()].Traffic()
	}
	var impaired *network.Fault
	if b.Do == scenario.Delay {
		impaired = network.Delay(b.t, path, b.By)
	} else {
		impaired = network.Cut(b.t, path)
	}
	b.last()
	impaired.Heal()
}

func (b *activeFault) dropResponse(client string) {
	b.announce(client)
	api := map[scenario.Request]network.API{scenario.Produce: network.Produce, scenario.Commit: network.API(kmsg.OffsetCommit)}[b.Request]
	network.Catch(b.t, b.links[client], api, 1).DropResponse()
}

func (b *activeFault) addPartitions() {
	b.growing.Lock()
	defer b.growing.Unlock()
	b.announce(b.input.Label())
	start := b.t.Now()
	topic.Grow(b.t, b.input, b.To)
	b.feed.stale.Store(true)
	b.t.Record(history.Event{Type: history.Fault, Name: string(b.Do), Actor: b.input.Label(), Start: start})
}

// restartEach waits for each to be back at work before it stops the next, as an operator would.
func (b *activeFault) restartEach() {
	for _, victim := range b.everyone(b.Who) {
		b.t.Reach(victim.Name()+" is free of other faults", func(context.Context) error {
			_, err := b.victimLocks.take(victim)
			return err
		})
		b.announce(victim.Name())
		env.Inflict(b.t, victim, cluster.Stop)
		b.t.Elapse(b.For)
		env.Inflict(b.t, victim, cluster.Start)
		if broker, isBroker := victim.(fault.Broker); isBroker {
			b.t.Reach(victim.Name()+" has rejoined", broker.Joined)
			b.t.Reach(victim.Name()+" is in sync", b.inSync(broker))
		} else {
			b.t.Elapse(instanceRollout)
		}
		b.victimLocks.release(victim)
	}
}

// instanceRollout is the time between two instances' restarts. An app has no readiness that the lab could wait for.
const instanceRollout = 2 * time.Second
