package picture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/chart"
	"kafkalab/harness/latency"
)

const s = time.Second

type (
	event  = history.Event
	points = []chart.Point
)

var end = event{Type: history.End, Status: history.Completed}

func lines(t *testing.T, events ...event) string {
	var text strings.Builder
	for _, e := range events {
		require.NoError(t, json.NewEncoder(&text).Encode(e))
	}
	return text.String()
}

func tellFiles(t *testing.T, files map[string]string) Story {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	story := Tell(&runfolder.Folder{Dir: dir}, runfolder.Result{History: "history.jsonl"})
	require.NotContains(t, fmt.Sprint(story.Gaps), dir)
	return story
}

func tell(t *testing.T, events ...event) Story {
	return tellFiles(t, map[string]string{"history.jsonl": lines(t, append(events, end)...)})
}

func titles(story Story) []string {
	var all []string
	for _, c := range story.Charts {
		all = append(all, c.Title)
	}
	return all
}

// drawn finds a chart, and its points by series.
func drawn(t *testing.T, story Story, title string) (chart.Chart, map[string]points) {
	t.Helper()
	require.Contains(t, titles(story), title)
	c, series := story.Charts[slices.Index(titles(story), title)], map[string]points{}
	for _, one := range c.Series {
		series[one.Name] = one.Points
	}
	return c, series
}

func processing(actor string, at time.Duration, from, to int64) []event {
	var events []event
	for offset := from; offset < to; offset++ {
		events = append(events, event{T: at, Type: history.Process, Actor: actor, Group: "g", Topic: "t", Offset: offset, ID: offset})
	}
	return events
}

// crash has records 0 to 9, of which 3 and 4 are processed twice and 9 never.
func crash() []event {
	return slices.Concat(
		[]event{
			{T: 1 * s, Type: history.Send, Topic: "t", Status: history.Acked, Count: 10},
			{T: 1 * s, Type: history.Assign, Actor: "a", Group: "g", Topic: "t", Partitions: []int32{0}},
		},
		processing("a", 2*s, 0, 5),
		[]event{
			{T: 2 * s, Type: history.Commit, Actor: "a", Group: "g", Topic: "t", Offset: 3},
			{T: 2 * s, Type: history.Commit, Actor: "a", Group: "g", Topic: "t", Offset: 5, Error: "refused"},
			{T: 3 * s, Start: 3 * s, Type: history.Fault, Name: "kill", Actor: "a"},
			{T: 5 * s, Type: history.Assign, Actor: "b", Group: "g", Topic: "t", Partitions: []int32{0}},
		},
		processing("b", 6*s, 3, 9))
}

func TestACrashShowsFatesOwnersAndLag(t *testing.T) {
	story := tell(t, crash()...)
	require.Empty(t, story.Gaps)
	require.Equal(t, []string{"What became of each record", "Who owned which partition", "Lag"}, titles(story))

	strip, series := drawn(t, story, "What became of each record")
	require.Equal(t, "Processed once: 7. Twice or more: 2. Never: 1.", strip.Caption)
	require.Equal(t, []string{"partition 0", "a", "b", "commits"}, strip.Y.Labels)
	require.Equal(t, map[string]points{
		"once":          {chart.Span(0, 0, 3), chart.Span(0, 5, 9)},
		"twice or more": {chart.Span(0, 3, 5)},
		"never":         {chart.Span(0, 9, 10)},
		"processed":     {chart.Span(1, 0, 5), chart.Span(2, 3, 9)},
		"commit":        {chart.At(3, 3)},
	}, series)
	require.Equal(t, []chart.Band{{Label: "kill a", From: 5, To: 5}}, strip.Bands)

	owners, series := drawn(t, story, "Who owned which partition")
	require.Equal(t, map[string]points{"a": {chart.Span(0, 1, 3)}, "b": {chart.Span(0, 5, 6)}}, series)
	require.Equal(t, []chart.Band{{Label: "kill a", From: 3, To: 3}}, owners.Bands)

	_, series = drawn(t, story, "Lag")
	lag := series["lag"]
	require.Equal(t, points{chart.At(1, 10), chart.At(2, 5), chart.At(6, 1)}, points{lag[0], lag[5], lag[len(lag)-1]})
}

func TestGroupsAreDrawnApart(t *testing.T) {
	events := []event{{Type: history.Send, Topic: "t", Status: history.Acked, Count: 3}}
	for _, group := range []string{"billing", "shipping"} {
		for _, e := range processing(group+"-1", s, 0, 3) {
			e.Group = group
			events = append(events, e)
		}
	}
	require.Equal(t, []string{"Lag: billing", "Lag: shipping"}, titles(tell(t, events...)), "a record that two groups read is no repeat")
}

func TestABrokerFaultShowsLatencyReplicasAndWatermark(t *testing.T) {
	state := func(at time.Duration, watermark int64, leader int32, isr ...int32) event {
		return event{T: at, Type: history.Replicas, Topic: "t", Offset: watermark, Leader: leader, ISR: isr}
	}
	story := tell(t,
		state(0, 0, 1, 1, 2),
		event{T: 2 * s, Start: 1 * s, Type: history.Fault, Name: "kill", Actor: "broker-1"},
		state(3*s, -1, 2, 2),
		event{T: 4 * s, Start: 2 * s, Type: history.Send, Topic: "t", Status: history.Acked},
		event{T: 5 * s, Start: 4 * s, Type: history.Send, Topic: "t", Status: history.Unknown, Offset: -1},
		event{T: 6 * s, Start: 5 * s, Type: history.Fault, Name: "start", Actor: "broker-1"},
		state(7*s, 1, 2, 1, 2),
		event{T: 8 * s, Start: 8 * s, Type: history.Fault, Name: "pause", Actor: "broker-2"},
		event{T: 9 * s, Type: history.Mark})

	c, series := drawn(t, story, "Latency over time")
	require.Equal(t, []chart.Band{{Label: "kill broker-1", From: 1, To: 6}, {Label: "pause broker-2", From: 8, To: 9}}, c.Bands)
	require.Equal(t, map[string]points{"acknowledged": {chart.At(2, 2000)}, "not acknowledged": {chart.At(4, 1000)}}, series)

	_, series = drawn(t, story, "Leader and in-sync replicas")
	require.Equal(t, map[string]points{
		"leader":         {chart.Span(0, 0, 3), chart.Span(1, 3, 9)},
		"in sync":        {chart.Span(0, 7, 9), chart.Span(1, 0, 3)},
		"out of the ISR": {chart.Span(0, 3, 7)},
	}, series)

	_, series = drawn(t, story, "High watermark")
	require.Equal(t, map[string]points{"high watermark": {chart.At(0, 0), chart.At(7, 1), chart.At(9, 1)}, "acknowledged": {chart.At(4, 1)}}, series)
}

func TestNetworkFaultsAreShadedInTheOrderInWhichTheyBegan(t *testing.T) {
	story := tell(t,
		event{T: 0, Type: history.Replicas, Topic: "t", Leader: 1, ISR: []int32{1, 2}},
		event{T: 4 * s, Start: 2 * s, Type: history.Send, Topic: "t", Status: history.Acked},
		event{T: 5 * s, Start: 3 * s, Type: history.Fault, Name: "hold", Actor: "link-1, Produce 2", Count: 1},
		event{T: 6 * s, Start: 2 * s, Type: history.Fault, Name: "delay", Actor: "link-1 to brokers", Count: 2},
		event{T: 7 * s, Start: 4 * s, Type: history.Fault, Name: "throttle", Actor: "broker-1 and peers", Count: 9},
		event{T: 8 * s, Start: 1 * s, Type: history.Fault, Name: "cut", Actor: "broker-2 and broker-1, Fetch", Count: 1},
		event{T: 9 * s, Type: history.Mark})

	for _, title := range []string{"Latency over time", "Leader and in-sync replicas"} {
		c, _ := drawn(t, story, title)
		require.Equal(t, []chart.Band{
			{Label: "cut broker-2 and broker-1, Fetch", From: 1, To: 8},
			{Label: "delay link-1 to brokers", From: 2, To: 6},
			{Label: "hold link-1, Produce 2", From: 3, To: 5},
			{Label: "throttle broker-1 and peers", From: 4, To: 7},
		}, c.Bands, title)
	}
}

func TestBulkLoadIsDrawnFromItsHistograms(t *testing.T) {
	h := latency.New()
	for range 99 {
		h.Record(10 * time.Millisecond)
	}
	h.Record(s)
	var log bytes.Buffer
	require.NoError(t, latency.WriteLog(&log, time.Now(), []latency.Interval{{From: 4 * s, To: 5 * s, Histogram: h}}))
	story := tellFiles(t, map[string]string{
		"send.hlog":     log.String(),
		"history.jsonl": lines(t, event{T: 5 * s, Type: history.Send, Status: history.Acked, Count: 100}, end),
	})

	_, series := drawn(t, story, "Latency by percentile")
	curve := series["send"]
	require.InEpsilonSlice(t, []float64{1, 10}, floats(curve[19]), 0.001, "90%")
	require.InEpsilonSlice(t, []float64{2, 1000}, floats(curve[len(curve)-1]), 0.001, "100 samples end at 99%")

	_, series = drawn(t, story, "Latency over time")
	require.Len(t, series, 2)
	require.InEpsilonSlice(t, []float64{4.5, 10}, floats(series["send, median"][0]), 0.001)
	require.InEpsilonSlice(t, []float64{4.5, 1000}, floats(series["send, slowest"][0]), 0.001)
}

func TestALongHistogramIsThinnedAndKeepsItsStall(t *testing.T) {
	h, second := histogram{total: latency.New()}, latency.New()
	second.Record(s)
	for i := range mostIntervals {
		usual := chart.At(float64(i), 1)
		h.medians, h.maxima = append(h.medians, usual), append(h.maxima, usual)
	}
	stall := chart.At(77, 900)
	h.maxima[77] = stall
	h.add(latency.Interval{From: mostIntervals * s, To: (mostIntervals + 1) * s, Histogram: second})

	require.LessOrEqual(t, max(len(h.medians), len(h.maxima)), chart.MostPoints+1)
	require.Contains(t, h.maxima, stall)
	require.InEpsilonSlice(t, []float64{mostIntervals + 0.5, 1000}, floats(h.maxima[len(h.maxima)-1]), 0.001)
}

func floats(p chart.Point) []float64 { return []float64{float64(p[0]), float64(p[1])} }

func TestGrowingATopicShowsKeysBeforeAndAfter(t *testing.T) {
	send := func(key string, partition int32) event {
		return event{Type: history.Send, Topic: "t", Status: history.Acked, Key: &key, Partition: partition}
	}
	c, series := drawn(t, tell(t,
		event{Type: history.Topic, Topic: "t", Count: 2}, send("a", 0), send("a", 0), send("b", 0), send("c", 1),
		event{Type: history.Topic, Topic: "t", Count: 4}, send("a", 0), send("b", 2), send("c", 1),
	), "Keys by partition")
	require.Equal(t, map[string]points{
		"2 partitions": {chart.At(0, 2), chart.At(1, 1)},
		"4 partitions": {chart.At(0, 1), chart.At(1, 1), chart.At(2, 1)},
	}, series)
	require.Contains(t, c.Caption, "1 of 3 keys change partition")
}

func TestCompactionShowsWhatRemains(t *testing.T) {
	read := func(pass, key string, offset int64) event {
		return event{Type: history.Read, Name: pass, Topic: "t", Key: &key, Offset: offset, ID: offset, Tombstone: offset == 3}
	}
	events := []event{
		{Type: history.Topic, Topic: "t", Count: 1},
		read("before", "a", 0), read("before", "b", 1), read("before", "a", 2), read("before", "b", 3),
		read("after", "a", 2), read("after", "b", 3),
	}
	require.Equal(t, []string{"The log at each reading"}, titles(tell(t, events...)), "a reading that did not end proves no removal")

	story := tell(t, append(events, event{Type: history.ReadEnd, Name: "after", Topic: "t", Offset: 4})...)
	_, series := drawn(t, story, "The log at each reading")
	require.Equal(t, points{chart.Span(0, 0, 4), chart.Span(1, 2, 4)}, series["records"])
	_, series = drawn(t, story, "What remains of each key")
	require.Equal(t, map[string]points{"removed": {chart.At(0, 0), chart.At(1, 1)}, "remains": {chart.At(2, 0)}, "tombstone": {chart.At(3, 1)}}, series)
}

func TestDamagedEvidenceIsNamed(t *testing.T) {
	whole := lines(t, crash()...)
	for name, c := range map[string]struct {
		files  map[string]string
		gap    string
		charts int
	}{
		"missing":   {nil, "The history is missing", 0},
		"empty":     {map[string]string{"history.jsonl": ""}, "no end event", 0},
		"no end":    {map[string]string{"history.jsonl": whole}, "no end event", 3},
		"torn":      {map[string]string{"history.jsonl": whole + `{"t":`}, "history.jsonl: line 18: the last line is cut short", 3},
		"foreign":   {map[string]string{"history.jsonl": "\x00\xff\n" + whole}, "history.jsonl: line 1", 0},
		"histogram": {map[string]string{"history.jsonl": whole + lines(t, end), "a.hlog": "0,1,2,HISTnot\n"}, "a.hlog is damaged", 3},
	} {
		t.Run(name, func(t *testing.T) {
			story := tellFiles(t, c.files)
			require.Len(t, story.Gaps, 1)
			require.Contains(t, story.Gaps[0], c.gap)
			require.Len(t, story.Charts, c.charts)
		})
	}
	strip, _ := drawn(t, tellFiles(t, map[string]string{"history.jsonl": whole}), "What became of each record")
	require.Contains(t, strip.Caption, "may mean not yet")
}

func TestAHugeRangeIsNotUnfolded(t *testing.T) {
	story := tell(t, append(crash(),
		event{Type: history.Send, Topic: "t", Status: history.Acked, ID: 10, Offset: 10, Count: 1 << 60},
		event{Type: history.Read, Topic: "t", Name: "final", Count: 1 << 60})...)
	require.Equal(t, []string{"There are too many records to draw what became of each."}, story.Gaps)
	require.Contains(t, titles(story), "Who owned which partition")
}

func TestALongHistoryGivesSmallPictures(t *testing.T) {
	events := []event{{Type: history.Fault, Name: "kill", Actor: "broker-1"}}
	for i := range int64(20_000) {
		at, partition := time.Duration(i)*time.Millisecond, int32(i%100)
		events = append(events,
			event{T: at + s, Start: at, Type: history.Send, Topic: "t", Status: history.Acked, ID: i, Partition: partition, Offset: i / 100},
			event{T: at, Type: history.Replicas, Topic: "t", Offset: i, Leader: int32(i % 2), ISR: []int32{0, 1}})
		if i%7 > 0 {
			events = append(events, event{T: at + 2*s, Type: history.Process, Group: "g", Topic: "t", Actor: "a", ID: i, Partition: partition, Offset: i / 100})
		}
	}
	story := tell(t, events...)
	require.Len(t, titles(story), 6)
	require.Equal(t, []string{"Only the first 32 of 100 partitions are drawn."}, story.Gaps)
	for _, c := range story.Charts {
		for _, series := range c.Series {
			require.LessOrEqual(t, len(series.Points), chart.MostPoints+1, "%s: %s", c.Title, series.Name)
		}
	}
}
