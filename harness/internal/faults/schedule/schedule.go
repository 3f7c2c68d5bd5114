// Package schedule inflicts a list of faults on any workload, each at its time and on whoever has its role then.
package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// Workload is what a schedule must know of the load that it runs beside.
type Workload struct {
	// Began is when the schedule's time starts. A fault with no length of its own lasts until Duration.
	Began, Duration time.Duration
	// Topics are those that a restarted broker must be in sync on. Leader and follower are
	// roles in a Partition of the first, which is also the one that grows.
	Topics    []*topic.Topic
	Partition int32
	Grown     func()
	// Group is the one whose coordinator is a role.
	Group string
	// Clients has the victims that are no brokers.
	Clients map[faults.Role][]faults.Victim

	// Load sends the load. It must go on while a fault is pending, or that would strike an idle system.
	Load func(faultsPending func() bool)
	// Begun and Over, unless nil, are told when the i-th fault strikes, and when it has been undone. Over returns the time that counts as that fault's.
	Begun func(i int)
	Over  func(i int) (from, to time.Duration)
	// States lists the states that a client is in now or, for any other name, those of the whole workload. Only faults that are aimed need it.
	States func(victim string) []faults.State
	// Search lets every fault miss, as one that is aimed always may: if it finds no victim, no traffic or not its state before the load ends, the others go on.
	Search bool
}

// Prepare does beforehand what would hold up a fault.
func Prepare(t *lab.T, list []faults.Fault) {
	for _, f := range list {
		if f.Version != "" {
			_, err := attempt.Env(t).Alter(t.Context(), cluster.Order{Action: cluster.Fetch, Version: f.Version})
			t.Must(err)
		}
	}
}

// Play runs the load, and gives each fault a goroutine, as they may overlap and some take
// seconds. It returns once all of them are undone, with each one's victim in the history.
func Play(t *lab.T, list []faults.Fault, w Workload) {
	a, taken := (*attempt.Attempt)(t), &reservations{}
	mayMiss := (*lab.T)(a.With(attempt.Env(t).MissingAt(time.Now().Add(w.Began + w.Duration - t.Now()))))
	var running sync.WaitGroup
	var pending atomic.Int64
	pending.Store(int64(len(list)))
	var last chan struct{}
	for i, f := range list {
		t := t
		if w.Search || f.When != "" {
			t = mayMiss
		}
		active := &activeFault{
			Fault: f, Workload: w, t: t.Case(fates.FaultCase(i)), env: attempt.Env(t), taken: taken, fired: sync.OnceFunc(func() { pending.Add(-1) }),
		}
		over := make(chan struct{})
		if f.Do.WaitsForEarlier() {
			active.after, last = last, over
		}
		running.Go(func() { defer close(over); a.Aside(func() { active.play(i) }) })
	}
	a.Aside(func() { w.Load(func() bool { return pending.Load() > 0 }) })
	running.Wait()
	a.AbortIfCancelled()
}

type activeFault struct {
	faults.Fault
	Workload
	t     *lab.T
	env   *env.Env
	taken *reservations
	// fired is called once the fault needs the load no longer than planned.
	fired func()
	// after, unless nil, closes when a fault is over that this one must not overtake.
	after chan struct{}
	// met has the states in which it struck. It is safe for concurrent use.
	met sync.Map
	hit atomic.Bool
}

func (f *activeFault) play(i int) {
	f.t.Elapse(f.Began + f.At - f.t.Now())
	if f.after != nil {
		<-f.after // It ends with the attempt, if not before.
		(*attempt.Attempt)(f.t).AbortIfCancelled()
	}
	struck, start := fates.Nobody, f.t.Now()
	f.try(func() {
		reserved := f.aim()
		start = f.t.Now()
		if f.Begun != nil {
			f.Begun(i)
		}
		if f.Do.InTurn {
			struck = "each in turn"
			f.strikeEach()
		} else {
			struck = f.strikeAtOnce(reserved)
		}
	})
	if !f.hit.Load() {
		struck = fates.Nobody
	}
	f.fired()
	over := history.Event{Type: history.Scheduled, Name: f.String(), Actor: struck, Start: start, Text: f.statesMet()}
	if f.Over != nil {
		over.Start, over.T = f.Over(i)
	}
	f.t.Record(over)
}

// strikeAtOnce chooses the victims, unless aim has reserved them, strikes them together, and heals them when the fault's time is up.
func (f *activeFault) strikeAtOnce(victims []faults.Victim) (struck string) {
	switch {
	case victims != nil:
	case f.Who == faults.Everyone || f.Who.Nodes() != nil:
		f.t.Reach(fmt.Sprintf("the victims of %q are free", f.Fault), func(context.Context) error {
			victims = f.everyone() // One may have been removed meanwhile.
			return f.taken.takeAll(victims)
		})
	case f.Do.OnRequest && (f.OnBrokers() || f.env.MayMiss()):
		return f.strikeRequests()
	default:
		victims = append(victims, f.reserve(f.holders))
	}
	var names []string
	for _, victim := range victims {
		defer f.taken.release(victim)
		names = append(names, victim.Name)
	}
	a, heals := (*attempt.Attempt)(f.t), make([]func(), len(victims))
	a.Together(len(victims), func(i int) {
		_, isBroker := victims[i].Process.(fault.Broker)
		if !f.try(func() { heals[i] = f.inject(victims[i]) }) && isBroker && f.Do.Action != "" {
			env.Inflict(f.t, victims[i].Process, cluster.Heal) // A fault that misses may still be in force.
		}
	})
	if heals = slices.DeleteFunc(heals, func(heal func()) bool { return heal == nil }); len(heals) > 0 {
		f.fired()
		f.t.Elapse(cmp.Or(f.For, f.Duration-f.At))
		a.Together(len(heals), func(i int) { f.try(heals[i]) })
	}
	return strings.Join(names, ", ")
}

// strikeRequests reserves nobody, so that such faults overlap each other and the rest.
func (f *activeFault) strikeRequests() (name string) {
	victim := faults.Victim{Name: "the brokers"}
	if !f.OnBrokers() {
		victim = f.inOrder(f.everyone())[0]
	}
	f.try(func() { f.inject(victim) })
	return victim.Name
}

// clientRollout is the time between two clients' restarts. A user's program has no readiness that the lab could wait for.
const clientRollout = 2 * time.Second

// strikeEach waits for each victim to be back at work before it strikes the next, as an operator would.
func (f *activeFault) strikeEach() {
	for _, victim := range f.everyone() {
		f.reserve(func(context.Context) ([]faults.Victim, error) { return []faults.Victim{victim}, nil })
		if !slices.ContainsFunc(f.everyone(), func(still faults.Victim) bool { return still.Name == victim.Name }) {
			continue // It was removed meanwhile.
		}
		if heal := f.inject(victim); heal != nil {
			f.t.Elapse(f.For)
			heal()
		}
		switch node, isNode := victim.Process.(fault.Broker); {
		case !isNode:
			f.t.Elapse(clientRollout)
		case slices.Contains(f.env.BrokerIDs(), int32(node)):
			f.t.Reach(victim.Name+" has rejoined", node.Joined)
			f.t.Reach(victim.Name+" is in sync", f.inSync(node))
		default:
			fault.ActiveController(f.t)
		}
		f.taken.release(victim)
	}
}

func (f *activeFault) inject(victim faults.Victim) (heal func()) {
	f.t.Step("%s: %s", f.Fault, victim.Name)
	defer f.holdProduce(victim)()
	if !f.Search {
		f.env.Note(fmt.Sprintf("%4.0f s  %s: %s", (f.t.Now() - f.Began).Seconds(), f.Fault, victim.Name))
	}
	for n := range max(f.Times, 1) {
		if n > 0 && f.env.MayMiss() && f.loadIsOver() {
			break
		}
		if !f.Do.OnRequest {
			f.noteStates(victim)
		}
		heal = f.Do.Inject(f.t, victim, f.Fault)
		if f.Do.OnRequest {
			f.noteStates(victim) // Its request may have been long in coming.
		}
		f.hit.Store(true)
	}
	return heal
}

func (f *activeFault) inSync(broker fault.Broker) lab.Condition {
	var names []string
	for _, t := range f.Topics {
		names = append(names, t.Name())
	}
	return func(ctx context.Context) error { return f.env.Admin.InSync(ctx, int32(broker), names...) }
}
