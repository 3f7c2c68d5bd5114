package run

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/lab"
)

func TestAResultHasItsParametersAndCure(t *testing.T) {
	e := &lab.Experiment{Params: []lab.Param{{Name: "a", Default: 1}, {Name: "b", Default: 2}}, Cure: []lab.Remedy{{What: "Wait."}}}
	r := newResult(Job{Experiment: e, Set: map[string]int{"b": 30, "another's": 4}}, 1)
	require.Equal(t, map[string]string{"a": "1", "b": "30"}, r.Params)
	require.Equal(t, []runfolder.Remedy{{What: "Wait."}}, r.Cure)
}
