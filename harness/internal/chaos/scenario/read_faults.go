package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/faults"
)

const mostFaults = 500

var keyExamples = map[string]string{"at": "5s", "do": "kill", "who": "leader", "by": "200ms", "to": "12"}

func faultFields(f *faults.Fault) fields {
	kinds := map[string]*faults.Kind{}
	for _, kind := range faults.All {
		if kind.Inject != nil {
			kinds[kind.Name] = kind
		}
	}
	return fields{
		"at":      scalar(&f.At, timeUpTo(0, longest)),
		"do":      scalar(&f.Do, wordOf(kinds)),
		"who":     scalar(&f.Who, func(text string) (faults.Role, error) { return faults.Role(text), nil }),
		"victim":  scalar(&f.Victim, func(text string) (string, error) { return text, nil }),
		"for":     scalar(&f.For, timeUpTo(time.Millisecond, longest)),
		"by":      scalar(&f.By, timeUpTo(time.Millisecond, time.Minute)),
		"to":      scalar(&f.To, wholeUpTo(2, mostPartitions)),
		"request": scalar(&f.Request, wordOf(map[string]faults.Request{"produce": faults.Produce, "commit": faults.Commit})),
	}
}

func (s *Scenario) readFaults(e yamlfile.Entry) error {
	switch {
	case e.Value.Tag == "!!null":
		return nil
	case e.Value.Kind != yaml.SequenceNode:
		return bad("give a list, with a line like `- {at: 5s, do: kill, who: leader, for: 8s}` for each fault")
	case len(e.Value.Content) > mostFaults:
		return bad("there are %d, and the limit is %d; split the scenario", len(e.Value.Content), mostFaults)
	}
	for i, item := range e.Value.Content {
		f, prefix := faults.Fault{Line: item.Line}, fmt.Sprintf("faults.%d.", i)
		if err := s.read(yamlfile.Resolve(item), prefix, faultFields(&f)); err != nil {
			return err
		}
		if err := s.checkForm(f, prefix); err != nil {
			return err
		}
		s.Faults = append(s.Faults, f)
	}
	slices.SortStableFunc(s.Faults, func(a, b faults.Fault) int { return cmp.Compare(a.At, b.At) })
	return nil
}

func (s *Scenario) checkForm(f faults.Fault, prefix string) error {
	needs := []string{"at", "do"}
	if f.Do != nil {
		needs = append(needs, f.Do.Required...)
	}
	for _, key := range needs {
		if s.lines[prefix+key] == 0 {
			return s.file.ErrorAt(f.Line, "this fault has no %s; add one, such as %[1]s: %s", key, keyExamples[key])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(faultFields(&f))) {
		if s.lines[prefix+key] > 0 && !slices.Contains(needs, key) && !slices.Contains(f.Do.Optional, key) {
			return s.errorAt(prefix+key, "%s takes no %s; leave it out", f.Do, key)
		}
	}
	_, isNode := f.Who.Node()
	takesNode := slices.Contains(f.Do.Roles, faults.Leader)
	if s.lines[prefix+"who"] == 0 || slices.Contains(f.Do.Roles, f.Who) || isNode && takesNode {
		return nil
	}
	advice := choices(string(f.Who), input.Words(f.Do.Roles))
	if takesNode {
		advice += ", or a node's id"
	}
	return s.errorAt(prefix+"who", "who: %s cannot strike %q; %s", f.Do, f.Who, advice)
}

// checkFaults also gives the defaults that depend on the rest of the scenario.
func (s *Scenario) checkFaults() error {
	partitions := s.Topic.Partitions
	for i := range s.Faults {
		f := &s.Faults[i]
		s.complete(f)
		var mistake string
		switch {
		case f.At >= s.Duration:
			mistake = fmt.Sprintf("this fault is at %v, and the load ends at %v; move it, or raise the duration", f.At, s.Duration)
		case f.Who == faults.App && s.App == nil:
			mistake = "this fault strikes the app, and the scenario has none; add app: {command: [...]}"
		case f.Who == faults.Follower && s.Topic.Replicas == 1:
			mistake = "a topic with one replica has no follower; raise topic.replicas"
		case f.Do == faults.AddPartitions && f.To <= partitions:
			mistake = fmt.Sprintf("the topic has %d partitions by then, and Kafka can only add some; raise `to`", partitions)
		case f.Who == faults.Load && f.Request == faults.Commit:
			mistake = "the load commits nothing; leave request out"
		case f.Who == faults.Load && s.Load.Producer.Acks == client.AcksNone:
			mistake = "with acks: 0 the load gets no response to drop; use acks: 1 or all"
		}
		if mistake != "" {
			return s.file.ErrorAt(f.Line, "%s", mistake)
		}
		partitions = max(partitions, f.To)
	}
	return nil
}

func (s *Scenario) complete(f *faults.Fault) {
	switch {
	case f.Do == faults.RollingRestart:
		f.Who = cmp.Or(f.Who, faults.Brokers)
	case f.Do != faults.DropResponse:
	case f.Who == faults.Load || f.Who == "" && s.App == nil:
		f.Who, f.Request = faults.Load, cmp.Or(f.Request, faults.Produce)
	case s.Streams():
		f.Who, f.Request = faults.App, cmp.Or(f.Request, faults.Produce)
	default:
		f.Who, f.Request = faults.App, cmp.Or(f.Request, faults.Commit)
	}
}
