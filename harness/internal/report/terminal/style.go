package terminal

import (
	"os"
	"strings"

	"github.com/fatih/color"

	"kafkalab/harness/check"
)

// Style adds colour where a terminal can show it. The zero value adds none.
type Style struct{ colour bool }

// StyleFor suits a file, and honours NO_COLOR.
func StyleFor(out *os.File) Style {
	return Style{colour: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
}

func (s Style) paint(text string, attributes ...color.Attribute) string {
	if !s.colour {
		return text
	}
	c := color.New(attributes...)
	c.EnableColor()
	return c.Sprint(text)
}

var outcomeColours = map[check.Outcome]color.Attribute{
	check.Pass: color.FgGreen, check.Skip: color.FgCyan, check.Inconclusive: color.FgYellow,
	check.Fail: color.FgRed, check.Error: color.FgMagenta,
}

// Outcome is an outcome in capitals.
func (s Style) Outcome(outcome check.Outcome) string {
	return s.paint(strings.ToUpper(string(outcome)), outcomeColours[outcome], color.Bold)
}

// Bold makes text stand out.
func (s Style) Bold(text string) string { return s.paint(text, color.Bold) }
