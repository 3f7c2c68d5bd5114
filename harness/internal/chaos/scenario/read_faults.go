package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
)

const mostFaults, mostTimes, highestCode = 500, 1000, 200

var keyExamples = map[string]string{"at": "5s", "do": "kill", "who": "leader", "by": "200ms", "to": "12", "code": "6", "skew-clock by": "2h", "upgrade to": cluster.DefaultVersion}

const mostSkew = 10 * 365 * 24 * time.Hour

// faultFields takes the name of the kind, which decides what `by` and `to` are.
func faultFields(f *faults.Fault, do string) fields {
	kinds := map[string]*faults.Kind{}
	for _, kind := range faults.All {
		if kind.Inject != nil {
			kinds[kind.Name] = kind
		}
	}
	known := fields{
		"at":      scalar(&f.At, timeBetween(0, longest)),
		"do":      scalar(&f.Do, wordOf(kinds)),
		"who":     role(&f.Who),
		"victim":  scalar(&f.Victim, anyWord[string]),
		"for":     scalar(&f.For, timeBetween(time.Millisecond, longest)),
		"by":      scalar(&f.By, timeBetween(time.Millisecond, time.Minute)),
		"to":      scalar(&f.To, wholeBetween(2, mostPartitions)),
		"request": scalar(&f.Request, readRequest),
		"times":   scalar(&f.Times, wholeBetween(1, mostTimes)),
		"code": scalar(&f.Code, func(text string) (int16, error) {
			code, err := wholeBetween(1, highestCode)(text)
			return int16(code), err
		}),
		"when": scalar(&f.When, oneOf(append([]faults.State{faults.Producing}, faults.States...)...)),
	}
	switch kinds[strings.ReplaceAll(strings.ToLower(do), "_", "-")] {
	case faults.SkewClock:
		known["by"] = scalar(&f.By, timeBetween(-mostSkew, mostSkew))
	case faults.Upgrade:
		known["to"] = scalar(&f.Version, func(text string) (string, error) {
			if cluster.CheckVersion(text) != nil {
				return "", bad("cannot use %q; give a Kafka release from 3.9 on, with all three numbers, such as %s", text, cluster.DefaultVersion)
			}
			return text, nil
		})
	}
	return known
}

func readRequest(text string) (faults.Request, error) {
	request, known := faults.RequestNamed(text)
	if !known {
		return "", bad("cannot use %q; give produce, commit, or the name of one of Kafka's APIs, such as EndTxn", text)
	}
	return request, nil
}

// role also takes a list of nodes.
func role(into *faults.Role) field {
	return func(e yamlfile.Entry) error {
		if e.Value.Kind != yaml.SequenceNode {
			return scalar(into, anyWord[faults.Role])(e)
		}
		var ids []string
		for _, item := range e.Value.Content {
			ids = append(ids, yamlfile.Resolve(item).Value)
		}
		if *into = faults.Role(strings.Join(ids, ",")); into.Nodes() == nil {
			return bad("a list must have nodes' ids, such as [1, 2]")
		}
		return nil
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
		item = yamlfile.Resolve(item)
		var do string
		if item.Kind == yaml.MappingNode && valueOf(item, "do") != nil {
			do = valueOf(item, "do").Value
		}
		if err := s.read(item, prefix, faultFields(&f, do)); err != nil {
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
		if !s.has(prefix + key) {
			return s.file.ErrorAt(f.Line, "this fault has no %s; add one, such as %[1]s: %s", key, cmp.Or(keyExamples[fmt.Sprint(f.Do, " ", key)], keyExamples[key]))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(faultFields(&f, ""))) {
		if s.has(prefix+key) && !slices.Contains(needs, key) && !slices.Contains(f.Do.Optional, key) && key != "when" {
			return s.errorAt(prefix+key, "%s takes no %s; leave it out", f.Do, key)
		}
	}
	if !s.has(prefix+"who") || f.Do.Takes(f.Who) {
		return nil
	}
	advice := choices(string(f.Who), input.Words(f.Do.Roles))
	if f.Do.Takes("1") {
		advice += ", or a node's id"
	}
	return s.errorAt(prefix+"who", "who: %s cannot strike %q; %s", f.Do, f.Who, advice)
}

// checkFaults also gives the defaults that depend on the rest of the scenario.
func (s *Scenario) checkFaults() error {
	partitions := s.Topic.Partitions
	for i := range s.Faults {
		f := &s.Faults[i]
		s.setDefaults(f)
		var mistake string
		switch {
		case f.At >= s.Duration:
			mistake = fmt.Sprintf("this fault is at %v, and the load ends at %v; move it, or raise the duration", f.At, s.Duration)
		case s.Hunt == nil && (f.When == faults.Election || f.When == faults.ISRChange || f.When != "" && s.App == nil):
			mistake = "only a hunt can aim a fault at that; a scenario with an app can have when: commit, produce, open-transaction or rebalance"
		case f.When == faults.Producing && s.Hunt != nil:
			mistake = "a hunt does not aim at a Produce; strike one with drop-request"
		case f.When != "" && s.App != nil && s.App.forbidsWatch():
			mistake = "`when` goes by the app's requests, and watch is off; leave one of them out"
		case f.Who == faults.Load && s.Load.Direct():
			mistake = "the load goes to the app, and sends Kafka no requests; write who: app"
		case f.Who == faults.Load && s.Hunt != nil:
			mistake = "a hunt's clients are the app; write who: app"
		case s.Hunt != nil && !Huntable(f.Do):
			mistake = fmt.Sprintf("a hunt cannot have %s; use it in a scenario for `kafkalab chaos`", f.Do)
		case f.Who == faults.Brokers && f.Do.OnRequest && f.Request == "":
			mistake = "name the request between brokers, such as request: Fetch"
		case f.Who == faults.App && s.Instances() == nil:
			mistake = "this fault strikes the app, and the scenario has none; add app: {command: [...]}"
		case f.Who == faults.Follower && s.Topic.Replicas == 1:
			mistake = "a topic with one replica has no follower; raise topic.replicas"
		case f.Do == faults.AddPartitions && f.To <= partitions:
			mistake = fmt.Sprintf("the topic has %d partitions by then, and Kafka can only add some; raise `to`", partitions)
		case f.Do == faults.MoveLeaders && s.Topic.Replicas == 1:
			mistake = "a partition with one replica has no other to lead it; raise topic.replicas"
		case f.Do == faults.SkewClock && f.By == 0:
			mistake = "by: 0 leaves the clock as it is; give a time such as 2h or -10m"
		case f.Do == faults.Finalize && !slices.ContainsFunc(s.Faults[:i], func(earlier faults.Fault) bool { return earlier.Do == faults.Upgrade }):
			mistake = "there is nothing to finalize; put an upgrade before it"
		case f.Who == faults.Load && f.Request == faults.Commit:
			mistake = "the load commits nothing; leave request out"
		case f.Who == faults.Load && f.Request == faults.Produce && s.Load.Producer.Acks == client.AcksNone:
			mistake = "with acks: 0 the load gets no response to drop; use acks: 1 or all"
		}
		if mistake != "" {
			return s.file.ErrorAt(f.Line, "%s", mistake)
		}
		partitions = max(partitions, f.To)
	}
	return nil
}

// setDefaults fills in the victim and the request that a fault leaves out.
func (s *Scenario) setDefaults(f *faults.Fault) {
	switch {
	case f.Do == faults.RollingRestart:
		f.Who = cmp.Or(f.Who, faults.Brokers)
	case f.Do == faults.Upgrade:
		f.Who = cmp.Or(f.Who, faults.Everyone)
	case !f.Do.OnRequest || f.Who == faults.Brokers:
	case f.Who == faults.Load || f.Who == "" && s.Instances() == nil:
		f.Who, f.Request = faults.Load, cmp.Or(f.Request, faults.Produce)
	case s.App == nil || s.App.Query == nil:
		f.Who, f.Request = faults.App, cmp.Or(f.Request, faults.Produce)
	default:
		f.Who, f.Request = faults.App, cmp.Or(f.Request, faults.Commit)
	}
}
