// Package brokers samples what brokers use: from their processes, or from their Prometheus endpoints.
package brokers

import (
	"context"
	"time"
)

// The figures, as the history's measures name them. All but Memory are averages since the last sample.
const (
	CPU    = "broker_cpu_cores"
	Memory = "broker_memory_bytes"
	// Disk is bytes written a second, and GC the share of the time that the JVM stood still.
	Disk = "broker_disk_write_rate"
	GC   = "broker_gc_share"
)

// Source is one broker. It is for one goroutine.
type Source struct {
	Name string
	// read gives Memory as it is, and the others as running totals. It leaves out what it cannot know.
	read   func(context.Context) (map[string]float64, error)
	last   map[string]float64
	lastAt time.Time
}

// Sample has no averages the first time, or after a total has gone back, as after a restart.
func (s *Source) Sample(ctx context.Context) (map[string]float64, error) {
	totals, err := s.read(ctx)
	now, figures := time.Now(), map[string]float64{}
	for name, total := range totals {
		if before, known := s.last[name]; name == Memory {
			figures[name] = total
		} else if known && total >= before {
			figures[name] = (total - before) / now.Sub(s.lastAt).Seconds()
		}
	}
	s.last, s.lastAt = totals, now
	return figures, err
}
