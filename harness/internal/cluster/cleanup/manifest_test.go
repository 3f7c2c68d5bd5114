package cleanup

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func noted(t *testing.T, extra string) *Manifest {
	t.Setenv("KAFKALAB_HOME", t.TempDir())
	m, err := Create(Owner{Run: "run1"})
	require.NoError(t, err)
	require.NoError(t, m.Note(Item{Topic, "kafkalab-run1-a"}))
	text, err := os.ReadFile(m.path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(m.path, append(text, extra...), 0o600))
	return m
}

func TestALiveRunIsNotAbandoned(t *testing.T) {
	noted(t, "")
	abandoned, running, err := takeOver()
	require.NoError(t, err)
	require.Empty(t, abandoned)
	require.Equal(t, 1, running)
}

func TestATornLineNamesNothing(t *testing.T) {
	require.NoError(t, noted(t, `{"kind":"topic","name":"kafkalab-run1`).Keep())
	abandoned, _, err := takeOver()
	require.NoError(t, err)
	require.Equal(t, []Item{{Topic, "kafkalab-run1-a"}}, abandoned[0].Items())
}

func TestANameWithoutTheRunsIDIsNeverOurs(t *testing.T) {
	require.NoError(t, noted(t, `{"kind":"topic","name":"orders"}`+"\n").Keep())
	abandoned, _, err := takeOver()
	require.ErrorContains(t, err, "line 3")
	require.Empty(t, abandoned)
}
