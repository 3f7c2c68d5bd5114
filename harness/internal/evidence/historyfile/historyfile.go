// Package historyfile writes and reads histories.
package historyfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"sync"

	"github.com/segmentio/encoding/json" // Several times as fast as encoding/json, and a judge reads a history many times.

	"kafkalab/harness/history"
)

// maxLine bounds one event. The largest real ones, settings, are a few kilobytes.
const maxLine = 4 << 20

// ErrTorn marks a last line that has no line end: its writer was killed.
var ErrTorn = errors.New("the last line is cut short")

// Writer appends events to a history file. It is safe for concurrent use.
type Writer struct {
	mu      sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	encoder *json.Encoder
}

// Create starts a history file.
func Create(path string) (*Writer, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriterSize(file, 64<<10)
	return &Writer{file: file, buffer: buffer, encoder: json.NewEncoder(buffer)}, nil
}

// Write appends one event. After a failure, every later call fails too.
func (w *Writer) Write(e history.Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.encoder.Encode(e)
}

// Close flushes the file and reports any write that failed.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.buffer.Flush(), w.file.Close())
}

// Decode yields the events of a stream, and stops after the first error.
func Decode(r io.Reader) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 64<<10), maxLine)
		lines.Split(wholeLines)
		var plain plainParser
		var e history.Event // It escapes to the heap, so there is one for all lines.
		number := 1
		for ; lines.Scan(); number++ {
			if e = (history.Event{}); !plain.parse(lines.Bytes(), &e) {
				e = history.Event{}
				if err := json.Unmarshal(lines.Bytes(), &e); err != nil {
					yield(e, fmt.Errorf("line %d: %w", number, err))
					return
				}
			}
			if upgrade(&e); !yield(e, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(history.Event{}, fmt.Errorf("line %d: too long for an event, whose limit is %d MiB; copy the run folder again", number, maxLine>>20))
		} else if err != nil {
			yield(history.Event{}, fmt.Errorf("line %d: %w", number, err))
		}
	}
}

func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, false)
	if advance == 0 && atEOF && len(data) > 0 {
		return 0, nil, ErrTorn
	}
	return advance, line, err
}

// Read yields the events of a history file, which it opens anew for each pass.
func Read(path string) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(history.Event{}, err)
			return
		}
		defer file.Close()
		for e, err := range Decode(file) {
			if err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
			if !yield(e, err) {
				return
			}
		}
	}
}
