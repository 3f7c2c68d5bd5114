package brokers

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/shirou/gopsutil/v4/process"

	"kafkalab/harness/internal/cluster"
)

// Processes has a source for each node that runs on this machine.
func Processes(nodes []cluster.Node) (sources []*Source) {
	for _, n := range nodes {
		if n.PID != 0 {
			p := &running{Process: process.Process{Pid: int32(n.PID)}}
			sources = append(sources, &Source{Name: cluster.Name(n.ID), read: p.read})
		}
	}
	return sources
}

type running struct {
	process.Process
	// paused is the seconds in the part of its GC log that has been read.
	paused float64
	logAt  int64
}

func (p *running) read(ctx context.Context) (map[string]float64, error) {
	times, err := p.TimesWithContext(ctx)
	if err != nil {
		return nil, err
	}
	totals := map[string]float64{CPU: times.User + times.System}
	if memory, err := p.MemoryInfoWithContext(ctx); err == nil {
		totals[Memory] = float64(memory.RSS)
	}
	if counters, err := p.IOCountersWithContext(ctx); err == nil {
		totals[Disk] = float64(counters.DiskWriteBytes)
	}
	if p.readPauses(ctx) == nil {
		totals[GC] = p.paused
	}
	return totals, nil
}

var pause = regexp.MustCompile(`(?m) Pause .* ([\d.]+)ms$`)

func (p *running) readPauses(ctx context.Context) error {
	dir, err := p.CwdWithContext(ctx)
	if err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(dir, cluster.GCLog))
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := io.ReadAll(io.NewSectionReader(file, p.logAt, 1<<30))
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	for _, found := range pause.FindAllSubmatch(lines, -1) {
		millis, _ := strconv.ParseFloat(string(found[1]), 64)
		p.paused += millis / 1000
	}
	p.logAt += int64(len(lines))
	return err
}
