package cli

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"kafkalab/harness/internal/report/markup"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/lab"
)

const catalogueIntroduction = "<!-- Written by `make docs`, from `kafkalab list --format markdown`. Edit the experiments, not this page. -->\n\n" +
	"# Experiments\n\n" +
	"`kafkalab run` runs the core suite, and `kafkalab run NAME` any one experiment. `--set NAME=NUMBER` changes a parameter.\n" +
	"A target that lacks what an experiment needs skips it.\n"

// writeCataloguePage gives in Markdown what list and explain show.
func writeCataloguePage(w io.Writer, experiments catalogue.Catalogue) {
	fmt.Fprint(w, catalogueIntroduction)
	for _, folder := range experiments.Folders() {
		inFolder, _ := experiments.Match([]string{folder})
		if !slices.ContainsFunc(inFolder, func(e *lab.Experiment) bool { return !e.Needs.NoClient }) {
			writeChecks(w, folder, inFolder)
			continue
		}
		fmt.Fprintf(w, "\n## %s\n\n| Experiment | Suite | Claim |\n|---|---|---|\n", folder)
		for _, e := range inFolder {
			fmt.Fprintf(w, "| [%s](#%s) | %s | %s |\n", path.Base(e.Name), strings.ReplaceAll(e.Name, "/", ""), catalogue.Suite(e), markup.Markdown(e.Claim))
		}
		for _, e := range inFolder {
			writeCatalogueSection(w, e)
		}
	}
}

// writeChecks gives one row to each of a folder's checks of the protocol, which are many and short.
func writeChecks(w io.Writer, folder string, checks catalogue.Catalogue) {
	rows := [][]string{{"Check", "Claim", "Method"}}
	for _, e := range checks {
		rows = append(rows, []string{path.Base(e.Name), e.Claim, e.Method})
	}
	fmt.Fprintf(w, "\n## %s\n\nThese send their own requests, with no client library. They run once, and first.\n\n%s", folder, markup.MarkdownTable(rows...))
}

func writeCatalogueSection(w io.Writer, e *lab.Experiment) {
	fmt.Fprintf(w, "\n### %s\n\n%s\n\n**Method.** %s\n\n**Needs** %s\n", e.Name, markup.Markdown(e.Claim), markup.Markdown(e.Method), conditions(e))
	if len(e.Params) > 0 {
		fmt.Fprint(w, "\n| Parameter | Meaning | Default | Range |\n|---|---|---|---|\n")
	}
	for _, p := range e.Params {
		fmt.Fprintf(w, "| `%s` | %s | %d | %d to %d |\n", p.Name, markup.Markdown(p.Meaning), p.Default, p.Min, p.Max)
	}
	for _, remedy := range e.Cure {
		fmt.Fprintf(w, "\n**Cure.** %s\n", markup.Markdown(remedy.What))
		for i, s := range catalogue.Spellings(remedy) {
			if i == 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintf(w, "- %s: %s\n", s.Library, markup.Markdown(s.Text))
		}
	}
}
