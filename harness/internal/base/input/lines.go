package input

import (
	"bytes"
	"io"
)

// Lines passes a stream on, and fails at a line that is longer than the limit.
func Lines(r io.Reader, limit int) io.Reader { return &lines{Reader: r, limit: limit} }

type lines struct {
	io.Reader
	limit, length int
}

func (l *lines) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	for line := range bytes.Lines(p[:n]) {
		if l.length += len(line); l.length > l.limit {
			return 0, over("a line", l.limit)
		}
		if line[len(line)-1] == '\n' {
			l.length = 0
		}
	}
	return n, err
}
