package app

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

const (
	// largestLog keeps an app that prints in a loop from filling the disk.
	largestLog = 256 << 20

	longestLine             = 64 << 10
	tailLines, longestShown = 10, 300
)

// log is one instance's output, over all its restarts.
type log struct {
	scrub func(string) string

	mu      sync.Mutex
	file    *os.File
	written int
	tail    []string
	err     error
}

// follow copies a process's output until all who hold the pipe have closed it.
func (l *log) follow(output io.Reader) {
	lines := bufio.NewReaderSize(output, longestLine)
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			l.add(l.scrub(string(line)))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

func (l *log) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail[max(len(l.tail)-tailLines+1, 0):], fmt.Sprintf("%.*s", longestShown, strings.TrimSpace(line)))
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

func (l *log) write(text string) {
	if l.err == nil {
		_, l.err = l.file.WriteString(text)
	}
}

// ending reads on from the instance's name.
func (l *log) ending() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.tail) == 0 {
		return "printed nothing"
	}
	return "last printed:\n    " + strings.Join(l.tail, "\n    ")
}

func (l *log) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.err, l.file.Close())
}
