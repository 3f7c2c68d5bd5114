package traffic

import (
	"bytes"
	"compress/gzip"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/latency"
)

// newSource has a clock that already shows an hour, so that a schedule from zero is all due, and no test waits.
func newSource(t testing.TB, change func(*Plan)) *Source {
	plan := Plan{
		Clock: NewClock(time.Hour), Schedule: &Schedule{}, Values: NewValues(1, 100, 50, 0.5),
		Records: math.MaxInt64, Window: math.MaxInt32, Spend: func(int64) bool { return true },
	}
	plan.Schedule.EndAt(Never)
	change(&plan)
	source, err := NewSource(plan)
	require.NoError(t, err)
	t.Cleanup(source.Close)
	return source
}

func allStamps(t testing.TB, source *Source) (stamps []Stamp) {
	for span, ok := source.Next(t.Context()); ok; span, ok = source.Next(t.Context()) {
		for i := range span.Count {
			stamps = append(stamps, span.At(i))
		}
	}
	return stamps
}

func TestNumbersAgreeWithAMap(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sets [2]numbers
		var models [2][3 * pageBits]bool
		for range 300 {
			which, count := random.IntN(2), 1+random.IntN(1<<random.IntN(17))
			first, fresh := random.IntN(3*pageBits-count), 0
			for n := first; n < first+count; n++ {
				if !models[which][n] {
					models[which][n], fresh = true, fresh+1
				}
			}
			require.Equal(t, fresh, sets[which].add(int64(first), count), "seed %d", seed)
		}
		var only int64
		for n, in := range &models[0] {
			if in && !models[1][n] {
				only++
			}
		}
		require.Equal(t, only, sets[0].without(&sets[1]), "seed %d", seed)
	}
}

func TestFullPagesTakeNoMemory(t *testing.T) {
	var set numbers
	set.add(0, 100*pageBits+1)
	require.Len(t, slices.Compact(set.pages), 2)
}

func TestLateRecordsKeepTheirScheduledTimes(t *testing.T) {
	for _, rate := range []float64{3, 1000, 777_777} {
		source := newSource(t, func(p *Plan) { p.Rate, p.Records, p.Schedule.Measured = rate, 1000, time.Second })
		stamps := allStamps(t, source)
		require.Len(t, stamps, int(rate)+1000)
		for i, stamp := range stamps {
			// Never later than scheduled, which would hide latency.
			early := float64(i)/rate - stamp.Due.Seconds()
			if stamp.number() != int64(i) || stamp.warmUp() != (i < int(rate)) || early < -1e-9 || early > tick.Seconds() {
				t.Fatalf("at %v a second, record %d is %+v", rate, i, stamp)
			}
		}
	}
}

func TestARateThatWasNotReachedLeavesRecordsUnsent(t *testing.T) {
	source := newSource(t, func(p *Plan) { p.Rate = 1e6; p.Schedule.EndAt(time.Minute) })
	require.Empty(t, allStamps(t, source), "the schedule ended long ago")
	require.EqualValues(t, 60e6, source.Sent().Due)
	waits := latency.New()
	source.Overdue(waits)
	require.EqualValues(t, 60e6, waits.Count())
	require.InEpsilon(t, time.Hour-30*time.Second, waits.Percentile(50), 0.002)
}

func TestTheWindowHoldsASourceBack(t *testing.T) {
	source := newSource(t, func(p *Plan) { p.Window, p.Records = 40, 1000 })
	spans := make(chan Span, 1000)
	go func() {
		defer close(spans)
		for span, ok := source.Next(t.Context()); ok; span, ok = source.Next(t.Context()) {
			spans <- span
		}
	}()
	for span := range spans {
		sent := source.Sent()
		require.LessOrEqual(t, sent.Total-sent.Ended, int64(40))
		source.Acked(span)
	}
	require.EqualValues(t, 1000, source.Sent().Acked)
}

func TestOnlyMeasuredAcknowledgementsAreThroughputAndLatency(t *testing.T) {
	source := newSource(t, func(p *Plan) { p.Rate, p.Records, p.Schedule.Measured = 10, 3, time.Second })
	stamps := allStamps(t, source)
	source.Acked(Span{stamps[0], 10}, Span{stamps[10], 1})
	source.Failed(driver.Receipt{Err: errors.New("too large"), Code: 10}, true, Span{stamps[11], 1})
	source.Failed(driver.Receipt{Err: errors.New("late"), TimedOut: true}, true, Span{stamps[12], 1})
	sent := source.Sent()
	require.Equal(t, []int64{13, 1, 1, 1}, []int64{sent.Ended, sent.Acked, sent.Rejected, sent.Unknown})
	require.EqualValues(t, 1, source.SwapLatencies(latency.New()).Count())
}

func TestASinkFindsExactlyWhatWasPlanted(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sources []*Source
		logs := make([][][]byte, 3)
		var lost int64
		var want Received
		for producer := range 2 {
			source := newSource(t, func(p *Plan) { p.Producer, p.Records, p.Values = producer, 600, NewValues(1, 20, 4, 1) })
			sources = append(sources, source)
			partition, stamps := 0, allStamps(t, source)
			for i := 0; i < len(stamps); i++ {
				if random.IntN(20) == 0 {
					partition = random.IntN(len(logs))
				}
				value, log := source.AppendValue(nil, stamps[i]), &logs[partition]
				switch fate := random.IntN(100); {
				case fate == 0:
					lost++
				case fate == 1: // Unknown, and absent.
					source.Failed(driver.Receipt{Err: errors.New("late")}, true, Span{stamps[i], 1})
				case fate == 2: // Unknown, and written.
					source.Failed(driver.Receipt{Err: errors.New("late")}, true, Span{stamps[i], 1})
					*log, want.Distinct = append(*log, value), want.Distinct+1
				case fate == 3:
					*log, want.Distinct, want.Duplicated = append(*log, value, value), want.Distinct+1, want.Duplicated+1
				case fate == 4 && i+1 < len(stamps):
					i++
					*log, want.Distinct, want.Reordered = append(*log, source.AppendValue(nil, stamps[i]), value), want.Distinct+2, want.Reordered+1
				case fate == 5:
					foreign := [][]byte{nil, value[:17], bytes.Repeat([]byte{0x7f}, 20), source.AppendValue(nil, Stamp{ID: 1 << 40})}[random.IntN(4)]
					*log, want.Distinct, want.Corrupt = append(*log, foreign, value), want.Distinct+1, want.Corrupt+1
				default:
					*log, want.Distinct = append(*log, value), want.Distinct+1
				}
			}
		}
		sink := NewSink(NewClock(time.Hour), sources, len(logs))
		for partition, log := range logs {
			for fetch := range slices.Chunk(log, 1+random.IntN(100)) {
				sink.Begin()
				for _, value := range fetch {
					sink.See(int32(partition), value)
				}
				sink.End()
			}
		}
		require.Equal(t, want, sink.Received(), "seed %d", seed)
		require.Equal(t, lost, sink.Missing(), "seed %d", seed)
		require.Equal(t, want.Distinct, sink.SwapLatencies(latency.New()).Count(), "a repeat has no latency")
	}
}

func TestValuesShrinkToTheirRandomShare(t *testing.T) {
	for _, share := range []float64{0.25, 0.5, 1} {
		values := NewValues(7, 1000, 1000, share)
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		_, err := zip.Write(values.pool[:1e6])
		require.NoError(t, errors.Join(err, zip.Close()))
		require.InDelta(t, share, float64(packed.Len())/1e6, 0.02)
		require.NotEqual(t, values.pool[:1000], values.pool[1000:2000])
	}
}

func TestKeys(t *testing.T) {
	hottest := func(keys Keys) (distinct, most int) {
		source, counts := newSource(t, func(p *Plan) { p.Keys = keys }), map[string]int{}
		for range 10_000 {
			key := string(source.AppendKey(nil))
			require.LessOrEqual(t, len(key), keys.Longest())
			counts[key]++
			most = max(most, counts[key])
		}
		return len(counts), most
	}
	distinct, most := hottest(Keys{Count: 100})
	require.Equal(t, []int{100, 100}, []int{distinct, most})
	distinct, most = hottest(Keys{Uniform, 100})
	require.Equal(t, 100, distinct)
	require.InDelta(t, 130, most, 29)
	_, most = hottest(Keys{Zipf, 100})
	require.InDelta(t, 2337, most, 200, "1 over the sum of k^-1.1")
	distinct, _ = hottest(Keys{Zipf, 1})
	require.Equal(t, 1, distinct)
}

func TestNothingIsAllocatedForARecord(t *testing.T) {
	source := newSource(t, func(p *Plan) { p.Rate, p.Keys = 1000, Keys{Zipf, 1000} })
	sink, buffer, ctx := NewSink(source.clock, []*Source{source}, 1), make([]byte, 0, 200), t.Context()
	require.Zero(t, testing.AllocsPerRun(100_000, func() {
		span, _ := source.Next(ctx)
		source.AppendKey(buffer)
		source.Acked(span)
		sink.Begin()
		sink.See(0, source.AppendValue(buffer, span.Stamp))
		sink.End()
	}))
	require.Greater(t, sink.Received().Distinct, int64(100_000))
}
