package attempt

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/latency"
)

const intervalLength = time.Second

// latencies holds each named histogram's log.
type latencies map[string]*series

// series writes each interval when the next begins, so that a long attempt takes no more memory.
type series struct {
	file *os.File
	log  *latency.Log
	open latency.Interval
}

// Observe adds a duration to a histogram, whose name becomes a file's.
func (a *Attempt) Observe(name string, d time.Duration) {
	if err := a.run.observe(name, d); err != nil {
		a.Break(err)
	}
}

func (r *run) observe(name string, d time.Duration) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latencies == nil {
		return nil // A straggler, after the attempt has ended.
	}
	s := r.latencies[name]
	if s == nil {
		s = &series{open: latency.Interval{Histogram: latency.New()}}
		if s.file, err = os.Create(filepath.Join(r.dir, name+evidence.HistogramSuffix)); err != nil {
			return err
		}
		r.latencies[name] = s
		s.log, err = latency.NewLog(s.file, r.started)
	}
	if now := r.clock.Now(); now >= s.open.To {
		err = errors.Join(err, s.flush())
		s.open.From = now.Truncate(intervalLength)
		s.open.To = s.open.From + intervalLength
	}
	s.open.Histogram.Record(d)
	return err
}

func (s *series) flush() error {
	if s.open.Histogram.Count() == 0 {
		return nil
	}
	defer s.open.Histogram.Reset()
	return s.log.Write(s.open)
}

func (r *run) closeLatencies() (failures error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.latencies {
		failures = errors.Join(failures, s.flush(), s.file.Close())
	}
	r.latencies = nil
	return failures
}
