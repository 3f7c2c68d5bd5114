// Package keyfile reads record keys as people save them: a plain list, or a
// column of a CSV, TSV or JSON Lines file. It streams, and it never trims or
// normalises a key: what looks like a mistake becomes a warning.
package keyfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"
)

const (
	// keyLimit is the size from which a key is refused. A broker's default limit
	// for a whole batch is about the same.
	keyLimit = 1 << 20
	// rowLimit leaves room for a key in hex, and for a record's value beside it.
	rowLimit = 16 << 20
)

var errKeyTooLong = errors.New("the key is 1 MiB or longer, which is over the limit; is this a file of keys, one to a line?")

// Key is one input key. Its slices are valid only during the visit.
type Key struct {
	// Text is the key as the user wrote it.
	Text []byte
	// Bytes is what a producer would send; nil is Kafka's null.
	Bytes []byte
}

// Options says how keys are written.
type Options struct {
	// Column is empty for a plain list.
	Column   string
	Encoding Encoding
	// Null, if set, is the text that stands for a nil key.
	Null *string
}

// reader turns the text of keys into visits.
type reader struct {
	Options
	visit    func(Key) error
	warnings warnings
	decoded  []byte
}

func read(file io.Reader, options Options, visit func(Key) error) ([]Warning, error) {
	found := false
	r := &reader{Options: options, warnings: warnings{unit: "line"}, visit: func(key Key) error {
		found = true
		return visit(key)
	}}
	lines := newLines(file)
	readLines := r.readColumn
	if options.Column == "" {
		readLines = r.readList
	}
	err := readLines(lines)
	// A line that could not be read is the cause of whatever else went wrong.
	if lines.err != nil {
		err = lines.err
	}
	if err == nil && !found {
		err = errors.New("there are no keys in it")
	}
	return r.warnings.list, err
}

// Arguments visits keys from a command line, where an empty one is the empty key.
func Arguments(keys []string, options Options, visit func(Key) error) ([]Warning, error) {
	r := &reader{Options: options, visit: visit, warnings: warnings{unit: "argument"}}
	for i, key := range keys {
		if err := r.take([]byte(key), i+1); err != nil {
			return nil, err
		}
	}
	return r.warnings.list, nil
}

// readColumn tells a table from JSON Lines by their first lines. Either may have a title.
func (r *reader) readColumn(lines *lines) error {
	opening := lines.opening()
	h, err := findHeader(opening, r.Column)
	object := slices.IndexFunc(opening, func(l line) bool { return bytes.HasPrefix(bytes.TrimSpace(l.text), []byte("{")) })
	switch {
	case lines.startWith('{'):
		return r.readJSONLines(lines)
	case err == nil:
		if err := h.refuseIfRow(opening, r.Column); err != nil {
			return err
		}
		r.skipTitle(lines, h.number)
		return r.readTable(lines, h)
	case lines.startWith('['):
		return errors.New("line 1: this looks like a JSON array; turn it into JSON Lines with jq -c '.[]'")
	case object >= 0 && object <= titleReach && json.Valid(opening[object].text):
		r.skipTitle(lines, opening[object].number)
		return r.readJSONLines(lines)
	default:
		return err
	}
}

// skipTitle reads the lines above a line of the opening.
func (r *reader) skipTitle(lines *lines, below int) {
	for lines.number+1 < below && lines.next() {
		if len(bytes.Trim(lines.text, separators+" ")) > 0 {
			r.warnings.add(aboveHeader, lines.number, lines.text)
		}
	}
}

// heading matches key, ids, customer_id, Order Key and userId, but not valid or monkey.
var heading = regexp.MustCompile(`^((?i:([a-z]+[ _])*(key|id)s?)|[A-Za-z]*[a-z](Key|Id|ID)s?)$`)

func (r *reader) readList(lines *lines) error {
	for taken := 0; lines.next(); {
		if r.isBlank(lines.text) {
			continue
		}
		if taken <= titleReach && heading.Match(lines.text) {
			r.warnings.add(looksLikeHeading, lines.number, lines.text)
		} else if taken == 0 && bytes.ContainsAny(lines.text, separators+"{") {
			r.warnings.add(looksLikeRow, lines.number, lines.text)
		}
		taken++
		if err := r.take(lines.text, lines.number); err != nil {
			return err
		}
	}
	return nil
}

// isBlank is false for a line of spaces that could be a key.
func (r *reader) isBlank(line []byte) bool {
	return len(line) == 0 || r.Encoding != Text && len(bytes.TrimSpace(line)) == 0
}

// take decodes, checks and visits one key.
func (r *reader) take(text []byte, line int) error {
	if r.Null != nil && string(text) == *r.Null {
		return r.visit(Key{Text: text})
	}
	key, err := r.decode(text, line)
	if err != nil {
		return fmt.Errorf("%s %d: %w", r.warnings.unit, line, err)
	}
	if len(key) == 0 {
		key = []byte{}
	}
	return r.visit(Key{Text: text, Bytes: key})
}

func (r *reader) decode(text []byte, line int) (key []byte, err error) {
	if r.Encoding != Text {
		if r.decoded, err = r.Encoding.decode(r.decoded[:0], text); err == nil && len(r.decoded) >= keyLimit {
			err = errKeyTooLong
		}
		return r.decoded, err
	}
	switch {
	case len(text) >= keyLimit:
		return nil, errKeyTooLong
	case !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not UTF-8; save the file as UTF-8, or give binary keys with --encoding hex or base64", excerpt(text))
	}
	if doubt := doubtAbout(text); doubt != "" {
		r.warnings.add(doubt, line, text)
	}
	return text, nil
}

// excerpt quotes the start of a user's text for a message.
func excerpt(text []byte) string {
	const most = 60
	if utf8.RuneCount(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", text)
}
