// Package architecture holds the imports to the directions in docs/contributing/architecture.md.
package architecture

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

const internal = "harness/internal/"

// layers are the folders of harness/internal. Each may use only those after it, even by way of a public package.
var layers = []string{"setup", "audit", "conform", "bench", "hunt", "chaos", "partition", "probe", "report", "run", "faults", "attempt", "evidence", "cluster", "kafka", "base"}

// forbidden are imports that must not exist. Each field lists packages, and P/... is P and all below it.
var forbidden = []struct{ why, from, to, exceptFrom, exceptTo string }{
	{why: "experiments use only what an outsider could", from: "experiments/...", to: "harness/internal/... harness/cli"},
	{why: "the harness knows no experiment", from: "harness/...", to: "experiments/..."},
	{why: "the product holds no test support", from: "...", to: "harness/tests/..."},
	{why: "events, histograms and settings stand alone", from: "harness/history harness/latency harness/client", to: "harness/..."},
	{
		why:  "judging is pure",
		from: "harness/check/... harness/internal/evidence/fates harness/internal/hunt/judge", to: "harness/internal/... harness/lab harness/labtest os net/... math/rand/...",
	},
	{
		why:  "only setup and the commands choose backends",
		from: "harness/...", exceptFrom: "harness/cli harness/internal/setup harness/internal/cluster/...",
		to: "harness/internal/cluster/...", exceptTo: "harness/internal/cluster harness/internal/cluster/cleanup",
	},
	{
		why:  "only they choose librdkafka",
		from: "harness/...", exceptFrom: "harness/cli harness/internal/setup", to: "harness/internal/kafka/driver/confluent",
	},
	{why: "only the two ways in start a run", from: "harness/...", exceptFrom: "harness/cli harness/labtest", to: "harness/internal/setup"},
	{why: "client-go stays in one package", from: "...", exceptFrom: "harness/internal/bench/kube", to: "k8s.io/..."},
	{why: "only the program links client-go", from: "...", exceptFrom: "harness/cli", to: "harness/internal/bench/kube"},
	{
		why:  "cgo stays in one adapter",
		from: "...", exceptFrom: "harness/internal/kafka/driver/confluent", to: "github.com/confluentinc/confluent-kafka-go/...",
	},
	{
		why:  "Docker stays in its backend",
		from: "...", exceptFrom: "harness/internal/cluster/docker", to: "github.com/docker/docker/... github.com/testcontainers/... github.com/moby/...",
	},
	{
		why:  "reports read only the run folder",
		from: "harness/internal/report/... harness/internal/evidence/runfolder", to: "harness/internal/run harness/internal/attempt/... harness/internal/kafka/admin",
	},
}

// goPackage has this module's paths without the module's name.
type goPackage struct {
	ImportPath    string
	Imports, Deps []string
	DepOnly       bool
}

// listPackages returns the product's packages, and the path of every package that the module has or uses.
func listPackages(t *testing.T) (product []goPackage, all []string) {
	require.NoError(t, usertest.DependOnSource("../../.."))
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Imports,Deps,DepOnly", "kafkalab/...")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=1"), os.Stderr
	listed, err := list.Output()
	require.NoError(t, err)
	for decoder := json.NewDecoder(strings.NewReader(strings.ReplaceAll(string(listed), `"kafkalab/`, `"`))); decoder.More(); {
		var p goPackage
		require.NoError(t, decoder.Decode(&p))
		if all = append(all, p.ImportPath); !p.DepOnly && !matches("harness/tests/...", p.ImportPath) {
			product = append(product, p)
		}
	}
	return product, all
}

func matches(patterns, path string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		prefix, wildcard := strings.CutSuffix(pattern, "...")
		return path == pattern || wildcard && strings.HasPrefix(path+"/", prefix)
	})
}

// layerOf is empty outside harness/internal.
func layerOf(path string) string {
	if !strings.HasPrefix(path, internal) {
		return ""
	}
	return strings.Split(strings.TrimPrefix(path, internal), "/")[0]
}

func TestNoImportRunsUpward(t *testing.T) {
	product, _ := listPackages(t)
	var folders []string
	for _, p := range product {
		layer := layerOf(p.ImportPath)
		if layer == "" {
			continue
		}
		if !slices.Contains(folders, layer) {
			folders = append(folders, layer)
		}
		above := layers[:max(0, slices.Index(layers, layer))]
		for _, used := range p.Deps {
			if slices.Contains(above, layerOf(used)) {
				t.Errorf("%s depends on %s, but %s is above %s", p.ImportPath, used, layerOf(used), layer)
			}
		}
	}
	assert.ElementsMatch(t, layers, folders, "each folder of %s needs a layer, and each layer a folder", internal)
}

func TestForbiddenImports(t *testing.T) {
	product, all := listPackages(t)
	for _, rule := range forbidden {
		t.Run(rule.why, func(t *testing.T) {
			// Otherwise a rule would stop holding, unnoticed, when a package moves.
			for _, pattern := range strings.Fields(rule.from + " " + rule.exceptFrom + " " + rule.to + " " + rule.exceptTo) {
				assert.True(t, slices.ContainsFunc(all, func(path string) bool { return matches(pattern, path) }), "%s matches no package", pattern)
			}
			isTarget := func(path string) bool { return matches(rule.to, path) && !matches(rule.exceptTo, path) }
			assert.True(t, slices.ContainsFunc(all, isTarget), "the rule forbids no package")
			bound := slices.DeleteFunc(slices.Clone(product), func(p goPackage) bool {
				return !matches(rule.from, p.ImportPath) || matches(rule.exceptFrom, p.ImportPath)
			})
			assert.NotEmpty(t, bound, "the rule binds no package")
			for _, p := range bound {
				for _, imported := range p.Imports {
					assert.False(t, isTarget(imported), "%s imports %s", p.ImportPath, imported)
				}
			}
		})
	}
}
