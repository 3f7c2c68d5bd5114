package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	nodes "go.yaml.in/yaml/v3"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"kafkalab/harness/internal/base/input"
)

// mostEntries is for all of a patch's lists together. Merging compares each entry with every other.
const mostEntries = 1000

// patched merges as `kubectl patch` does, but refuses a field that Kubernetes would not know.
func patched(template core.PodTemplateSpec, path string) (result core.PodTemplateSpec, _ error) {
	documents, err := input.ReadYAML(path)
	switch {
	case err != nil:
		return result, fmt.Errorf("cannot read %s: %w", path, err)
	case len(documents) == 0:
		return template, nil
	case len(documents) > 1:
		return result, fmt.Errorf("a second YAML document starts on line %d, so remove the ---", documents[1].Line)
	case entriesIn(documents[0]) > mostEntries:
		return result, fmt.Errorf("its lists together are over the limit of %d entries", mostEntries)
	}
	text, err := nodes.Marshal(documents[0])
	if err == nil {
		text, err = merged(template, text)
	}
	if err == nil {
		err = yaml.UnmarshalStrict(text, &result)
	}
	if err == nil && !slices.ContainsFunc(result.Spec.Containers, func(c core.Container) bool { return c.Name == container }) {
		err = fmt.Errorf("it removes the container %s", container)
	}
	return result, err
}

func entriesIn(n *nodes.Node) (entries int) {
	if n.Alias != nil {
		n = n.Alias
	}
	if n.Kind == nodes.SequenceNode {
		entries = len(n.Content)
	}
	for _, child := range n.Content {
		entries += entriesIn(child)
	}
	return entries
}

func merged(template core.PodTemplateSpec, patchYAML []byte) (_ []byte, err error) {
	patch, errPatch := yaml.YAMLToJSONStrict(patchYAML)
	original, errOriginal := json.Marshal(template)
	if err := errors.Join(errPatch, errOriginal); err != nil {
		return nil, err
	}
	// The library panics where a list or a mapping stands in place of a name.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it cannot be merged, so check that each name is plain text (%v)", cause)
		}
	}()
	return strategicpatch.StrategicMergePatch(original, patch, template)
}
