package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/picture"
	"kafkalab/harness/internal/report/request"
)

// card shows one result in full.
type card struct {
	runfolder.Result
	picture.Story
	Cell *cell
	// Link leads to its section, so that the claim is in sight, unless it is one of many cards there.
	Anchor, Link string
	// Failed is the account of a request that broke a rule.
	Failed []request.Line
	// Spreads is set on the first card of a cell with repetitions.
	Spreads  []spread
	Steps    []pair
	Settings []settings
}

// settings are shared by the actors that Of names.
type settings struct {
	Of    string
	Pairs []pair
}

// illustrate gives cards their pictures, in order, until the budget is spent.
func illustrate(folder *runfolder.Folder, cards []*card, budget int) {
	for _, c := range cards {
		switch {
		case c.Outcome == check.Skip:
		case budget <= 0:
			c.Gaps = []string{"This result's pictures and settings are left out, to keep the report small. Run it alone to see them."}
		default:
			c.Story = picture.Tell(folder, c.Result)
			c.describeSetup()
			budget -= c.size()
		}
	}
}

// size estimates the bytes that a card's pictures and settings take in the page.
func (c *card) size() int {
	const figureMarkup = 400
	data, _ := json.Marshal([]any{c.Charts, c.Tables, c.Steps, c.Settings})
	return len(data) + figureMarkup*len(c.Charts)
}

func (c *card) describeSetup() {
	timers := map[string]string{}
	places := map[string]int{} // Indexes into c.Settings, by content.
	for _, e := range c.Setup {
		switch e.Type {
		case history.Step:
			c.Steps = append(c.Steps, pair{fmt.Sprintf("%.1f s", e.T.Seconds()), e.Name})
		case history.Timer:
			timers[strings.TrimSpace(e.Case+" "+e.Name)] = e.Duration.String()
		case history.Settings:
			actor := e.Actor
			if !strings.Contains(actor, e.Case) {
				actor += " (" + e.Case + ")"
			}
			if at, seen := places[fmt.Sprint(e.Settings)]; seen {
				c.Settings[at].Of += ", " + actor
			} else {
				places[fmt.Sprint(e.Settings)] = len(c.Settings)
				c.Settings = append(c.Settings, settings{actor, pairsOf(e.Settings)})
			}
		}
	}
	if len(timers) > 0 {
		c.Settings = append(c.Settings, settings{"timers", pairsOf(timers)})
	}
}

func heldPrecondition(c check.Check) bool { return c.Held && c.Kind == check.Precondition }

// MainChecks are those that a reader needs first.
func (c *card) MainChecks() []check.Check {
	return slices.DeleteFunc(slices.Clone(c.Checks), heldPrecondition)
}

// PreconditionsHeld are the other checks.
func (c *card) PreconditionsHeld() []check.Check {
	return slices.DeleteFunc(slices.Clone(c.Checks), func(c check.Check) bool { return !heldPrecondition(c) })
}

// Measurements are the metrics, counts and facts.
func (c *card) Measurements() []measurement { return measurementsOf(c.Result) }

// AllTables are the result's own, and its story's.
func (c *card) AllTables() []table { return tablesOf(c.Result, c.Tables) }

// Share is the words on the badge.
func (c *card) Share() string { return c.Cell.Share(c.Outcome) }
