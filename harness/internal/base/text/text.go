// Package text keeps what brokers and users wrote from acting as more than text.
package text

import (
	"strings"
	"unicode"
)

// Plain keeps a broker's or a file's text from steering the terminal, or from
// reordering what stands beside it.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
