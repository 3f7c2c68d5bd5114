package markup

import (
	"strings"
	"unicode"
)

// withoutBidi replaces the invisible characters that reorder the text around them,
// which escaping lets through. Right-to-left letters stay.
func withoutBidi(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
