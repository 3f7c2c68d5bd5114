// Package compare says what changed between two runs, or between two clients of
// one run: behaviour exactly, and speed with statistics. It reads run.json alone,
// so a baseline needs no histories. docs/reference/compare.md gives the rules.
package compare

import (
	"fmt"
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

// Gate is what a comparison looks at, and may fail on.
type Gate string

// The gates.
const (
	GateBoth      Gate = "both"
	GateBehaviour Gate = "behaviour"
	GateSpeed     Gate = "speed"
)

// Options is what the user chose.
type Options struct {
	Gate Gate
	// Clients is empty to compare each client with itself, or else the base's and the new one.
	Clients []string
	// Experiments are patterns, as for a run. None means all.
	Experiments []string
	// MinEffect is the smallest change of a median that counts, in percent.
	MinEffect float64
	Known     []Known
}

// Comparison is what changed. It is also the JSON format.
type Comparison struct {
	// Outcome gives the exit status, and Summary says the same in words.
	Outcome check.Outcome `json:"outcome"`
	Summary string        `json:"summary"`
	Base    Side          `json:"base"`
	New     Side          `json:"new"`
	// SameKind means that NEW must be able to do all that BASE could.
	SameKind bool `json:"same_kind"`
	// Conditions are those that differ between the sides.
	Conditions []Condition `json:"conditions"`
	// Behaviour and Speed are nil if the gate leaves them out.
	Behaviour *Behaviour `json:"behaviour,omitempty"`
	Speed     *Speed     `json:"speed,omitempty"`
	// Stale are the known differences that did not occur.
	Stale []Known `json:"stale_known"`

	sentences []string
	// only is Options.Experiments.
	only []string
}

// Runs compares two runs, which may be the same one if the options name two clients.
// It fails if they have nothing in common, as an empty comparison would pass any gate.
func Runs(base, next *runfolder.Folder, options Options) (*Comparison, error) {
	c := &Comparison{Base: newSide(base), New: newSide(next), only: options.Experiments}
	if len(options.Clients) > 0 {
		if err := c.takeClients(options.Clients); err != nil {
			return nil, err
		}
	}
	pairs, err := selected(pairUp(c.Base, c.New), options.Experiments)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(pairs, pair.onBothSides) {
		return nil, fmt.Errorf("%s and %s have no experiment, client and parameters in common (%s; %s); "+
			"run the same experiments on both, or give --client A,B to compare one client with another",
			base.Dir, next.Dir, c.Base.contents(), c.New.contents())
	}
	c.SameKind = c.Base.Client == c.New.Client && kindOf(base.Target) == kindOf(next.Target)
	c.Conditions = conditions(&base.Run, &next.Run)

	known := newAcceptor(options.Known)
	if options.Gate != GateSpeed {
		c.Behaviour = c.compareBehaviour(pairs, known)
	}
	if options.Gate != GateBehaviour {
		c.Speed = c.compareSpeed(pairs, options.MinEffect, known)
	}
	// These come last, because they keep only their own cells from being gated.
	c.Conditions = append(c.Conditions, paramConditions(pairs)...)
	c.Stale = known.stale(options, pairs)
	c.conclude()
	return c, nil
}
