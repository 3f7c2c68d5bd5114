package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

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
	root = with(with(with(root, "name", text(s.Name)), "duration", plain(s.Duration)), "seed", plain(seed))
	root.Style = 0
	if s.Load.Values != nil && s.sources["load"] == "" {
		// As text, because YAML would not write a bare {id} again.
		root = with(root, "load", with(valueOf(root, "load"), "template", text(s.Load.Values[0])))
	}
	for _, key := range slices.Sorted(maps.Keys(s.sources)) {
		dir, errAbs := filepath.Abs(dir)
		way, errRel := filepath.Rel(dir, s.sources[key])
		if err := errors.Join(errAbs, errRel); err != nil {
			return nil, err
		}
		root = with(root, key, with(&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}, "from", text(way)))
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
	n := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	add := func(key string, value any, given bool) {
		if given {
			n.Content = append(n.Content, plain(key), plain(value))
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
			list.Content = append(list.Content, plain(id))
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

func plain(value any) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)} }

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if strings.EqualFold(pair[0].Value, key) {
			return yamlfile.Resolve(pair[1])
		}
	}
	return nil
}

// with copies a mapping, with a key set to a value.
func with(mapping *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	changed := *mapping
	changed.Content = slices.Clone(mapping.Content)
	for i := 0; i < len(changed.Content); i += 2 {
		if strings.EqualFold(changed.Content[i].Value, key) {
			changed.Content[i+1] = value
			return &changed
		}
	}
	changed.Content = append(changed.Content, plain(key), value)
	return &changed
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
