package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/yamlfile"
)

func plainNode(value any) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

func textNode(value string) *yaml.Node {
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
	changed.Content = append(changed.Content, plainNode(key), value)
	return &changed
}

// flowMapping takes keys and values in turn, and leaves out the values that are empty or 0.
func flowMapping(pairs ...any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for pair := range slices.Chunk(pairs, 2) {
		value := plainNode(pair[1])
		if settings, nested := pair[1].(map[string]string); nested {
			value = flowMapping()
			for _, name := range slices.Sorted(maps.Keys(settings)) {
				value.Content = append(value.Content, plainNode(name), textNode(settings[name]))
			}
		}
		if pair[1] != any(0) && (value.Value != "" || value.Content != nil) {
			n.Content = append(n.Content, plainNode(pair[0]), value)
		}
	}
	return n
}
