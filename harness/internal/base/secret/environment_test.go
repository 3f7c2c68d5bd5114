package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoPartOfAVariablesSecretIsShown(t *testing.T) {
	secrets := InEnvironment([]string{"TOKEN=abcdef", "API_KEY=abcdefghij", "TLS_KEY=first-line\r\nsecond-line\n", "USE_TOKEN=true", "USER=somebody"})
	for line, shown := range map[string]string{
		"key abcdefghij":          "key [hidden]",
		"second-line\n":           "[hidden]\n",
		"somebody, true":          "somebody, true",
		"pg://me:p@ss@db:5432/x":  "pg://me:[hidden]@db:5432/x",
		`"http://db:80","me@box"`: `"http://db:80","me@box"`,
	} {
		assert.Equal(t, shown, ScrubURLs(Scrub(line, secrets...)))
	}
}
