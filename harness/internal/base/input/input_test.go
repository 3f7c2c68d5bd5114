package input

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func fileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAFileIsReadUpToItsLimit(t *testing.T) {
	path := fileOf(t, "12345")
	content, err := ReadFile(path, 5)
	require.NoError(t, err)
	require.Equal(t, "12345", string(content))
	for _, larger := range []string{path, "/dev/zero"} {
		_, err = ReadFile(larger, 4)
		require.ErrorAs(t, err, new(TooLarge))
	}
}

func TestALineIsLimitedHoweverItArrives(t *testing.T) {
	for _, arrival := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader} {
		const text = "123\n123\n1234"
		read, err := io.ReadAll(Lines(arrival(strings.NewReader(text)), 4))
		require.NoError(t, err)
		require.Equal(t, text, string(read))
		_, err = io.ReadAll(Lines(arrival(strings.NewReader(text+"5\n1\n")), 4))
		require.ErrorContains(t, err, "a line is over the limit")
	}
}

func TestYAMLIsMeasuredThroughItsAliases(t *testing.T) {
	documents, err := ReadYAML(fileOf(t, "---\n---\na: &a [1]\nb: *a\n---\n"+strings.Repeat("k: 1\n", mostKeys)))
	require.NoError(t, err)
	require.Len(t, documents, 2)
	for text, want := range map[string]string{
		"- &a " + strings.Repeat("x", 5000) + strings.Repeat("\n- *a", 1000): "aliases written out",
		"&a [*a]":                            "aliases written out",
		strings.Repeat("k: 1\n", mostKeys+1): "line 1 is over the limit of 1000 keys",
	} {
		_, err := ReadYAML(fileOf(t, text))
		require.ErrorAs(t, err, new(TooLarge))
		require.ErrorContains(t, err, want)
	}
}

func TestYAMLMergesAsTheLibraryDoes(t *testing.T) {
	const text = "a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2, z: 2}\nc: {x: 3, <<: [*b, *a, {w: 4}]}\n"
	documents, err := ReadYAML(fileOf(t, text))
	require.NoError(t, err)
	written, err := yaml.Marshal(documents[0])
	require.NoError(t, err)
	require.NotContains(t, string(written), "<<")
	require.YAMLEq(t, text, string(written))
}

func FuzzSamples(f *testing.F) {
	for _, seed := range []string{"a\r\n\r\nb", "\ufeff{}\n", "\xff\xfea\x00\n\x00", "[\n{\"a\": 1}\n]"} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "samples.jsonl")
	f.Fuzz(func(t *testing.T, text []byte) {
		require.NoError(t, os.WriteFile(path, text, 0o600))
		if samples, err := Samples(path, 1<<20); err == nil {
			require.NotEmpty(t, samples)
		}
	})
}
