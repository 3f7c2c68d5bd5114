package hunt

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/faults"
)

const (
	shortestRound = 6 * time.Second
	// longestBrokerFaults ends a chain of them, however many were drawn.
	longestBrokerFaults = 16 * time.Second
	// overlap is how long before one fault's end the next begins, if it is to follow at once.
	overlap = 100 * time.Millisecond
)

// drawing makes one round's faults from a seed.
type drawing struct {
	*rand.Rand
	round  *scenario.Scenario
	target scenario.Cluster
	theme
	// noticed and evicted are how long the cluster takes to find a broker, and a member, gone.
	noticed, evicted time.Duration
}

// draw gives a round its faults and its duration. It takes only some kinds of each family, so that those come often.
func (d drawing) draw(m mix) {
	var chosen [families][]*faults.Kind
	for f := range families {
		chosen[f] = d.someOf(m, f)
	}
	d.round.Faults, d.round.Duration = nil, shortestRound
	d.onBrokers(chosen[onLiveBrokers], chosen[onBrokerProcesses])
	for _, f := range []family{onTopics, onPeerRequests, onClients, onClientRequests} {
		for n := d.count(f); n > 0 && chosen[f] != nil; n-- {
			d.add(d.fault(pick(d, chosen[f]), f))
		}
	}
	slices.SortStableFunc(d.round.Faults, func(a, b faults.Fault) int { return cmp.Compare(a.At, b.At) })
}

// someOf is never empty, if the mix and the theme have the family.
func (d drawing) someOf(m mix, f family) (kinds []*faults.Kind) {
	for _, o := range m {
		if o.family == f && d.takes(o) {
			kinds = append(kinds, o.kind)
		}
	}
	if kinds == nil {
		return nil
	}
	d.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
	return kinds[:1+d.IntN(len(kinds))]
}

func (d drawing) count(f family) int { return (d.most[f]+1)/2 + d.IntN(d.most[f]/2+1) }

func pick[T any](d drawing, from []T) T { return from[d.IntN(len(from))] }

func (d drawing) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(d.Float64()*float64(most-least))).Round(scenario.Step)
}

// scaled is as likely to fall in each order of magnitude.
func (d drawing) scaled(least, most time.Duration) time.Duration {
	return time.Duration(float64(least) * math.Pow(float64(most)/float64(least), d.Float64())).Round(scenario.Step)
}

// add aims a third of the faults at a state that the round can get into.
func (d drawing) add(f faults.Fault) {
	states := []faults.State{faults.Rebalance, faults.Committing}
	if d.round.Hunt.Workload == scenario.Transactions {
		states = append(states, faults.OpenTransaction)
	}
	if slices.ContainsFunc(d.round.Faults, func(other faults.Fault) bool {
		return other.Who != faults.App && !other.Do.OnRequest && other.At < f.At
	}) {
		states = append(states, faults.Election, faults.ISRChange)
	}
	if d.IntN(3) == 0 {
		f.When = pick(d, states)
	}
	d.round.Faults = append(d.round.Faults, f)
}

func (d drawing) fault(kind *faults.Kind, of family) faults.Fault {
	f := faults.Fault{At: d.between(0, d.round.Duration-2*scenario.Settling), Do: kind, Who: victimsOf(kind)[of]}
	if f.Who == faults.App {
		f.Victim = pick(d, d.round.Instances())
	}
	if slices.Contains(kind.Required, "by") {
		f.By = d.scaled(50*time.Millisecond, 2*time.Second)
	}
	switch of {
	case onClients:
		f.At /= 2 // So that the round need seldom be longer for it.
		d.last(&f, d.evicted)
	case onClientRequests, onPeerRequests:
		d.aimAtRequest(&f)
	}
	return f
}

// last gives a fault its length. Half outlast a timeout, so that the cluster acts on them.
func (d drawing) last(f *faults.Fault, timeout time.Duration) {
	if f.For = d.outlasting(timeout); d.IntN(2) == 0 {
		f.For = d.scaled(200*time.Millisecond, timeout)
	}
	d.makeTimeFor(*f)
}

func (d drawing) outlasting(timeout time.Duration) time.Duration {
	return timeout + d.between(time.Second/2, 3*time.Second)
}

func (d drawing) makeTimeFor(f faults.Fault) {
	d.round.Duration = max(d.round.Duration, f.At+f.For+scenario.Settling)
}

func (d drawing) onBrokers(live, restarting []*faults.Kind) {
	var kinds []*faults.Kind
	for f, chosen := range [families][]*faults.Kind{onLiveBrokers: live, onBrokerProcesses: d.withinPromise(restarting)} {
		for n := d.count(family(f)); n > 0 && chosen != nil; n-- {
			if kind := pick(d, chosen); !losesData(kind) || !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	d.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
	if d.target.Attached {
		kinds = kinds[:min(1, len(kinds))] // Someone else's cluster must be whole again before it loses another broker.
	}
	if d.handsOver && !d.target.Attached && len(d.target.BrokerIDs()) >= safeReplicas {
		d.handOver(kinds)
	} else {
		d.chain(kinds)
	}
}

// handOver takes out a majority, and then in turn those that the last fault spared, each until the cluster has acted on it.
func (d drawing) handOver(kinds []*faults.Kind) {
	ids := d.shuffledBrokers()
	struck, spared, at := ids[:len(ids)/2+1], ids[len(ids)/2+1:], time.Second
	for i := 0; i < len(kinds) && at <= longestBrokerFaults; i++ {
		f := faults.Fault{Do: kinds[i], At: at, For: d.outlasting(d.noticed), Who: nodeList(struck)}
		d.makeTimeFor(f)
		d.round.Faults = append(d.round.Faults, f)
		struck, spared, at = spared, struck, at+f.For-overlap
	}
}

// chain has each fault begin while the last one lasts, as it ends, or soon after.
// Its victims have a role, or are a majority, or are those that the last one spared.
func (d drawing) chain(kinds []*faults.Kind) {
	last := faults.Fault{For: time.Second}
	for _, kind := range kinds {
		end := last.At + last.For
		f := faults.Fault{Do: kind, At: pick(d, []time.Duration{d.between(last.At, end), end - overlap, end + d.between(0, 2*time.Second)})}
		if f.At > longestBrokerFaults {
			break
		}
		d.last(&f, d.noticed)
		switch kind {
		case faults.Delay:
			f.By = d.scaled(50*time.Millisecond, 2*time.Second)
		case faults.SkewClock:
			f.By = d.scaled(time.Second, 10*time.Minute) * pick(d, []time.Duration{-1, 1})
		}
		f.Who = d.victims(kind, last.Who.Nodes())
		d.add(f)
		last = f
	}
}

// withinPromise keeps a fault that takes a broker's data apart from every other that ends a broker. With
// min.insync.replicas=2, Kafka promises to survive one unclean shutdown at a time (KIP-966).
func (d drawing) withinPromise(kinds []*faults.Kind) []*faults.Kind {
	if len(kinds) > 0 && losesData(kinds[0]) {
		return kinds[:1]
	}
	return slices.DeleteFunc(kinds, losesData)
}

func (d drawing) shuffledBrokers() []int32 {
	ids := d.target.BrokerIDs()
	d.Shuffle(len(ids), func(a, b int) { ids[a], ids[b] = ids[b], ids[a] })
	return ids
}

func (d drawing) victims(kind *faults.Kind, last []int32) faults.Role {
	ids := d.shuffledBrokers()
	roles := slices.DeleteFunc([]faults.Role{faults.Leader, faults.Follower, faults.Coordinator, faults.Controller}, func(who faults.Role) bool {
		return d.round.Lacks(faults.Fault{Do: kind, Who: who}, d.target) != "" || who == faults.Controller && (losesData(kind) || kind == faults.FillDisk)
	})
	spared := slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return slices.Contains(last, id) })
	switch {
	case losesData(kind) || d.target.Attached || len(ids) < safeReplicas:
		return pick(d, append(roles, nodeList(ids[:1])))
	case last != nil && len(spared) > 0 && d.IntN(2) == 0:
		return nodeList(spared)
	default:
		return pick(d, []faults.Role{pick(d, roles), nodeList(ids[:1]), nodeList(ids[:len(ids)/2+1])})
	}
}
