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
	case len(k.aspects()) > 1:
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

// aspects are those of Outcome, Fact and Metric that are set.
func (k Known) aspects() []string {
	return slices.DeleteFunc([]string{k.Outcome, k.Fact, k.Metric}, func(s string) bool { return s == "" })
}

func (k Known) String() string {
	return strings.Join(append([]string{Cell{Experiment: k.Experiment, Client: k.Client, Params: k.Params}.String()}, k.aspects()...), " ")
}
