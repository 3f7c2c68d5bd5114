package compare

import (
	"cmp"
	"math"
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

// Speed is the comparison of metrics.
type Speed struct {
	// Unlike, unless empty, names the conditions that keep speed from being gated.
	Unlike string `json:"unlike,omitempty"`
	// MinEffect is in percent.
	MinEffect float64 `json:"min_effect"`
	// Needed is how many repetitions a side it takes to show a change among these metrics.
	Needed  int      `json:"repetitions_needed"`
	Metrics []Change `json:"metrics"`
}

// Change is one metric of one cell.
type Change struct {
	Cell
	Metric  string  `json:"metric"`
	Unit    string  `json:"unit"`
	Better  string  `json:"better"`
	Verdict Verdict `json:"verdict"`
	// Base and New are nil for a side that lacks the metric.
	Base *Sample `json:"base"`
	New  *Sample `json:"new"`
	// Percent is the median's change. It is nil if the base's is zero, or the metric is unmatched.
	Percent *float64 `json:"percent"`
	// P is corrected for the number of metrics.
	P float64 `json:"p"`
	// Accepted is the reason, if this is a known difference.
	Accepted string `json:"accepted,omitempty"`
}

// Verdict is what the statistics say of a metric.
type Verdict string

const (
	// Slower is worse significantly, by at least the minimum effect, and in every repetition.
	Slower Verdict = "slower"
	// Faster is better by the same standard.
	Faster Verdict = "faster"
	// Uneven would be slower or faster, but for repetitions that did not move, or a base whose CPU was stolen.
	Uneven Verdict = "uneven"
	// Stolen would be slower, but the new side's machine lost more CPU time to its host, which may be the cause.
	Stolen Verdict = "with CPU stolen"
	// Small is significant, but below the minimum effect.
	Small Verdict = "small"
	// Unclear is not significant, which does not prove that nothing changed.
	Unclear Verdict = "no clear change"
	// TooFew could not have been significant, whatever was measured.
	TooFew Verdict = "too few"
	// Gone was measured in the base, and no longer is, on the same kind of target.
	Gone Verdict = "lost"
	// Unmatched is any other that is on one side only, or has no one unit and direction.
	Unmatched Verdict = "unmatched"
)

func (c *Comparison) compareSpeed(pairs []pair, minEffect float64, known *acceptor) *Speed {
	s := &Speed{Unlike: c.unlike(), MinEffect: minEffect, Metrics: []Change{}}
	for _, p := range pairs {
		s.Metrics = append(s.Metrics, c.changesOf(p, known)...)
	}
	var tested []*Change
	var ps []float64
	for i := range s.Metrics {
		if m := &s.Metrics[i]; m.isMatched() {
			tested, ps = append(tested, m), append(ps, mannWhitney(m.Base, m.New))
		}
	}
	s.Needed = repetitionsNeeded(len(tested))
	for i, p := range holm(ps) {
		m := tested[i]
		m.P = p
		m.judge(len(tested), minEffect)
		if m.isSetback() {
			m.Accepted = known.change(c.subject(m.Cell), *m)
		}
	}
	return s
}

func (m Change) isMatched() bool { return m.Verdict != Unmatched && m.Verdict != Gone }

// changesOf gathers a cell's samples. Only those that are not matched get their verdict here.
func (c *Comparison) changesOf(p pair, known *acceptor) []Change {
	base, next := judged(p.base), judged(p.next)
	// A whole cell that is lost is for the behaviour gate to report, if there is one.
	kind, _ := c.outcomeKind(p)
	cellLost := c.Behaviour == nil && kind == Lost && len(next) == 0
	if len(base) == 0 || len(next) == 0 && !cellLost {
		return nil
	}
	var all []map[string]check.Metric
	for _, r := range slices.Concat(base, next) {
		all = append(all, r.Metrics)
	}
	var changes []Change
	for _, name := range namesIn(all...) {
		m := Change{Cell: p.Cell, Metric: name, P: 1}
		scales := map[[2]string]bool{}
		gather := func(results []runfolder.Result) *Sample {
			var values, steal []float64
			for _, r := range results {
				if metric, there := r.Metrics[name]; there {
					steal = append(steal, r.Steal)
					values, m.Unit, m.Better = append(values, metric.Value), metric.Unit, metric.Better
					scales[[2]string{metric.Unit, metric.Better}] = true
				}
			}
			sample := newSample(values)
			if sample != nil {
				sample.Steal = newSample(steal)
			}
			return sample
		}
		m.Base, m.New = gather(base), gather(next)
		switch {
		case cellLost:
			m.Verdict = Gone
			m.Accepted = cmp.Or(known.change(c.subject(p.Cell), m), known.finding(c.subject(p.Cell), p.outcomeFinding(Lost)))
		case m.New == nil && c.SameKind && has(next, check.Pass) && alwaysHas(base, name):
			m.Verdict = Gone
			m.Accepted = known.change(c.subject(p.Cell), m)
		case m.Base == nil || m.New == nil || len(scales) > 1 || m.Better != "lower" && m.Better != "higher":
			m.Verdict = Unmatched
		}
		changes = append(changes, m)
	}
	return changes
}

// alwaysHas tells a metric that every pass has from one that comes and goes. A failure may have been cut short.
func alwaysHas(results []runfolder.Result, metric string) bool {
	return !slices.ContainsFunc(results, func(r runfolder.Result) bool {
		_, there := r.Metrics[metric]
		return !there && r.Outcome == check.Pass
	})
}

func (m *Change) judge(metrics int, minEffect float64) {
	shift := m.New.Median - m.Base.Median
	percent, worse := 100*shift/math.Abs(m.Base.Median), (shift > 0) == (m.Better == "lower")
	if !math.IsInf(percent, 0) && !math.IsNaN(percent) {
		m.Percent = &percent
	}
	switch {
	case !enough(len(m.Base.Values), len(m.New.Values), metrics):
		m.Verdict = TooFew
	case m.P > alpha:
		m.Verdict = Unclear
	case shift == 0 || math.Abs(percent) < minEffect:
		m.Verdict = Small
	case !m.movedThroughout(worse, minEffect/2):
		m.Verdict = Uneven
	case worse && m.New.lostMoreCPUThan(m.Base):
		m.Verdict = Stolen
	case worse:
		m.Verdict = Slower
	case m.Base.lostMoreCPUThan(m.New):
		m.Verdict = Uneven
	default:
		m.Verdict = Faster
	}
}

// movedThroughout says whether even the slow side's best repetition trails most of the
// other side's, by a percentage of the base. Noise slows only some repetitions.
func (m *Change) movedThroughout(worse bool, margin float64) bool {
	base, next := m.Base.costs(m.Better), m.New.costs(m.Better)
	from, gap := base[0], base[0]-upperQuartile(next)
	if worse {
		from, gap = upperQuartile(base), next[0]-upperQuartile(base)
	}
	return gap > 0 && 100*gap >= margin*math.Abs(from)
}

// weight is what a change does to the comparison's outcome. Skip means nothing.
func (s *Speed) weight(m Change) check.Outcome {
	switch {
	case m.Verdict == Faster, m.Accepted != "":
		return check.Pass
	case !m.isSetback() || !s.gates(m):
		return check.Skip
	case m.Verdict == Stolen:
		return check.Inconclusive
	default:
		return check.Fail
	}
}

func (m Change) isSetback() bool {
	return m.Verdict == Slower || m.Verdict == Stolen || m.Verdict == Gone
}

func (s *Speed) gates(m Change) bool { return s.Unlike == "" && !m.unlike }

func (s *Speed) count(verdict Verdict) int {
	n := 0
	for _, m := range s.Metrics {
		if m.Verdict == verdict {
			n++
		}
	}
	return n
}
