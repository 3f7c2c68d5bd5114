package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/faults/schedule"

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
	content, err := s.Text(filepath.Dir(path), 7)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	again, err = Read(path, Overrides{})
	require.NoError(t, err, string(content))
	for i := range again.Faults {
		again.Faults[i].Line = s.Faults[i].Line
	}
	return string(content), again
}

func TestADrawnScheduleFitsItsTargetAndIsSavedWhole(t *testing.T) {
	validate, actions := validator(t), map[*faults.Kind]bool{}
	durations := []time.Duration{time.Second, 10 * time.Second, 3 * time.Minute, longest}
	for seed := range int64(36) {
		target := []Cluster{onJava, onDocker, readOnly}[seed%3]
		s := drawn(t, seed, durations[seed%4], target)
		require.NotEmpty(t, s.Faults)
		for i, f := range s.Faults {
			actions[f.Do] = true
			require.Empty(t, s.Lacks(f, target))
			require.True(t, i == 0 || f.At > s.Faults[i-1].At+s.Faults[i-1].For, "faults follow each other")
		}
		require.Greater(t, s.Faults[len(s.Faults)-1].At+5*time.Minute, s.Duration, "faults go on to the end")
		require.Equal(t, s.Faults, drawn(t, seed, s.Duration, target).Faults)
		schedule.PickVictims(s.Faults, seed, target.brokers(), s.Instances())

		text, again := saved(t, s)
		require.NoError(t, validate(text))
		require.Equal(t, []any{s.Duration, s.Topic, s.Load, s.App, s.Faults}, []any{again.Duration, again.Topic, again.Load, again.App, again.Faults})
	}
	assert.Len(t, actions, 8, "a new kind would change the schedule of every seed")
	assert.NotEqual(t, drawn(t, 1, time.Minute, onJava).Faults, drawn(t, 2, time.Minute, onJava).Faults)
}

func TestNothingIsDrawnWhereNoFaultIsPossible(t *testing.T) {
	assert.ErrorContains(t, mustRead(t, "duration: 1s").Draw(1, readOnly), "no fault is possible")
}

func TestTakingAFaultOutOfASavedScenarioLeavesTheOthersTheirVictims(t *testing.T) {
	text := "app: {command: [sh], instances: 3}\nfaults:\n" + strings.Repeat("- {at: 1s, do: pause, who: random}\n- {at: 1s, do: kill, who: app}\n", 20)
	victims := func(s *Scenario) (names []string) {
		for _, f := range s.Faults {
			names = append(names, f.Victim)
		}
		return names
	}
	s := mustRead(t, text)
	require.NoError(t, s.Fit(onJava, 7))
	picked := victims(s)
	assert.Equal(t, []string{"app-1", "app-2", "app-3", "broker-1", "broker-2", "broker-3"}, slices.Compact(slices.Sorted(slices.Values(picked))))

	_, again := saved(t, s)
	again.Faults = again.Faults[2:]
	require.NoError(t, again.Fit(onJava, 8))
	assert.Equal(t, picked[2:], victims(again))

	again.App.Instances = 1
	assert.ErrorContains(t, again.Fit(onJava, 7), "there is no victim app-2; leave it out, or name one of app-1")
	assert.ErrorContains(t, mustRead(t, "faults: [{at: 1s, do: kill, who: leader, victim: broker-1}]").Fit(onJava, 7), "only with who: random or app")
}
