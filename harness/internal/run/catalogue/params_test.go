package catalogue

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
)

func experiment(name string, params ...lab.Param) *lab.Experiment {
	return &lab.Experiment{Name: name, Claim: "It holds.", Params: params, Run: func(*lab.T) {}, Judge: func(*check.Evidence, *check.Verdict) {}}
}

var (
	wide   = experiment("group/wide", lab.Param{Name: "partitions", Default: 6, Min: 1, Max: 100}, lab.Param{Name: "consumers", Default: 7, Min: 2, Max: 40})
	narrow = experiment("group/narrow", lab.Param{Name: "partitions", Default: 6, Min: 3, Max: 12})
	fixed  = experiment("order/fixed")
)

func TestSetTakesWhatSomeChosenExperimentDeclares(t *testing.T) {
	set, err := Catalogue{fixed, narrow, wide}.ParseSet([]string{"partitions=12", " Consumers = 2 ", "partitions=12"})
	require.NoError(t, err)
	require.Equal(t, map[string]int{"partitions": 12, "consumers": 2}, set)
}

func TestSetRefusesWithTheRemedy(t *testing.T) {
	for _, c := range []struct {
		chosen Catalogue
		pairs  []string
		want   string
	}{
		{Catalogue{wide}, []string{"partitions"}, "not of the form NAME=NUMBER"},
		{Catalogue{wide}, []string{"=3"}, "not of the form NAME=NUMBER"},
		{Catalogue{wide}, []string{"partition=3"}, `group/wide has no parameter "partition"; use one of consumers, partitions`},
		{Catalogue{narrow, fixed}, []string{"consumers=3"}, `none of the chosen experiments has a parameter "consumers"; use one of partitions,`},
		{Catalogue{fixed}, []string{"partitions=3"}, "leave --set out"},
		{Catalogue{wide}, []string{"partitions="}, "not a whole number; give one from 1 to 100"},
		{Catalogue{wide}, []string{"partitions=1.5"}, "not a whole number"},
		{Catalogue{wide}, []string{"partitions=3,6"}, "not a whole number"},
		{Catalogue{wide}, []string{"partitions=0"}, "out of range for group/wide; give a number from 1 to 100"},
		{Catalogue{wide}, []string{"partitions=99999999999999999999"}, "out of range"},
		{Catalogue{wide, narrow}, []string{"partitions=13"}, "out of range for group/narrow; give a number from 3 to 12"},
		{Catalogue{wide}, []string{"partitions=3", "partitions=4"}, "both 3 and 4"},
	} {
		_, err := c.chosen.ParseSet(c.pairs)
		require.ErrorContains(t, err, c.want)
	}
}

func TestParametersAreValidated(t *testing.T) {
	n := lab.Param{Name: "n", Default: 1, Min: 1, Max: 2}
	require.NoError(t, Catalogue{wide, narrow, fixed}.Validate())
	require.ErrorContains(t, Catalogue{experiment("a/b", n, n)}.Validate(), "a name of its own")
	require.ErrorContains(t, Catalogue{experiment("a/b", lab.Param{Name: "a=b"})}.Validate(), "a name of its own")
	require.ErrorContains(t, Catalogue{experiment("a/b", lab.Param{Name: "n", Default: 1})}.Validate(), "a Min and a Max")
}
