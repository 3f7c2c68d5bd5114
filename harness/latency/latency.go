// Package latency keeps durations in HDR histograms, and stores them as
// interval logs that HdrHistogram's own tools read.
package latency

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const (
	// Values are nanoseconds, kept to three digits between these bounds.
	lowest  = time.Microsecond
	highest = time.Hour
	digits  = 3
)

// Histogram is a distribution of durations. It is not safe for concurrent use.
type Histogram struct{ hdr *hdrhistogram.Histogram }

// New returns an empty histogram.
func New() *Histogram {
	return &Histogram{hdrhistogram.New(int64(lowest), int64(highest), digits)}
}

// Record adds one duration. One beyond an hour counts as an hour: dropping it
// would hide the worst case.
func (h *Histogram) Record(d time.Duration) { h.RecordMany(d, 1) }

// RecordMany adds a duration n times.
func (h *Histogram) RecordMany(d time.Duration, n int) {
	_ = h.hdr.RecordValues(int64(min(max(d, 0), highest)), int64(n)) // Fails only out of range.
}

// Reset empties the histogram.
func (h *Histogram) Reset() { h.hdr.Reset() }

// Merge adds all of other's durations.
func (h *Histogram) Merge(other *Histogram) { h.hdr.Merge(other.hdr) }

// Subtract takes away other's durations, all of which the histogram must have.
func (h *Histogram) Subtract(other *Histogram) {
	rest := h.hdr.Export()
	for i, count := range other.hdr.Export().Counts {
		rest.Counts[i] = max(rest.Counts[i]-count, 0)
	}
	h.hdr = hdrhistogram.Import(rest)
}

// Count is the number of durations recorded.
func (h *Histogram) Count() int64 { return h.hdr.TotalCount() }

// Percentile is the duration that p percent (0 to 100) do not exceed.
func (h *Histogram) Percentile(p float64) time.Duration {
	return time.Duration(h.hdr.ValueAtPercentile(p))
}

// Max is the longest duration.
func (h *Histogram) Max() time.Duration { return time.Duration(h.hdr.Max()) }

// Interval is what was recorded between two moments of an attempt.
type Interval struct {
	From, To  time.Duration
	Histogram *Histogram
}

// Log writes intervals as they end.
type Log struct {
	writer *hdrhistogram.HistogramLogWriter
}

// NewLog writes the header for an attempt that began at start.
func NewLog(w io.Writer, start time.Time) (*Log, error) {
	log := hdrhistogram.NewHistogramLogWriter(w)
	return &Log{log}, errors.Join(log.OutputLogFormatVersion(), log.OutputStartTime(start.UnixMilli()), log.OutputLegend())
}

// Write adds an interval, and keeps no part of it.
func (l *Log) Write(interval Interval) error {
	hdr := interval.Histogram.hdr
	hdr.SetStartTimeMs(interval.From.Milliseconds())
	hdr.SetEndTimeMs(interval.To.Milliseconds())
	return l.writer.OutputIntervalHistogram(hdr)
}

// WriteLog writes the intervals of an attempt that began at start.
func WriteLog(w io.Writer, start time.Time, intervals []Interval) error {
	log, err := NewLog(w, start)
	for _, interval := range intervals {
		err = errors.Join(err, log.Write(interval))
	}
	return err
}

// ReadIntervals hands over the intervals of a log, one at a time.
func ReadIntervals(r io.Reader, each func(Interval)) error {
	// With no base time, the library would add the header's start time to each interval's.
	log := hdrhistogram.NewHistogramLogReader(io.MultiReader(strings.NewReader("#[BaseTime: 0]\n"), r))
	for {
		hdr, err := log.NextIntervalHistogram()
		if err != nil {
			return fmt.Errorf("not an HdrHistogram log: %w", err)
		}
		if hdr == nil {
			return nil
		}
		each(Interval{time.Duration(hdr.StartTimeMs()) * time.Millisecond, time.Duration(hdr.EndTimeMs()) * time.Millisecond, &Histogram{hdr}})
	}
}

// ReadLog merges all the intervals of a log.
func ReadLog(r io.Reader) (*Histogram, error) {
	total := New()
	if err := ReadIntervals(r, func(interval Interval) { total.Merge(interval.Histogram) }); err != nil {
		return nil, err
	}
	return total, nil
}
