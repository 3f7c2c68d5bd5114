package compare

import (
	_ "embed" // For the page's body.
	"io"

	"kafkalab/harness/internal/report/markup"
)

var (
	//go:embed comparison.html
	bodySource string
	body       = markup.Template(bodySource)
)

// card is a difference, with each side's checks.
type card struct {
	Title, Claim string
	Findings     table
	Sides        []namedEvidence
}

// WriteHTML writes the comparison as one page that needs no other file.
func (c *Comparison) WriteHTML(out io.Writer) error {
	data := map[string]any{"Outcome": c.Outcome, "Sentences": c.sentences, "Overview": c.overviewTables(), "Stale": c.staleTables()}
	if b := c.Behaviour; b != nil {
		var cards []card
		for _, d := range b.notable() {
			cards = append(cards, card{d.String(), d.Claim, d.table(), d.sides()})
		}
		data["Behaviour"], data["Cards"], data["Listed"] = b, cards, b.listedTables()
	}
	if c.Speed != nil {
		data["Speed"] = c.Speed.changesFirst()
	}
	return markup.Page{Kind: "comparison", Title: c.title(), Body: body, Data: data}.Write(out)
}
