package report

import (
	_ "embed" // For the template.
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/report/chart"
	"kafkalab/harness/internal/report/markup"
	"kafkalab/harness/internal/report/request"
)

// pictureBudget is the bytes of a report that charts and settings may take. It
// leaves room for the verdicts of some 1,000 cells within 10 MB.
const pictureBudget = 6 << 20

// mostUnfolded is how many experiments a page may have before its plain passes are folded away.
const mostUnfolded = 3

//go:embed run.html
var runSource string

//go:embed overview.js
var overviewScript string

var runTemplate = markup.Template(chart.Figure + runSource)

type runView struct {
	*runfolder.Run
	Unfinished          string
	Clients             []string
	Sections            []section
	Attention           []*card
	Unplanned, Controls []runfolder.Reported
	// Sweep is a benchmark's table, if it has several cells.
	Sweep [][]string
	// PlainPasses counts the sections that are folded away.
	PlainPasses                    int
	About, BrokerSettings, Retries []pair
}

type section struct {
	*experiment
	// ByClient has the cards under each of the overview's columns. It is empty if they span them all.
	ByClient [][]*card
	Cards    []*card
	// Folded is a plain pass among enough other sections to make a page long.
	Folded bool
}

func drawHTML(out io.Writer, folder *runfolder.Folder) error {
	return drawHTMLWithin(out, folder, pictureBudget)
}

func drawHTMLWithin(out io.Writer, folder *runfolder.Folder, budget int) error {
	run := &folder.Run
	view := runView{Run: run, Unfinished: unfinished(run), About: about(run), BrokerSettings: pairsOf(run.Target.Settings), Retries: retries(run)}
	view.Clients = clientColumns(run.Results)
	view.Unplanned, view.Controls = run.Findings()
	view.Sweep = tableOfSeveralCells(run.Results)
	var others []*card
	experiments := experimentsOf(run.Results)
	for _, e := range experiments {
		s := newSection(e, view.Clients)
		if s.Folded = len(experiments) > mostUnfolded && s.isPlainPass(); s.Folded {
			view.PlainPasses++
		}
		view.Sections = append(view.Sections, s)
		for _, c := range s.Cards {
			c.Failed = request.Failed(run.Target, c.Result)
			if needsAttention(c.Result) {
				view.Attention = append(view.Attention, c)
			} else {
				others = append(others, c)
			}
		}
	}
	illustrate(folder, slices.Concat(view.Attention, others), budget)
	return markup.Page{Kind: "run", Title: title(run), Body: runTemplate, Data: view, Scripts: append(chart.Scripts(), template.JS(overviewScript))}.Write(out)
}

// clientColumns are the overview's clients. A result of both, or of neither, has no column, and spans the others.
func clientColumns(results []runfolder.Result) []string {
	var clients []string
	for _, r := range results {
		if r.Client != driver.Both && r.HasClient() && !slices.Contains(clients, r.Client) {
			clients = append(clients, r.Client)
		}
	}
	if len(clients) == 0 && len(results) > 0 {
		return []string{results[0].Client}
	}
	return clients
}

func newSection(e *experiment, clients []string) section {
	s := section{experiment: e}
	for _, cell := range e.Cells {
		for i, r := range cell.Examples() {
			c := &card{Result: r, Cell: cell, Anchor: fmt.Sprintf("%s-%d", e.Name, len(s.Cards)+1), Link: e.Name}
			if len(e.Cells) > 2 {
				c.Link = c.Anchor
			}
			if i == 0 && len(cell.Results) > 1 {
				c.Spreads = cell.Spreads()
			}
			s.Cards = append(s.Cards, c)
		}
	}
	if !slices.ContainsFunc(e.Cells, func(c *cell) bool { return !slices.Contains(clients, c.Client) }) {
		for _, client := range clients {
			s.ByClient = append(s.ByClient, slices.DeleteFunc(slices.Clone(s.Cards), func(c *card) bool { return c.Client != client }))
		}
	}
	return s
}

// ClientsDiffer says whether the libraries have other outcomes, facts or unplanned findings.
func (s section) ClientsDiffer() bool {
	behaviours := map[string]bool{}
	for _, cards := range s.ByClient {
		if len(cards) != 1 {
			continue
		}
		var kinds []check.Anomaly
		for _, f := range cards[0].Unplanned() {
			kinds = append(kinds, f.Kind)
		}
		facts := maps.Clone(cards[0].Facts)
		// Each library words its errors in its own way.
		maps.DeleteFunc(facts, func(name string, _ any) bool { return strings.HasSuffix(name, "_is_told") })
		behaviour, _ := json.Marshal([]any{cards[0].Outcome, kinds, facts})
		behaviours[string(behaviour)] = true
	}
	return len(behaviours) > 1
}

func (s section) isPlainPass() bool {
	return !s.ClientsDiffer() && !slices.ContainsFunc(s.Cards, func(c *card) bool { return c.Outcome != check.Pass || c.Reason != "" || len(c.Unplanned()) > 0 })
}
