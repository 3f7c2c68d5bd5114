package keyfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// line is valid until the next one is read.
type line struct {
	number int
	// raw is text with its line end: LF, CRLF or CR.
	raw, text []byte
}

// lines reads a file's lines, and can look ahead.
type lines struct {
	line
	err error

	scanner *bufio.Scanner
	scanned int
	ahead   []line
}

func newLines(file io.Reader) *lines {
	const buffer = 64 << 10
	scanner := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(file, buffer), unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, buffer), rowLimit)
	// searched keeps a long line, which arrives in small pieces, from being searched again for each.
	searched := 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		searched += untilLineEnd(data[searched:])
		end := min(searched+1, len(data))
		switch rest := data[searched:]; {
		case len(data) == 0, !atEOF && (len(rest) == 0 || string(rest) == "\r"):
			return 0, nil, nil
		case len(rest) > 1 && rest[0] == '\r' && rest[1] == '\n':
			end++
		}
		searched = 0
		return end, data[:end], nil
	})
	return &lines{scanner: scanner}
}

// untilLineEnd counts the bytes before the first CR or LF. It searches in short
// pieces, or a file without one of the two would be searched far ahead for each line.
func untilLineEnd(data []byte) (n int) {
	for piece := range slices.Chunk(data, 128) {
		text, _, foundLF := bytes.Cut(piece, []byte{'\n'})
		text, _, foundCR := bytes.Cut(text, []byte{'\r'})
		if n += len(text); foundLF || foundCR {
			break
		}
	}
	return n
}

func (l *lines) next() (ok bool) {
	if len(l.ahead) > 0 {
		l.line, l.ahead = l.ahead[0], l.ahead[1:]
		return true
	}
	return l.scan(&l.line)
}

func (l *lines) scan(into *line) bool {
	if l.err != nil {
		return false
	}
	if !l.scanner.Scan() {
		if l.err = l.scanner.Err(); errors.Is(l.err, bufio.ErrTooLong) {
			l.err = fmt.Errorf("line %d is over %d MiB long, and the limit for a key is 1 MiB; is this a file of keys, one to a line?", l.scanned+1, rowLimit>>20)
		}
		return false
	}
	l.scanned++
	raw := l.scanner.Bytes()
	if bytes.IndexByte(raw, 0) >= 0 {
		l.err = fmt.Errorf("line %d holds a NUL byte, so this is a binary file, or UTF-16 without a byte-order mark; save it as UTF-8 text", l.scanned)
		return false
	}
	text := raw
	for len(text) > 0 && (text[len(text)-1] == '\n' || text[len(text)-1] == '\r') {
		text = text[:len(text)-1]
	}
	*into = line{number: l.scanned, raw: raw, text: text}
	return true
}

// openingLines is how far down a header may be.
const openingLines = 100

// opening gives the first lines, which next will still return.
func (l *lines) opening() []line {
	if l.scanned > 0 {
		return l.ahead
	}
	var one line
	for size := 0; len(l.ahead) < openingLines && size < keyLimit && l.scan(&one); {
		raw := bytes.Clone(one.raw)
		l.ahead = append(l.ahead, line{number: one.number, raw: raw, text: raw[:len(one.text)]})
		size += len(raw)
	}
	return l.ahead
}

// startWith looks at the file's first character other than white space.
func (l *lines) startWith(first byte) bool {
	for _, line := range l.opening() {
		if text := bytes.TrimSpace(line.text); len(text) > 0 {
			return text[0] == first
		}
	}
	return false
}
