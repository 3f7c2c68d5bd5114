// Package bounded reads input that may be of any size. docs/limits.md lists the limits.
package bounded

import (
	"bytes"
	"io"
	"os"

	"github.com/dustin/go-humanize"
)

// TooLarge is the error for input that is past a limit. It reads on from the input's name and "is".
type TooLarge string

func (e TooLarge) Error() string { return string(e) }

func over(limit int64) TooLarge {
	return TooLarge("larger than the limit of " + humanize.IBytes(uint64(limit)))
}

// ReadFile reads a whole file. The limit also holds for a pipe, which has no size to ask for.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, over(limit)
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, over(limit)
	}
	return content, err
}

// Lines passes a stream on, and fails at a line that is longer than the limit.
func Lines(r io.Reader, limit int64) io.Reader { return &lines{Reader: r, limit: limit} }

type lines struct {
	io.Reader
	limit, length int64
}

func (l *lines) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	for line := range bytes.Lines(p[:n]) {
		if l.length += int64(len(line)); l.length > l.limit {
			return 0, "a line is " + over(l.limit)
		}
		if line[len(line)-1] == '\n' {
			l.length = 0
		}
	}
	return n, err
}
