package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/faults"
)

// Text is the scenario as a file in a folder would have it, to run again from there.
// An app's arguments and variables may hold secrets, so for such parts it only names the user's own file.
func (s *Scenario) Text(dir string, seed int64) ([]byte, error) {
	root := s.file.Root
	if s.Hunt != nil {
		root = s.huntNode()
	}
	root = with(with(with(root, "name", textNode(s.Name)), "duration", plainNode(s.Duration)), "seed", plainNode(seed))
	root.Style = 0
	if s.Load.Values != nil && s.sources["load"] == "" {
		// As text, because YAML would not write a bare {id} again.
		root = with(root, "load", with(valueOf(root, "load"), "template", textNode(s.Load.Values[0])))
	}
	for _, key := range slices.Sorted(maps.Keys(s.sources)) {
		dir, errAbs := filepath.Abs(dir)
		way, errRel := filepath.Rel(dir, s.sources[key])
		if err := errors.Join(errAbs, errRel); err != nil {
			return nil, err
		}
		root = with(root, key, with(flowMapping(), "from", textNode(way)))
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, f := range s.Faults {
		list.Content = append(list.Content, faultNode(f))
	}

	var file bytes.Buffer
	encoder := yaml.NewEncoder(&file)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(with(scrubbed(root, s.fileScrubber()), "faults", list)), encoder.Close())
	if bytes.Contains(file.Bytes(), []byte(secret.Hidden)) {
		return append([]byte("# A secret was taken out wherever "+secret.Hidden+" stands. Put it back before you run this file.\n"), file.Bytes()...), err
	}
	return file.Bytes(), err
}

// FaultLines spells each fault as a file has it.
func FaultLines(list []faults.Fault) (lines []string) {
	for _, f := range list {
		line, _ := yaml.Marshal(faultNode(f)) // Its plain values cannot fail.
		lines = append(lines, strings.TrimSpace(string(line)))
	}
	return lines
}

func faultNode(f faults.Fault) *yaml.Node {
	n := flowMapping()
	add := func(key string, value any, given bool) {
		if given {
			n.Content = append(n.Content, plainNode(key), plainNode(value))
		}
	}
	add("at", f.At, true)
	add("when", f.When, f.When != "")
	add("do", f.Do, true)
	add("who", f.Who, f.Who != "")
	if ids := f.Who.Nodes(); len(ids) > 1 {
		list := n.Content[len(n.Content)-1]
		*list = yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, id := range ids {
			list.Content = append(list.Content, plainNode(id))
		}
	}
	add("victim", f.Victim, f.Victim != "")
	add("request", f.Request, f.Request != "")
	add("code", f.Code, f.Code != 0)
	add("times", f.Times, f.Times > 1)
	add("by", f.By, f.By != 0)
	add("for", f.For, f.For != 0)
	add("to", f.Goal(), f.Goal() != "")
	return n
}

// scrubbed copies a tree without the secrets in its values. Comments go too, as they may hold some, and so do
// aliases, whose anchors may have been replaced.
func scrubbed(n *yaml.Node, scrub func(string) string) *yaml.Node {
	n = yamlfile.Resolve(n)
	clean := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: scrub(n.Value)}
	if clean.Value != n.Value {
		clean.Tag = "!!str"
	}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			clean.Content = append(clean.Content, scrubbed(child, strings.Clone)) // A password may be a word such as "command".
		} else {
			clean.Content = append(clean.Content, scrubbed(child, scrub))
		}
	}
	return clean
}

// huntNode is a round's settings, which come from flags and a seed, and so from no file.
func (s *Scenario) huntNode() *yaml.Node {
	h, producer := s.Hunt, s.Load.Producer
	root := flowMapping("name", s.Name, "duration", s.Duration)
	hunt := flowMapping("workload", h.Workload, "client", h.Client, "assignor", h.Assignor, "rounds", h.Rounds,
		"kafka", h.Kafka, "topology", h.Topology, "timers", h.Timers, "broker_set", secret.Hide(h.BrokerSet))
	root = with(root, "hunt", hunt)
	root = with(root, "topic", flowMapping("partitions", s.Topic.Partitions, "replicas", s.Topic.Replicas, "config", s.Topic.Config))
	return with(root, "load", flowMapping("acks", cmp.Or(producer.Acks, client.AcksAll), "idempotence", s.Load.Idempotent(), "linger", producer.Linger))
}
