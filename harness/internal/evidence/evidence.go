// Package evidence opens what an attempt left in its folder. The folders below hold the formats.
package evidence

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/latency"
)

// HistogramSuffix ends the name of a histogram's file.
const HistogramSuffix = ".hlog"

// HistoryPath is the history file in an attempt's folder.
func HistoryPath(dir string) string { return filepath.Join(dir, "history.jsonl") }

// Histograms reads the histograms in an attempt's folder, by name.
func Histograms(dir string) (map[string]*latency.Histogram, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	histograms := map[string]*latency.Histogram{}
	for _, file := range files {
		name, isHistogram := strings.CutSuffix(file.Name(), HistogramSuffix)
		if !isHistogram {
			continue
		}
		if histograms[name], err = readHistogram(filepath.Join(dir, file.Name())); err != nil {
			return nil, err
		}
	}
	return histograms, nil
}

func readHistogram(path string) (*latency.Histogram, error) {
	const longestLine = 1 << 20 // An interval with every bucket in use takes under a third of this.
	log, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	histogram, err := latency.ReadLog(input.Lines(log, longestLine))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return histogram, nil
}

// Open gives the history and the histograms in an attempt's folder to a judge.
func Open(dir string) (*check.Evidence, error) {
	histograms, err := Histograms(dir)
	if err != nil {
		return nil, err
	}
	return check.NewEvidence(historyfile.Read(HistoryPath(dir)), histograms), nil
}
