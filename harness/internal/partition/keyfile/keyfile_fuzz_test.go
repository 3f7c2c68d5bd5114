package keyfile

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzKeyFile(f *testing.F) {
	for i, seed := range []string{
		"a\nb\r\nc\r", "6869\n0x00\n", "aGk=\n", "17\n-1\n", "1.0\n", "\xff\xfea\x00\n\x00", "Export\n\nid;key\n1;\"a\"\"b\nc\"\n", "sep=|\nkey|x\na|b",
		"key\tx\na\t\n\t\n", `{"key": "a\u00e9", "b": [{}]}` + "\n" + `{"Key": null}`, `{"a": {"key": 1e3}}`, `[{"key": 1}]`,
	} {
		for _, column := range []string{"", "key", "a.key"} {
			f.Add(seed, column, uint8(i))
			f.Add(seed, column, uint8(0))
		}
	}
	f.Fuzz(func(t *testing.T, text, column string, encoding uint8) {
		options := Options{Column: column, Encoding: Encodings[int(encoding)%len(Encodings)]}
		keys, _, err := readAll(strings.NewReader(text), options)
		require.True(t, err != nil || len(keys) > 0)
		// A pipe may deliver the same file in any pieces.
		again, _, errAgain := readAll(iotest.OneByteReader(strings.NewReader(text)), options)
		require.Equal(t, fmt.Sprint(err), fmt.Sprint(errAgain))
		if err == nil {
			require.Equal(t, keys, again)
		}
	})
}

func FuzzAKeyComesBackAsItWasWritten(f *testing.F) {
	for _, seed := range []string{"a", " a ", `"`, "a,b;c", "a\nb", `\u0041`, "é\u2028", "{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		if key == "" || !utf8.ValidString(key) || strings.ContainsRune(key, 0) {
			return
		}
		var table, lines strings.Builder
		require.NoError(t, csv.NewWriter(&table).WriteAll([][]string{{"n", "key"}, {"1", "first"}, {"2", key}}))
		for _, each := range []string{"first", key} {
			require.NoError(t, json.NewEncoder(&lines).Encode(map[string]string{"key": each}))
		}
		for _, file := range []string{lines.String(), table.String()} {
			keys, _, err := readAll(strings.NewReader(file), Options{Column: "key"})
			require.NoError(t, err, file)
			require.Equal(t, []string{"first", key}, keys, file)
		}
	})
}
