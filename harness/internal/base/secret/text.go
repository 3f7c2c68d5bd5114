package secret

import (
	"fmt"
	"io"
	"strings"
)

// Text is a secret that fmt cannot print. JSON and gob do carry it, because
// that is how it reaches worker processes: never encode one into a file.
type Text string

// Format hides the text from every verb.
func (Text) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Hidden) }

// Scrub hides secrets in someone else's message, which may echo what it was sent.
func Scrub(message string, secrets ...Text) string {
	var pairs []string
	for _, s := range secrets {
		if s != "" {
			pairs = append(pairs, string(s), Hidden)
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
