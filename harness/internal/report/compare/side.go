package compare

import (
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/lab"
)

// Side is a run, or one client's part of it.
type Side struct {
	Dir     string          `json:"dir"`
	ID      string          `json:"id"`
	Target  string          `json:"target"`
	Machine string          `json:"machine"`
	State   runfolder.State `json:"state"`
	Tally   string          `json:"tally"`
	// Client is set when two clients are compared.
	Client string `json:"client,omitempty"`

	folder  *runfolder.Folder
	results []runfolder.Result
}

func newSide(f *runfolder.Folder) Side {
	return Side{
		Dir: f.Dir, ID: f.ID, Target: f.Target.String(), Machine: f.Machine.String(), State: f.State, Tally: f.Tally(),
		folder: f, results: f.Results,
	}
}

func (c *Comparison) takeClients(clients []string) error {
	for i, side := range []*Side{&c.Base, &c.New} {
		own := slices.DeleteFunc(slices.Clone(side.results), func(r runfolder.Result) bool { return r.Client != clients[i] })
		if len(own) == 0 {
			return fmt.Errorf("%s has no result of client %q (%s); name two runs, or two clients with --client", side.Dir, clients[i], side.contents())
		}
		side.Client, side.results, side.Tally = clients[i], own, (&runfolder.Run{Results: own}).Tally()
	}
	return nil
}

// contents is a hint at what a side holds, for an error.
func (s Side) contents() string {
	if len(s.results) == 0 {
		return s.Dir + " has no results"
	}
	clients := map[string]bool{}
	for _, r := range s.results {
		clients[r.Client] = true
	}
	return fmt.Sprintf("%s begins with %s, and has %s", s.Dir, s.results[0].Experiment, strings.Join(namesIn(clients), " and "))
}

// Cell is what repetitions have in common.
type Cell struct {
	Experiment string `json:"experiment"`
	// Client is empty when two clients are compared.
	Client string `json:"client,omitempty"`
	// Params are the new side's, where the sides differ.
	Params map[string]string `json:"params,omitempty"`

	// alone means that no other cell has this experiment and client, so the name needs no parameters.
	alone bool
	// unlike means that the sides' parameters differ, so that only the outcome is gated.
	unlike bool
}

func (c Cell) String() string {
	var details []string
	if c.Client != "" {
		details = append(details, c.Client)
	}
	if !c.alone {
		for _, name := range namesIn(c.Params) {
			details = append(details, name+"="+c.Params[name])
		}
	}
	if len(details) == 0 {
		return c.Experiment
	}
	return fmt.Sprintf("%s (%s)", c.Experiment, strings.Join(details, ", "))
}

// pair is a cell's repetitions on each side.
type pair struct {
	Cell
	base, next []runfolder.Result
}

func (p pair) onBothSides() bool { return len(p.base) > 0 && len(p.next) > 0 }

// pairUp keeps the base's order, and puts what is new last.
func pairUp(base, next Side) []pair {
	var pairs []pair
	places := map[string]int{}
	place := func(side Side, r runfolder.Result) *pair {
		cell := Cell{Experiment: r.Experiment, Params: r.Params}
		if side.Client == "" {
			cell.Client = r.Client
		}
		key := fmt.Sprintf("%q %q %q", cell.Experiment, cell.Client, cell.Params)
		if _, seen := places[key]; !seen {
			places[key] = len(pairs)
			pairs = append(pairs, pair{Cell: cell})
		}
		return &pairs[places[key]]
	}
	for _, r := range base.results {
		p := place(base, r)
		p.base = append(p.base, r)
	}
	for _, r := range next.results {
		p := place(next, r)
		p.next = append(p.next, r)
	}
	return pairAcrossParams(pairs)
}

// selected keeps the pairs that the patterns match. They are matched against the
// runs, not this build's catalogue: another program may have made the runs.
func selected(pairs []pair, patterns []string) ([]pair, error) {
	if len(patterns) == 0 {
		return pairs, nil
	}
	var present catalogue.Catalogue
	for _, p := range pairs {
		present = append(present, &lab.Experiment{Name: p.Experiment})
	}
	if _, err := present.Match(patterns); err != nil {
		return nil, fmt.Errorf("--only, in these runs: %w", err)
	}
	return slices.DeleteFunc(pairs, func(p pair) bool { return !matches(patterns, p.Experiment) }), nil
}

func matches(patterns []string, experiment string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		_, err := catalogue.Catalogue{{Name: experiment}}.Match([]string{pattern})
		return err == nil
	})
}
