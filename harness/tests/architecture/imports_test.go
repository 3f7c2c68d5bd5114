package architecture

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The rules of docs/architecture.md, as imports that must not exist.
var forbidden = []struct{ why, from, to, exceptFrom, exceptTo string }{
	{"experiments use only what an outsider could", `^experiments/`, `^harness/(internal|cli$)`, ``, ``},
	{"the harness knows no experiment", `^harness/`, `^experiments/`, ``, ``},
	{"events, histograms and settings stand alone", `^harness/(history|latency|client)$`, `^harness/`, ``, ``},
	{"judging is pure", `^harness/(check|internal/anomaly|internal/chaos/fates)$`, `^(harness/(internal|lab)|os$|net|math/rand)`, ``, `^harness/check/internal/anomaly$`},
	{"only the program and labtest choose backends", `^harness/`, `^harness/internal/cluster/`, `^harness/(cli$|internal/setup$|internal/cluster/)`, ``},
	{"only they choose librdkafka", `^harness/`, `^harness/internal/kafka/driver/confluent$`, `^harness/(cli|internal/setup)$`, ``},
	{"only they choose", `^harness/`, `^harness/internal/setup$`, `^harness/(cli|labtest)$`, ``},
	{"client-go stays in one package", `.`, `^k8s\.io/`, `^harness/internal/bench/kube$`, ``},
	{"only the program links it", `.`, `^harness/internal/bench/kube$`, `^harness/cli$`, ``},
	{"cgo stays in one adapter", `.`, `confluent-kafka-go`, `^harness/internal/kafka/driver/confluent$`, ``},
	{"Docker stays in its backend", `.`, `docker/docker|testcontainers|moby/`, `^harness/internal/cluster/docker$`, ``},
	{"reports read only the run folder", `^harness/internal/(report|compare|verify|store)`, `^harness/internal/(runner|rig|admin)$`, ``, ``},
}

func TestImportDirections(t *testing.T) {
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "kafkalab/...").Output()
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(listed), "kafkalab/", "")), "\n")
	require.Greater(t, len(lines), 20)
	for _, rule := range forbidden {
		for _, line := range lines {
			words := strings.Fields(line)
			if regexp.MustCompile(rule.from).MatchString(words[0]) && (rule.exceptFrom == "" || !regexp.MustCompile(rule.exceptFrom).MatchString(words[0])) {
				imports := words[1:]
				if rule.exceptTo != "" {
					imports = slices.DeleteFunc(imports, regexp.MustCompile(rule.exceptTo).MatchString)
				}
				if at := slices.IndexFunc(imports, regexp.MustCompile(rule.to).MatchString); at >= 0 {
					t.Errorf("%s imports %s, but %s", words[0], imports[at], rule.why)
				}
			}
		}
	}
}
