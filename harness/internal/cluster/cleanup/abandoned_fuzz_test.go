package cleanup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzManifest requires that however a manifest is damaged, it leads to deleting only what bears its run's id.
func FuzzManifest(f *testing.F) {
	const header = `{"format": 1, "run": "r1"}` + "\n"
	for _, seed := range []string{"", header, header + `{"kind": "topic", "name": "lab-r1-a"}` + "\n{", header + `{"kind": "group", "name": "orders"}` + "\n"} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "m.jsonl")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		m := &Manifest{path: path}
		if m.read() != nil {
			return
		}
		for _, item := range m.Items() {
			require.NotEmpty(t, m.Owner.Run)
			require.Contains(t, item.Name, m.Owner.Run)
		}
	})
}
