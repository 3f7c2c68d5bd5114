package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func drawn(t *testing.T, seed int64, duration time.Duration, target Cluster) *Scenario {
	s, err := readText(t, strings.Replace(whole, "acks: all", "template: {order: {id}}", 1), Overrides{Random: true, Duration: duration})
	require.NoError(t, err)
	require.NoError(t, s.Draw(seed, target))
	return s
}

func saved(t *testing.T, s *Scenario) (text string, again *Scenario) {
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	content, err := s.Text(filepath.Dir(path))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	again, err = Read(path, Overrides{})
	require.NoError(t, err, string(content))
	for i := range again.Faults {
		again.Faults[i].line = s.Faults[i].line
	}
	return string(content), again
}

func TestADrawnScheduleFitsItsTargetAndIsSavedWhole(t *testing.T) {
	validate, actions := validator(t), map[Action]bool{}
	durations := []time.Duration{time.Second, 10 * time.Second, 3 * time.Minute, longest}
	for seed := range int64(36) {
		target := []Cluster{onJava, onDocker, readOnly}[seed%3]
		s := drawn(t, seed, durations[seed%4], target)
		require.NotEmpty(t, s.Faults)
		for i, f := range s.Faults {
			actions[f.Do] = true
			require.Empty(t, s.lacks(f, target))
			require.True(t, i == 0 || f.At > s.Faults[i-1].At+s.Faults[i-1].For, "faults follow each other")
		}
		require.Greater(t, s.Faults[len(s.Faults)-1].At+5*time.Minute, s.Duration, "faults go on to the end")
		require.Equal(t, s.Faults, drawn(t, seed, s.Duration, target).Faults)

		text, again := saved(t, s)
		require.NoError(t, validate(text))
		require.Equal(t, []any{s.Duration, s.Topic, s.Load, s.App, s.Faults}, []any{again.Duration, again.Topic, again.Load, again.App, again.Faults})
	}
	assert.Len(t, actions, len(forms)-1)
	assert.NotEqual(t, drawn(t, 1, time.Minute, onJava).Faults, drawn(t, 2, time.Minute, onJava).Faults)
}

func TestNothingIsDrawnWhereNoFaultIsPossible(t *testing.T) {
	assert.ErrorContains(t, mustRead(t, "duration: 1s").Draw(1, readOnly), "no fault is possible")
}
