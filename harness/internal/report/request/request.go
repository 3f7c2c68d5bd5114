// Package request words a request that broke a rule of the protocol, so that it can be sent to a broker's vendor.
package request

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
)

// Line is one labelled part of the account.
type Line struct{ Name, Value string }

// Failed is the account of a result's failed requests. It is empty for any other result.
func Failed(target cluster.Target, r runfolder.Result) (lines []Line) {
	for _, finding := range r.Findings {
		if x := finding.Exchange; x != nil {
			lines = append(lines, Line{"request", x.Request}, Line{"answer", x.Answer}, Line{"Kafka", x.Kafka})
		}
	}
	if lines == nil {
		return nil
	}
	return slices.Concat([]Line{{"steps", r.Method}}, lines, []Line{{"repeat", command(target, r.Experiment)}})
}

// command runs an experiment again on the same target. A run folder has neither a login nor a cluster file, so for those it gives the usual names.
func command(target cluster.Target, experiment string) string {
	words := []string{"kafkalab", "run", experiment}
	switch {
	case target.Attached:
		words = append(words, "--bootstrap", strings.Join(target.Bootstrap, ","))
		if target.Protocol != "" && target.Protocol != "PLAINTEXT" {
			words = append(words, "--config", "client.properties")
		}
	case target.Backend == cluster.FromFile:
		words = append(words, "--cluster", "cluster.yaml")
	case target.InProcess:
		words = append(words, "--backend", target.Backend)
	default:
		words = append(words, "--kafka", target.Version)
	}
	return shellquote.Join(words...)
}
