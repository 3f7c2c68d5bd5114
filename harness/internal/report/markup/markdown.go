package markup

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// Besides CommonMark's own: GitHub's tables, strike-through, mentions, formulas and bare links.
	inlineMarkup = regexp.MustCompile("[\\\\`*\\[\\]<>|&~#$@]|:/|(?i:www)\\.")
	underscored  = regexp.MustCompile(`[\pL\pN]?_[\pL\pN_]*`)
	wordWithin   = regexp.MustCompile(`^[\pL\pN].*[\pL\pN]$`)
	blockMarkup  = regexp.MustCompile(`^([-+=](\D|$)|\d+[.)]( |$))`)
	punctuation  = regexp.MustCompile(`[[:punct:]]`)
)

// Markdown makes text stand for itself, on one line, in a paragraph, a heading
// or a table's cell. Do not put the result between backticks.
func Markdown(text string) string {
	text = strings.Join(strings.FieldsFunc(withoutBidi(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	text = inlineMarkup.ReplaceAllStringFunc(text, escapePunctuation)
	text = underscored.ReplaceAllStringFunc(text, func(word string) string {
		if wordWithin.MatchString(word) {
			return word // The underscore in worst_wait is no emphasis.
		}
		return escapePunctuation(word)
	})
	if blockMarkup.MatchString(text) {
		at := strings.IndexAny(text, "-+=.)")
		text = text[:at] + `\` + text[at:]
	}
	return text
}

func escapePunctuation(text string) string { return punctuation.ReplaceAllString(text, `\$0`) }

// MarkdownTable is a table of plain text, which it escapes. The first row is the header.
func MarkdownTable(rows ...[]string) string {
	var table strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			table.WriteString("| " + Markdown(cell) + " ")
		}
		table.WriteString("|\n")
		if i == 0 {
			table.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return table.String()
}
