package local

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kafkalab/harness/internal/cluster"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestDamageIsAlwaysWhereAChecksumShowsIt(t *testing.T) {
	const checksumAt = 17
	batch := (&kmsg.RecordBatch{Length: 49 + 5, Magic: 2, Records: []byte("hello")}).AppendTo(nil)
	whole, segment := slices.Repeat(batch, 3), filepath.Join(t.TempDir(), "0.log")
	for at := range whole {
		require.NoError(t, os.WriteFile(segment, whole, 0o600))
		require.NoError(t, damage(segment, int64(at)))
		want := slices.Clone(whole)
		want[max(at, at/len(batch)*len(batch)+checksumAt)] ^= 0xff
		damaged, err := os.ReadFile(segment)
		require.NoError(t, err)
		require.Equal(t, want, damaged, at)
	}
}

func TestLogsAreFoundAtAnyDepth(t *testing.T) {
	c := boot(t, false, 1)
	content := make([]byte, 100)
	content[11] = 88 // One batch, by its length.
	damaged := map[string]bool{"log/a-0/00000000000000000000.log": false, "log/a-0/00000000000000000007.log": true, "x/y/b-1/00000000000000000000.log": true, "log/__own-0/00000000000000000000.log": false}
	for name := range damaged {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(c.nodes[0].Dir, DataDir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(c.nodes[0].Dir, DataDir, name), content, 0o600))
	}
	_, err := c.Alter(t.Context(), cluster.Order{Action: cluster.CorruptLog, Node: 1})
	require.NoError(t, err)
	for name, want := range damaged {
		now, err := os.ReadFile(filepath.Join(c.nodes[0].Dir, DataDir, name))
		require.NoError(t, err)
		require.Equal(t, want, !slices.Equal(content, now), name)
	}
}
