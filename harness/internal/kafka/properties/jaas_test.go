package properties

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzJAAS(f *testing.F) {
	for _, seed := range []string{
		"", `a.B required;`, `a.B REQUIRED u="x" p='y;=#//' q=z;`, `a.B required p="\101\7\n\\\"";`,
		`a.B required p="open;`, `/* a */ a.B optional // b` + "\n;", `a.B required; c.D required;`, "'\"\\\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Any text parses or fails, and an error never quotes it.
		if _, err := parseJAAS(text + marker); err != nil {
			require.NotContains(t, err.Error(), marker)
		}
		if entry, err := parseJAAS(text); err == nil {
			require.Contains(t, text, entry.module)
			require.Contains(t, text, ";")
		}
		// Any text, once quoted, comes back as it was.
		for _, quote := range []string{`"`, `'`} {
			if utf8.ValidString(text) {
				quoted := quote + strings.NewReplacer(`\`, `\\`, quote, `\`+quote).Replace(text) + quote
				entry, err := parseJAAS("a.B required password=" + quoted + " next=1;")
				require.NoError(t, err)
				require.Equal(t, login{"a.B", map[string]string{"password": text, "next": "1"}}, entry)
			}
		}
	})
}

func TestJAASEscapesAreJavas(t *testing.T) {
	entry, err := parseJAAS(`a.B required p="\101\7\400\a\v\q\8";`)
	require.NoError(t, err)
	require.Equal(t, "A\a 0\a\vq8", entry.options["p"])
}
