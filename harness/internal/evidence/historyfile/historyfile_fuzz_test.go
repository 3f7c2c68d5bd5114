package historyfile

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/history"
)

// FuzzHistory requires that no line is passed over in silence: that would read as a lost record.
func FuzzHistory(f *testing.F) {
	plain, err := json.Marshal(plainEvent)
	require.NoError(f, err)
	for _, seed := range []string{
		"", "\n", string(plain) + "\n" + string(plain), string(plain) + "\r\n", `{"t": 1, "type": "end", "error": "a\n\u00e9", "new": [{}]}` + "\n", "{}{}\n", "null\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var events []history.Event
		for e, err := range Decode(strings.NewReader(text)) {
			if err != nil {
				require.Regexp(t, `^line \d+`, err.Error())
				return
			}
			events = append(events, e)
		}
		require.Len(t, events, strings.Count(text, "\n"))
		for line := range strings.Lines(text) {
			require.True(t, strings.HasSuffix(line, "\n"), "a torn line was taken")
		}
	})
}
