package local

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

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
