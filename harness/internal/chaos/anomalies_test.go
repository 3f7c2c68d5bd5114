package chaos

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
)

func TestTheCheckersFindingsAreReportedAndDecideNothing(t *testing.T) {
	// The records at the end are in the checker's second part.
	const end = warmUps + partRecords + 100
	send := func(l *tracker, id, offset int64) {
		ended(l, id, driver.Receipt{Offset: offset}, client.Producer{})
	}
	read := func(l *tracker, pass string, id, offset int64) {
		l.arrive(arrival{id: id, topic: "input", pass: pass, offset: offset})
	}
	for name, c := range map[string]struct {
		last  func(*tracker)
		found map[check.Anomaly]int
	}{
		"clean":                    {func(*tracker) {}, map[check.Anomaly]int{}},
		"read again in a new pass": {func(l *tracker) { read(l, "b", end-1, end-1) }, map[check.Anomaly]int{check.Duplicate: 1}},
		"the reader goes back":     {func(l *tracker) { read(l, "a", end-1, end-1) }, map[check.Anomaly]int{check.Duplicate: 1, check.PollBackwards: 1}},
		"written twice":            {func(l *tracker) { read(l, "a", warmUps, end) }, map[check.Anomaly]int{check.Duplicate: 1}},
		"acks=0 names no offset": {
			func(l *tracker) {
				ended(l, end, driver.Receipt{Offset: end - 1}, client.Producer{Acks: client.AcksNone})
				read(l, "a", end, end)
			},
			map[check.Anomaly]int{},
		},
		"truncated once read": {
			func(l *tracker) { send(l, end, end-1); read(l, "b", end, end-1) },
			map[check.Anomaly]int{check.Lost: 1, check.ConflictingOffset: 1},
		},
	} {
		verdict := judged(t, map[string]float64{"lost": 0}, "", func(l *tracker) {
			l.sending(end + 1)
			send(l, warmUps, warmUps)
			read(l, "a", warmUps, warmUps)
			for id := int64(end - 200); id < end; id++ {
				send(l, id, id)
				read(l, "a", id, id)
			}
			c.last(l)
		})
		found := map[check.Anomaly]int{}
		for _, finding := range verdict.Findings {
			found[finding.Kind] = finding.Count
		}
		assert.Equal(t, c.found, found, name)
		assert.Equal(t, check.Pass, verdict.Outcome, name)
	}
}

func TestALoadTooLongForTheCheckerGetsItsVerdictAndItsDamageIsChecked(t *testing.T) {
	const last = 100_000_000
	verdict := judged(t, map[string]float64{"duplicated": 0}, "", func(l *tracker) {
		l.sending(last + 1)
		for offset, id := range []int64{warmUps, last, last} {
			ended(l, id, driver.Receipt{Offset: id}, client.Producer{})
			l.arrive(arrival{id: id, topic: "output", offset: int64(offset)})
		}
	})
	require.Equal(t, check.Fail, verdict.Outcome)
	require.Len(t, verdict.Findings, 1)
	assert.Equal(t, check.Duplicate, verdict.Findings[0].Kind)

	verdict = judged(t, map[string]float64{"lost": 0}, "", func(l *tracker) {
		l.sending(last + 1)
		for _, id := range []int64{warmUps, last} {
			ended(l, id, driver.Receipt{Offset: id}, client.Producer{})
			l.arrive(arrival{id: id, topic: "input", offset: id})
		}
	})
	assert.Equal(t, check.Pass, verdict.Outcome)
	assert.Contains(t, verdict.Reason, "the anomaly checker saw only")
}

func TestOneRoundOfStridesGivesEveryID(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		round := make([]int64, 1+random.IntN(6))
		for i := range round {
			round[i] = random.Int64N(4) - 1
		}
		strides := slices.Repeat(round, 5)[:1+random.IntN(5*len(round))]
		want := []int64{100}
		for i, stride := range strides {
			want = append(want, want[i]+stride)
		}
		e := history.Event{ID: 100, Count: int64(len(want)), Strides: shortestRound(strides)}
		var got []int64
		for id := range e.Positions() {
			got = append(got, id)
		}
		require.Equal(t, want, got)
		require.LessOrEqual(t, len(e.Strides), len(round))
	}
}

func TestAFindingCountsRecordsAndSaysWhatTheScenarioAllows(t *testing.T) {
	verdict := judged(t, map[string]float64{"duplicated": 5}, "", relay(warmUps, warmUps, warmUps, warmUps))
	at := slices.IndexFunc(verdict.Findings, func(f check.Finding) bool { return f.Kind == check.Duplicate })
	require.GreaterOrEqual(t, at, 0)
	assert.Contains(t, verdict.Findings[at].Text, "1 record arrived again, 3 times in all, as the scenario allows")
}
