package compare

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/terminal"
)

func formats(t *testing.T, c *Comparison) map[string]string {
	written := map[string]string{}
	for name, write := range map[string]func(io.Writer) error{
		"table":    func(out io.Writer) error { return c.WriteTable(out, terminal.Style{}) },
		"markdown": c.WriteMarkdown,
		"html":     c.WriteHTML,
		"json":     func(out io.Writer) error { return json.NewEncoder(out).Encode(c) },
	} {
		var out strings.Builder
		require.NoError(t, write(&out))
		written[name] = out.String()
	}
	return written
}

// everything has each part of a comparison, with the text in every field that a run or a user fills.
func everything(t *testing.T, text string) *Comparison {
	result := func(name string, outcome check.Outcome, fact any) runfolder.Result {
		r := runfolder.Result{Experiment: name + text, Client: text, Claim: text, Params: map[string]string{text: text}}
		r.Outcome, r.Reason, r.Checks = outcome, "reason "+name+text, []check.Check{{Name: text, Expected: text, Observed: text}}
		r.Fact(text, fact)
		r.Metrics = map[string]check.Metric{text: {Value: 1, Unit: text, Better: "lower"}}
		return r
	}
	base, next := timed(5, 0, 0), timed(5, 10, 0)
	base.Results = append(base.Results, result("a/differs", check.Pass, 1111), result("a/skips", check.Pass, 0), result("a/goes", check.Pass, 0))
	next.Results = append(next.Results, result("a/differs", check.Fail, text), result("a/skips", check.Skip, 0))
	next.Dir, next.Target.Product = text, text
	options := defaults
	options.Known = []Known{{Experiment: "a/d*", Fact: text, Reason: "known " + text}, {Experiment: text, Reason: "stale " + text}}
	return compared(t, base, next, options)
}

func TestEveryFormatHasEveryPart(t *testing.T) {
	for format, written := range formats(t, everything(t, "x")) {
		for _, part := range []string{"1111", "reason a/differsx", "reason a/skipsx", "a/goesx", "known x", "stale x", "slower", "too few", "not gated, as the runs differ in product"} {
			require.Contains(t, written, part, format)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	written := formats(t, everything(t, "<script>*a*|\n# [b](c)\x1b[2J"))
	require.NotContains(t, written["table"], "\x1b")
	require.NotContains(t, written["table"], "\n#")

	var rendered strings.Builder
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	require.NoError(t, markdown.Convert([]byte(written["markdown"]), &rendered))
	for _, html := range []string{written["html"], rendered.String()} {
		require.Contains(t, html, "&lt;script&gt;*a*|")
		for _, markup := range []string{"<script", "<em>", "<a "} {
			require.NotContains(t, html, markup)
		}
	}
}

func TestValuesShowHowRepetitionsDisagree(t *testing.T) {
	require.Equal(t, "0", Values{"0": 10}.String())
	require.Equal(t, "3 (9×), 0 (1×)", Values{"0": 1, "3": 9}.String())
}
