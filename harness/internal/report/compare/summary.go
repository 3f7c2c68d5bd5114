package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

// conclude sets the outcome and the summary.
func (c *Comparison) conclude() {
	weights := []check.Outcome{check.Pass}
	var sentences []string
	unfinished := func(name string, side Side) {
		switch side.State {
		case runfolder.Finished:
			return
		case runfolder.Broken:
			weights = append(weights, check.Error)
		default:
			weights = append(weights, check.Inconclusive)
		}
		sentences = append(sentences, fmt.Sprintf("The %s run did not finish: its state is %q.", name, side.State))
	}
	unfinished("new", c.New)
	// To speed, an unfinished base only means fewer samples. A nightly run that broke must not fail the next one.
	if b := c.Behaviour; b != nil {
		if c.Base.folder != c.New.folder {
			unfinished("base", c.Base)
		}
		for _, d := range b.Cells {
			weights = append(weights, d.leading().weight())
		}
		sentences = append(sentences, b.summary())
		if b.compared == 0 {
			weights = append(weights, check.Inconclusive)
			sentences = append(sentences, "Nothing has a verdict on both sides.")
		}
	}
	if s := c.Speed; s != nil {
		for _, m := range s.Metrics {
			weights = append(weights, s.weight(m))
		}
		sentences = append(sentences, s.summary())
		if c.Behaviour == nil && !slices.ContainsFunc(s.Metrics, Change.isMatched) {
			weights = append(weights, check.Inconclusive)
		}
	}
	if c.Outcome = slices.MaxFunc(weights, byGravity); c.Outcome == check.Skip {
		c.Outcome = check.Pass
	}
	c.sentences, c.Summary = sentences, strings.Join(sentences, " ")
}

// summary counts each cell once, under its gravest finding.
func (b *Behaviour) summary() string {
	counts := map[string]int{}
	for _, d := range b.Cells {
		counts[d.leading().label()]++
	}
	parts := []string{fmt.Sprintf("%d same", b.Same)}
	for _, kind := range []struct{ label, words string }{
		{string(Differs), "different"}, {string(Lost), "no longer tested"}, {string(Broke), "in error"}, {string(Unjudged), "inconclusive"},
		{string(Unsteady), "unsteady"}, {accepted, "accepted"}, {string(StillFails), "failing on both sides"}, {string(Lacks), "skipped"},
		{string(otherParams), "with other facts under other parameters"},
		{string(OnlyBase), "with something only in base"}, {string(OnlyNew), "with something only in new"},
	} {
		if n := counts[kind.label]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, kind.words))
		}
	}
	return "Behaviour: " + strings.Join(parts, ", ") + "."
}

const accepted = "accepted"

func (f Finding) label() string {
	if f.Accepted != "" {
		return accepted
	}
	return string(f.Kind)
}

func (s *Speed) summary() string {
	matched, tooFew := len(s.Metrics)-s.count(Unmatched)-s.count(Gone), s.count(TooFew)
	if matched+s.count(Gone) == 0 {
		return "Speed: no metric is on both sides."
	}
	var parts []string
	if tested := matched - tooFew; tested > 0 {
		parts = append(parts, fmt.Sprintf("%s and %d faster, of %s", s.tally(Slower), s.count(Faster), english.Plural(tested, "metric", "")))
	}
	if s.count(Gone) > 0 {
		parts = append(parts, s.tally(Gone))
	}
	if s.count(Stolen) > 0 {
		parts = append(parts, s.tally(Stolen)+", that is, slower while this virtual machine's host gave its CPU to others, which proves nothing")
	}
	if n := s.count(Uneven); n > 0 {
		parts = append(parts, fmt.Sprintf("%d uneven, as on a busy machine", n))
	}
	if tooFew > 0 {
		parts = append(parts, fmt.Sprintf("too few repetitions to gate %s (that needs --repeat %d on both sides)", english.Plural(tooFew, "metric", ""), s.Needed))
	}
	if s.Unlike != "" {
		parts = append(parts, "not gated, as the runs differ in "+s.Unlike)
	} else if slices.ContainsFunc(s.Metrics, func(m Change) bool { return m.unlike }) {
		parts = append(parts, "not gated where the parameters differ")
	}
	return "Speed: " + strings.Join(parts, "; ") + "."
}

// tally is such as "3 slower (1 accepted)".
func (s *Speed) tally(verdict Verdict) string {
	excused := 0
	for _, m := range s.Metrics {
		if m.Verdict == verdict && m.Accepted != "" {
			excused++
		}
	}
	if excused > 0 {
		return fmt.Sprintf("%d %s (%d accepted)", s.count(verdict), verdict, excused)
	}
	return fmt.Sprintf("%d %s", s.count(verdict), verdict)
}
