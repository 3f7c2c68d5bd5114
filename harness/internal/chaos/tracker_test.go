package chaos

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

const warmUps, keys = 10, 7

// judged plays a load into a tracker, and judges the history that it leaves.
func judged(t *testing.T, expect map[string]float64, unproven string, play func(*tracker)) check.Verdict {
	s := &scenario.Scenario{Load: scenario.Load{Rate: 1000, Keys: keys, Key: "key-{n}"}}
	dir := t.TempDir()
	require.NoError(t, attempt.Run(t.Context(), attempt.Options{Dir: dir}, func(a *attempt.Attempt) {
		t := (*lab.T)(a)
		for name, most := range expect {
			t.Measure(fates.LimitPrefix+name, most)
		}
		l := newTracker(t, s, scenario.NewRecords(s, 1), strings.TrimSpace, "input")
		l.begin(warmUps)
		play(l)
		l.close()
		t.Record(history.Event{Type: history.Unproven, Text: unproven})
	}))
	recorded, err := evidence.Open(dir)
	require.NoError(t, err)
	return check.Judge(recorded, judge)
}

func ended(l *tracker, id int64, receipt driver.Receipt, settings client.Producer) {
	l.sendEnded(scenario.Record{ID: id}, receipt.Ends(history.Event{Topic: "input"}, settings))
}

// relay acknowledges 100 records, and lets those arrive that are listed.
func relay(arrivals ...int64) func(*tracker) {
	return func(l *tracker) {
		l.sending(warmUps + 100)
		for id := range int64(warmUps + 100) {
			ended(l, id, driver.Receipt{Offset: id}, client.Producer{})
		}
		for offset, id := range arrivals {
			l.arrive(arrival{id: id, topic: "output", offset: int64(offset)})
		}
	}
}

func upTo(end int64) (ids []int64) {
	for id := range end {
		ids = append(ids, id)
	}
	return ids
}

func TestOnlyWhatIsExpectedAndProvenFails(t *testing.T) {
	all, noLoss := upTo(warmUps+100), map[string]float64{"lost": 0}
	for name, c := range map[string]struct {
		expect   map[string]float64
		unproven string
		arrivals []int64
		outcome  check.Outcome
		reason   string
	}{
		"clean":                  {noLoss, "", all, check.Pass, ""},
		"a warm-up is missing":   {noLoss, "", all[1:], check.Pass, ""},
		"loss":                   {noLoss, "", all[:108], check.Fail, "observed 2 (records 108-109, due from 0.1 s"},
		"tolerated loss":         {map[string]float64{"lost": 2}, "", all[:108], check.Pass, ""},
		"lag":                    {noLoss, "partition 2 is behind", all[:108], check.Inconclusive, "partition 2 is behind"},
		"nothing arrives":        {noLoss, "", nil, check.Inconclusive, "records that arrived"},
		"an unasked duplicate":   {noLoss, "", append(slices.Clone(all), 50), check.Pass, "Not judged: 1 duplicated (records 50,"},
		"a duplicate beside lag": {map[string]float64{"lost": 0, "duplicated": 0}, "behind", []int64{50, 50}, check.Fail, "duplicated: expected 0"},
		"reordering":             {map[string]float64{"reordered": 0}, "", []int64{27, 20}, check.Fail, `record 20 of the key "key-6" came behind record 27`},
		"a record never sent":    {map[string]float64{"unmatched": 0}, "", []int64{20, 110}, check.Fail, "unmatched: expected 0, observed 1"},
	} {
		verdict := judged(t, c.expect, c.unproven, relay(c.arrivals...))
		assert.Equal(t, c.outcome, verdict.Outcome, name)
		assert.Contains(t, verdict.Reason, c.reason, name)
		if _, counted := verdict.Counts["lost"]; c.unproven != "" {
			assert.False(t, counted, "%s: lag is not loss", name)
		}
	}
}

func TestAnExampleHasNoPartOfASecret(t *testing.T) {
	judged(t, nil, "", func(l *tracker) {
		l.scrub = strings.NewReplacer(`s3cret"word`, "[hidden]").Replace
		l.arrive(arrival{id: scenario.NoID, text: []byte(`s3cret"word` + strings.Repeat(".", 182) + `s3cret"word`)})
		assert.Contains(t, l.firstExample(fates.Unmatched), "[hidden]")
		assert.NotContains(t, l.firstExample(fates.Unmatched), "s3c")
	})
}

func TestTheRangesGiveTheCountsOfAPlainTally(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		want, topic := map[string]int64{}, []string{"input", "output"}[seed%2]
		verdict := judged(t, map[string]float64{"lost": 0}, "", func(l *tracker) {
			const end = 2000
			l.sending(end)
			var arrivals []arrival
			for id := int64(warmUps); id < end; id++ {
				copies := []int{0, 1, 1, 1, 1, 1, 2, 3}[random.IntN(8)]
				for range copies {
					arrivals = slices.Insert(arrivals, max(len(arrivals)-random.IntN(30), 0), arrival{id: id, topic: topic, partition: random.Int32N(2)})
				}
				want["duplicated"] += int64(max(copies-1, 0))
				if random.IntN(10) == 0 {
					ended(l, id, driver.Receipt{Err: errors.New("timed out")}, client.Producer{})
					want["unknown"]++
					continue
				}
				ended(l, id, driver.Receipt{Offset: id}, client.Producer{})
				want["acked"], want["lost"] = want["acked"]+1, want["lost"]+int64(max(1-copies, 0))
			}
			var firsts []arrival
			var ends [2]int64
			for _, s := range arrivals {
				s.offset = ends[s.partition]
				ends[s.partition] += 1 + random.Int64N(20)/19
				if l.arrive(s); random.IntN(100) == 0 {
					l.flushIfOpen()
				}
				if slices.ContainsFunc(firsts, func(first arrival) bool { return first.id == s.id }) {
					continue
				}
				if slices.ContainsFunc(firsts, func(first arrival) bool {
					return first.id > s.id && first.id%keys == s.id%keys && (topic == "input" || first.partition == s.partition)
				}) {
					want["reordered"]++
				}
				firsts = append(firsts, s)
			}
		})
		require.Positive(t, want["reordered"])
		for name, count := range want {
			require.Equal(t, count, verdict.Counts[name], "seed %d: %s", seed, name)
		}
	}
}

func TestAnOutageIsOneKeyStandingStill(t *testing.T) {
	m := timing{keys: make([]progress, 2)}
	for second := range time.Duration(20) {
		due := (second + 1) * time.Second
		m.arrival(0, due, due+time.Millisecond)
		// Key 1 stalls from 5 s to 12 s, and then needs until 15 s to catch up.
		m.arrival(1, due, map[bool]time.Duration{true: 12*time.Second + (due-5*time.Second)*3/10, false: due}[due >= 5*time.Second && due < 15*time.Second])
	}
	assert.Equal(t, 7*time.Second, m.outage)

	m = timing{keys: make([]progress, 1)}
	for second := range time.Duration(10) {
		m.send(0, (second+1)*time.Second, (second+1)*time.Second, second < 2 || second > 5)
	}
	assert.Equal(t, 4*time.Second, m.outage, "sends that fail at once are an outage too")
}

func TestALatencyBelongsToThePhaseThatCausedIt(t *testing.T) {
	m := newTiming(&scenario.Scenario{Faults: []faults.Fault{{At: 10 * time.Second}}}, 0)
	m.windows[0].to = 12 * time.Second
	for second := range time.Duration(30) {
		m.arrival(0, second*time.Second, second*1200*time.Millisecond)
	}
	for phase, seconds := range map[string][2]float64{fates.Before: {1, 1.6}, fates.During: {1.8, 2.2}, fates.After: {2.4, 3.2}} {
		h := m.windows[0].latencies[[2]string{fates.EndToEnd, phase}]
		assert.InEpsilon(t, seconds[0], time.Duration(h.Min()).Seconds(), 0.02, phase)
		assert.InEpsilon(t, seconds[1], time.Duration(h.Max()).Seconds(), 0.02, phase)
	}
}
