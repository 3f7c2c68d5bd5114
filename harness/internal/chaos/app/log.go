package app

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// largestLog keeps an app that prints in a loop from filling the disk.
const largestLog = 256 << 20

// log is one instance's output, over all its restarts.
type log struct {
	now  func() time.Duration
	tail tail

	mu      sync.Mutex
	file    *os.File
	written int
	err     error
	// index has where the file ended, about ten times a second while it grew.
	index []position
	end   position
}

// position is the end of a line, and when it was written.
type position struct {
	at           time.Duration
	offset, line int
}

func (l *log) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail.add(line)
	if l.written <= largestLog {
		if l.written += len(line); l.written > largestLog {
			line = "--- kafkalab: the log has reached its limit of 256 MiB, and ends here\n"
		}
		l.write(line)
	}
}

// note marks what the lab did, between the app's own lines.
func (l *log) note(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write("--- kafkalab: " + fmt.Sprintf(format, args...) + "\n")
}

// write needs the lock.
func (l *log) write(text string) {
	if l.err == nil {
		_, l.err = l.file.WriteString(text)
	}
	const interval = 100 * time.Millisecond
	now := l.now()
	if now/interval != l.end.at/interval {
		l.index = append(l.index, l.end)
	}
	l.end = position{now, l.end.offset + len(text), l.end.line + strings.Count(text, "\n")}
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// upTo is the last few lines that had been written by a moment, and the number of the last.
func (l *log) upTo(moment time.Duration) (lines []string, last int) {
	const most = 5
	l.mu.Lock()
	defer l.mu.Unlock()
	end := position{}
	for _, p := range append(slices.Clip(l.index), l.end) {
		if p.at <= moment {
			end = p
		}
	}
	text := make([]byte, min(end.offset, longestLine))
	n, _ := l.file.ReadAt(text, int64(end.offset-len(text))) // Then there are no lines to show.
	for line := range strings.Lines(colours.ReplaceAllString(string(text[:n]), "")) {
		lines = appendShown(lines, line, most)
	}
	return lines, end.line
}

func (l *log) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.err, l.file.Close())
}
