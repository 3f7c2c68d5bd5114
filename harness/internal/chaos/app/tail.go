package app

import (
	"fmt"
	"strings"
	"sync"
)

// tail is the last lines of a command's output. It is safe for concurrent use.
type tail struct {
	mu    sync.Mutex
	lines []string
}

func (t *tail) add(line string) {
	const mostLines = 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = appendShown(t.lines, line, mostLines)
}

// appendShown adds a line, cut to what a message can show, and keeps only the last few.
func appendShown(lines []string, line string, most int) []string {
	const longestShown = 300
	return append(lines[max(len(lines)-most+1, 0):], fmt.Sprintf("%.*s", longestShown, strings.TrimSpace(line)))
}

func (t *tail) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.Join(t.lines, "\n"))
}

// ending completes a sentence whose subject is the command.
func (t *tail) ending() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.lines) == 0 {
		return "printed nothing"
	}
	return "last printed:\n    " + strings.Join(t.lines, "\n    ")
}
