package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

func noteCaveat(t *lab.T, sentence string) {
	t.Record(history.Event{Type: history.Caveat, Text: sentence})
}

func noted(e *check.Evidence) (sentences []string) {
	for caveat := range e.Events(history.Caveat) {
		sentences = append(sentences, caveat.Text)
	}
	return sentences
}

// distinct keeps the first of equal sentences, as each trial of a search may note the same caveat.
func distinct(sentences []string) (kept []string) {
	for _, sentence := range sentences {
		if !slices.Contains(kept, sentence) {
			kept = append(kept, sentence)
		}
	}
	return kept
}

// caveats say what a reader must know before quoting the figures.
func caveats(f figures) (said []string) {
	growing := f.offered > 0 && f.backlogged == 0 && !f.keptUp()
	behind := f.unsent > 0 || growing && f.rate() < (1-tolerance)*f.offered
	switch {
	case behind:
		said = append(said, fmt.Sprintf("It offered %s records/s and achieved %s, so latency grows with the length of the run.", rounded(f.offered), rounded(f.rate())))
	case growing:
		said = append(said, fmt.Sprintf("The backlog grew by %s records/s, so latency may grow with the length of the run.", rounded(f.backlogGrowth)))
	}
	if f.unsent > 0 {
		said = append(said, fmt.Sprintf("%s records that fell due were never sent; their latency is how long they had waited by the end.", rounded(f.unsent)))
	}
	if f.throttledSeconds > 0 {
		said = append(said, fmt.Sprintf("The brokers' quotas throttled it for %.1f s.", f.throttledSeconds))
	}
	if f.startSpread.Seconds() > tolerance*f.seconds {
		said = append(said, fmt.Sprintf("The workers started up to %.0f ms apart, which is much for so short a run.", 1000*f.startSpread.Seconds()))
	}
	if limit := bottleneck(f); limit != "" && (f.offered == 0 || behind || growing) {
		said = append(said, strings.ToUpper(limit[:1])+limit[1:])
	}
	return said
}

// saturated is the share of its time above which something is too busy.
const saturated = 0.9

// bottleneck is empty unless it lay on this side of the network.
func bottleneck(f figures) string {
	machine, remedy := "this machine", ""
	if f.pooled {
		machine, remedy = "a worker's node", " Add --workers, or raise --worker-cpu so that fewer share a node."
	}
	switch {
	case f.generatorBusy > saturated:
		return fmt.Sprintf("the generator was the bottleneck: a producer was busy %.0f%% of the time, so the brokers may take more. Add --producers.", 100*f.generatorBusy)
	case f.labBusy > saturated:
		return fmt.Sprintf("the generator was the bottleneck: it used %.0f%% of %s's cores, so the brokers may take more.%s", 100*f.labBusy, machine, remedy)
	case f.machineBusy > saturated:
		return fmt.Sprintf("%s was the bottleneck: its cores were %.0f%% busy, %.0f%% with the generator.%s", machine, 100*f.machineBusy, 100*f.labBusy, remedy)
	default:
		return ""
	}
}

func rounded(n float64) string { return humanize.CommafWithDigits(n+0.5, 0) }
