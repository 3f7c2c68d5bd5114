package scenario

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/faults"
)

const (
	// A broker needs this long to rejoin. Sooner, the next fault could take the quorum.
	brokerRecovery = 8 * time.Second
	clientRecovery = 2 * time.Second
	// restartTakes is about one broker's part in a rolling restart.
	restartTakes = 10 * time.Second
)

// Draw replaces the faults with a schedule that the seed, the duration and what the
// target can do decide. Faults follow each other, so that a sound system loses nothing.
func (s *Scenario) Draw(seed int64, target Cluster) error {
	possible := s.possible(target)
	if len(possible) == 0 {
		return errors.New("no fault is possible here; give the scenario an app, or pass --faults FILE")
	}
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	between := func(least, most time.Duration) time.Duration {
		const step = 100 * time.Millisecond
		return (least + time.Duration(random.Int64N(int64(most-least)))).Truncate(step)
	}
	// A long run spreads the faults out, to stay within their limit.
	pause := s.Duration / mostFaults
	s.Name, s.Faults = fmt.Sprintf("%s-seed-%d", s.Name, seed), nil
	for at := between(0, min(4*time.Second, s.Duration/2)); at < s.Duration && len(s.Faults) < mostFaults; {
		f := possible[random.IntN(len(possible))]
		f.At = at
		takes, recovery := time.Duration(0), clientRecovery
		switch {
		case f.Do == faults.RollingRestart && f.Who == faults.Brokers:
			takes = time.Duration(len(target.brokers())) * restartTakes
		case f.Do == faults.RollingRestart:
			takes = time.Duration(s.App.Instances) * clientRecovery
		case !f.Do.OnRequest:
			f.For = between(time.Second, 8*time.Second)
			takes = f.For
		}
		if slices.Contains(f.Do.Required, "by") {
			f.By = between(100*time.Millisecond, time.Second)
		}
		if f.OnBrokers() {
			recovery = brokerRecovery
		}
		if f.Do == faults.RollingRestart && at+takes > s.Duration && len(possible) > 1 {
			possible = slices.DeleteFunc(possible, func(other faults.Fault) bool { return other.Do == f.Do && other.Who == f.Who })
			continue
		}
		s.Faults = append(s.Faults, f)
		at += (takes + max(between(recovery, recovery+3*time.Second), pause)).Truncate(100 * time.Millisecond)
	}
	return nil
}

// possible leaves out adding partitions, which reorders keys on any cluster, and all that leaves a cluster changed. The app stands for
// as many victims as the brokers' roles together: it is what the user came to test.
func (s *Scenario) possible(target Cluster) (possible []faults.Fault) {
	brokerRoles := []faults.Role{faults.Leader, faults.Follower, faults.Controller, faults.Coordinator}
	roles := brokerRoles
	if s.App != nil {
		roles = slices.Concat(roles, slices.Repeat([]faults.Role{faults.App}, len(brokerRoles)))
		possible = append([]faults.Fault{{Do: faults.RollingRestart, Who: faults.App}}, s.aimed()...)
	}
	for _, kind := range faults.All {
		for _, who := range roles {
			if slices.Contains(kind.Required, "who") && slices.Contains(kind.Roles, who) && !kind.Action.Alters() {
				possible = append(possible, faults.Fault{Do: kind, Who: who})
			}
		}
	}
	possible = append(possible, faults.Fault{Do: faults.RollingRestart, Who: faults.Brokers})
	if s.Load.Producer.Acks != client.AcksNone && !s.Load.Direct() {
		possible = append(possible, faults.Fault{Do: faults.DropResponse, Who: faults.Load})
	}
	for i := range possible {
		s.setDefaults(&possible[i])
	}
	return slices.DeleteFunc(possible, func(f faults.Fault) bool { return s.Lacks(f, target) != "" })
}

// aimed are the faults that wait for the moments at which an app has most to lose. Kills weigh most, as only they end what it holds in memory.
func (s *Scenario) aimed() (list []faults.Fault) {
	if s.App.forbidsWatch() {
		return nil
	}
	const killWeighs = 12
	var moments []faults.State
	if !s.Load.Direct() {
		moments = append(moments, faults.Committing)
	}
	if s.App.Query == nil || s.App.Outputs != nil {
		moments = append(moments, faults.Producing)
	}
	for _, when := range moments {
		request := faults.Request(when)
		list = append(list, slices.Repeat([]faults.Fault{{Do: faults.Kill, Who: faults.App, When: when}}, killWeighs)...)
		list = append(list, faults.Fault{Do: faults.DropResponse, Who: faults.App, When: when, Request: request}, faults.Fault{Do: faults.DropRequest, Who: faults.App, When: when, Request: request})
	}
	return list
}
