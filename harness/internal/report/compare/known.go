package compare

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/input"
)

// Known is an accepted difference. With none of Outcome, Fact and Metric, it is
// any difference in the experiment's behaviour.
type Known struct {
	// Experiment is a pattern, as for a run.
	Experiment string            `yaml:"experiment" json:"experiment"`
	Client     string            `yaml:"client" json:"client,omitempty"`
	Params     map[string]string `yaml:"params" json:"params,omitempty"`
	// Outcome is what the new side gives.
	Outcome string `yaml:"outcome" json:"outcome,omitempty"`
	Fact    string `yaml:"fact" json:"fact,omitempty"`
	// Value, unless nil, is the only new value of Fact that is accepted.
	Value  any    `yaml:"value" json:"-"`
	Metric string `yaml:"metric" json:"metric,omitempty"`
	// Absent accepts that Fact or Metric is gone, instead of that it changed.
	Absent bool   `yaml:"absent" json:"absent,omitempty"`
	Reason string `yaml:"reason" json:"reason"`
	// Place is the file and the line.
	Place string `yaml:"-" json:"place"`

	// valueText is Value as it was typed, if that is one word. YAML takes a bare 9 for a
	// number, but a fact that is "35-39" in one run is "9" in another.
	valueText string
}

var (
	knownKeys = []string{"experiment", "client", "params", "outcome", "fact", "value", "metric", "absent", "reason"}
	// An error or an inconclusive result is no difference: nothing was learnt.
	knownOutcomes = []string{string(check.Pass), string(check.Fail), string(check.Skip), missing}
)

// ReadKnown reads a YAML list of known differences.
func ReadKnown(file string) (all []Known, _ error) {
	notAList := func(err error) error {
		return fmt.Errorf("%s is not a YAML list whose entries begin like `- experiment: group/kill`: %w", file, err)
	}
	documents, err := input.ReadYAML(file)
	switch {
	case errors.As(err, new(input.NotYAML)):
		return nil, notAList(err)
	case err != nil:
		return nil, fmt.Errorf("cannot read the known differences in %s: %w; --known takes a small YAML file", file, err)
	}
	for _, document := range documents {
		var entries []yaml.Node
		if err := document.Decode(&entries); err != nil {
			return nil, notAList(err)
		}
		for _, entry := range entries {
			k := Known{Place: fmt.Sprintf("%s:%d", file, entry.Line)}
			if err := k.read(&entry); err != nil {
				// The library names every pair of equal keys.
				return nil, fmt.Errorf("%s: %.1000s", k.Place, err.Error())
			}
			all = append(all, k)
		}
	}
	return all, nil
}

func (k *Known) read(entry *yaml.Node) error {
	var fields map[string]yaml.Node
	if err := entry.Decode(&fields); err != nil {
		return fmt.Errorf("an entry has the keys %s: %w", strings.Join(knownKeys, ", "), err)
	}
	// A misspelt or empty key would otherwise widen what the entry accepts.
	for _, key := range namesIn(fields) {
		switch value := fields[key]; {
		case !slices.Contains(knownKeys, key):
			return fmt.Errorf("%q is not one of the keys %s", key, strings.Join(knownKeys, ", "))
		case value.Kind == yaml.ScalarNode && (value.Tag == "!!null" || value.Value == "" && key != "value"):
			return fmt.Errorf("%s is empty; fill it in, or remove it", key)
		}
	}
	if err := entry.Decode(k); err != nil {
		return err
	}
	k.valueText = fields["value"].Value
	k.Client, k.Outcome, k.Reason = strings.ToLower(k.Client), strings.ToLower(k.Outcome), strings.TrimSpace(k.Reason)
	_, badGlob := path.Match(k.Experiment, "")
	switch {
	case k.Experiment == "" || badGlob != nil:
		return errors.New("the entry needs an experiment: a name, a folder or a glob")
	case k.Reason == "":
		return errors.New("the entry needs a reason")
	case len(k.subjects()) > 1:
		return errors.New("an entry takes only one of outcome, fact and metric; write an entry for each")
	case k.Outcome != "" && !slices.Contains(knownOutcomes, k.Outcome):
		return fmt.Errorf("outcome %q cannot be accepted; use one of %s", k.Outcome, strings.Join(knownOutcomes, ", "))
	case k.Value != nil && k.Fact == "":
		return errors.New("a value needs a fact")
	case k.Absent && (k.Value != nil || k.Fact+k.Metric == ""):
		return errors.New("absent needs a fact or a metric, and takes no value")
	}
	return nil
}

func (k Known) subjects() []string {
	return slices.DeleteFunc([]string{k.Outcome, k.Fact, k.Metric}, func(s string) bool { return s == "" })
}

func (k Known) String() string {
	return strings.Join(append([]string{Cell{Experiment: k.Experiment, Client: k.Client, Params: k.Params}.String()}, k.subjects()...), " ")
}

func (k Known) covers(cell Cell) bool {
	for name, value := range k.Params {
		if cell.Params[name] != value {
			return false
		}
	}
	return k.Client == "" || k.Client == cell.Client
}

func (k Known) accepts(f Finding) bool {
	switch {
	case k.Outcome == missing:
		return f.Fact == "" && len(f.New) == 0
	case k.Outcome != "":
		return f.Fact == "" && f.New.onlyAdd(k.Outcome, f.Base)
	case k.Fact == "":
		return k.Metric == ""
	case k.Fact != f.Fact:
		return false
	case k.Absent:
		return f.New.onlyAdd(absent, f.Base)
	case k.Value != nil:
		return f.New.onlyAdd(asJSON(k.Value), f.Base) || k.valueText != "" && f.New.onlyAdd(asJSON(k.valueText), f.Base)
	default:
		return f.New[absent] == 0 || f.Base[absent] > 0
	}
}

// onlyAdd says whether v has the value, and otherwise only what the base has.
func (v Values) onlyAdd(value string, base Values) bool {
	for own := range v {
		if own != value && base[own] == 0 {
			return false
		}
	}
	return v[value] > 0
}

// subject is a cell as an entry names it: between two clients, by the new one.
func (c *Comparison) subject(cell Cell) Cell {
	if c.New.Client != "" {
		cell.Client = c.New.Client
	}
	return cell
}

// acceptor looks up known differences, and remembers which were needed.
type acceptor struct {
	known []Known
	used  []bool
	// byExperiment keeps a sweep's many cells from matching every pattern again.
	byExperiment map[string][]int
}

func newAcceptor(known []Known) *acceptor {
	return &acceptor{known: known, used: make([]bool, len(known)), byExperiment: map[string][]int{}}
}

func (a *acceptor) finding(cell Cell, f Finding) (reason string) {
	// An accepted failure must not hide the repetitions that broke beside it.
	unjudged := f.Fact == "" && f.New[string(check.Error)]+f.New[string(check.Inconclusive)] > 0
	if unjudged || !slices.Contains([]Kind{Differs, Lost, Unsteady, otherParams}, f.Kind) {
		return ""
	}
	return a.lookUp(cell, func(k Known) bool { return k.accepts(f) })
}

func (a *acceptor) change(cell Cell, m Change) (reason string) {
	return a.lookUp(cell, func(k Known) bool { return k.Metric == m.Metric && k.Absent == (m.Verdict == Gone) })
}

func (a *acceptor) lookUp(cell Cell, fits func(Known) bool) (reason string) {
	entries, seen := a.byExperiment[cell.Experiment]
	if !seen {
		for i, k := range a.known {
			if matches([]string{k.Experiment}, cell.Experiment) {
				entries = append(entries, i)
			}
		}
		a.byExperiment[cell.Experiment] = entries
	}
	for _, i := range slices.Backward(entries) {
		if k := a.known[i]; k.covers(cell) && fits(k) {
			a.used[i], reason = true, k.Reason
		}
	}
	return reason
}

// stale is the entries that accepted nothing, apart from those that the options put out of sight.
func (a *acceptor) stale(options Options, pairs []pair) []Known {
	compared := map[string]bool{}
	for _, p := range pairs {
		compared[p.Experiment] = true
	}
	names := namesIn(compared)
	stale := []Known{}
	for i, k := range a.known {
		gate := GateBehaviour
		if k.Metric != "" {
			gate = GateSpeed
		}
		if a.used[i] || options.Gate != GateBoth && options.Gate != gate {
			continue
		}
		if len(options.Experiments) == 0 || slices.ContainsFunc(names, func(name string) bool { return matches([]string{k.Experiment}, name) }) {
			stale = append(stale, k)
		}
	}
	return stale
}
