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
)

const mostFaults = 500

// form is the keys that an action takes, beside at and do.
type form struct {
	needs, allows []string
	// roles are those that it can strike. With Leader among them, a node's id will do too.
	roles []Role
}

var (
	oneVictim = []Role{Leader, Follower, Controller, Coordinator, Random, Instance}
	lasting   = form{needs: []string{"who"}, allows: []string{"for"}, roles: oneVictim}

	forms = map[Action]form{
		Kill: lasting, Stop: lasting, Pause: lasting, Isolate: lasting,
		Delay:          {needs: []string{"who", "by"}, allows: []string{"for"}, roles: oneVictim},
		DropResponse:   {allows: []string{"who", "request"}, roles: []Role{Instance, Generator}},
		RollingRestart: {allows: []string{"who", "for"}, roles: []Role{Brokers, Instance}},
		AddPartitions:  {needs: []string{"to"}},
	}

	keyExamples = map[string]string{"at": "5s", "do": "kill", "who": "leader", "by": "200ms", "to": "12"}
)

func (f *Fault) fields() fields {
	actions := map[string]Action{}
	for action := range forms {
		actions[string(action)] = action
	}
	return fields{
		"at":      scalar(&f.At, timeUpTo(0, longest)),
		"do":      scalar(&f.Do, wordOf(actions)),
		"who":     scalar(&f.Who, func(text string) (Role, error) { return Role(text), nil }),
		"for":     scalar(&f.For, timeUpTo(time.Millisecond, longest)),
		"by":      scalar(&f.By, timeUpTo(time.Millisecond, time.Minute)),
		"to":      scalar(&f.To, wholeUpTo(2, mostPartitions)),
		"request": scalar(&f.Request, wordOf(map[string]Request{string(Produce): Produce, string(Commit): Commit})),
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
		f, prefix := Fault{line: item.Line}, fmt.Sprintf("faults.%d.", i)
		if err := s.read(yamlfile.Resolve(item), prefix, f.fields()); err != nil {
			return err
		}
		if err := s.checkForm(f, prefix); err != nil {
			return err
		}
		s.Faults = append(s.Faults, f)
	}
	slices.SortStableFunc(s.Faults, func(a, b Fault) int { return cmp.Compare(a.At, b.At) })
	return nil
}

func (s *Scenario) checkForm(f Fault, prefix string) error {
	form := forms[f.Do]
	needs := append([]string{"at", "do"}, form.needs...)
	for _, key := range needs {
		if s.lines[prefix+key] == 0 {
			return s.file.ErrorAt(f.line, "this fault has no %s; add one, such as %[1]s: %s", key, keyExamples[key])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.fields())) {
		if s.lines[prefix+key] > 0 && !slices.Contains(needs, key) && !slices.Contains(form.allows, key) {
			return s.errorAt(prefix+key, "%s takes no %s; leave it out", f.Do, key)
		}
	}
	_, isNode := f.Who.Node()
	takesNode := slices.Contains(form.roles, Leader)
	if s.lines[prefix+"who"] == 0 || slices.Contains(form.roles, f.Who) || isNode && takesNode {
		return nil
	}
	advice := choices(string(f.Who), input.Words(form.roles))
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
		case f.Who == Instance && s.App == nil:
			mistake = "this fault strikes the app, and the scenario has none; add app: {command: [...]}"
		case f.Who == Follower && s.Topic.Replicas == 1:
			mistake = "a topic with one replica has no follower; raise topic.replicas"
		case f.Do == AddPartitions && f.To <= partitions:
			mistake = fmt.Sprintf("the topic has %d partitions by then, and Kafka can only add some; raise `to`", partitions)
		case f.Who == Generator && f.Request == Commit:
			mistake = "the load commits nothing; leave request out"
		case f.Who == Generator && s.Load.Producer.Acks == client.AcksNone:
			mistake = "with acks: 0 the load gets no response to drop; use acks: 1 or all"
		}
		if mistake != "" {
			return s.file.ErrorAt(f.line, "%s", mistake)
		}
		partitions = max(partitions, f.To)
	}
	return nil
}

func (s *Scenario) complete(f *Fault) {
	switch {
	case f.Do == RollingRestart:
		f.Who = cmp.Or(f.Who, Brokers)
	case f.Do != DropResponse:
	case f.Who == Generator || f.Who == "" && s.App == nil:
		f.Who, f.Request = Generator, cmp.Or(f.Request, Produce)
	case s.Streams():
		f.Who, f.Request = Instance, cmp.Or(f.Request, Produce)
	default:
		f.Who, f.Request = Instance, cmp.Or(f.Request, Commit)
	}
}
