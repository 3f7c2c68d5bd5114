package keyfile

import (
	"bytes"
	"errors"
)

var (
	errOpenQuote  = errors.New("a cell opens a quote that is never closed; close it, and double any quote inside a cell")
	errAfterQuote = errors.New("a cell goes on after its closing quote; double any quote inside a quoted cell")
	errManyCells  = errors.New("the row has over 65,536 cells; is this a table, with one row to a line?")
)

// mostCells is four times a spreadsheet's columns. A cell costs memory even if it is empty.
const mostCells = 1 << 16

// noSeparator splits a table of one column. No line holds a NUL.
const noSeparator = 0

// row splits a table's rows. encoding/csv will not do: it turns CRLF inside a
// cell into LF, which changes a key; it has no limit on a row; and it accepts
// the bare quotes of JSON in a TSV cell only along with unclosed ones.
type row struct {
	separator byte
	// content holds the cells end to end, and ends says where each stops.
	content []byte
	ends    []int
}

func (r *row) cell(i int) []byte {
	if i == 0 {
		return r.content[:r.ends[0]]
	}
	return r.content[r.ends[i-1]:r.ends[i]]
}

// width counts the cells up to the last one that is not blank.
func (r *row) width() int {
	n := len(r.ends)
	for n > 0 && len(bytes.TrimSpace(r.cell(n-1))) == 0 {
		n--
	}
	return n
}

// swallowedRow finds a line inside a quoted cell that would by itself be a row of a table with that many columns. Many
// programs write TSV without any quoting, so a stray quote there could take in rows. In CSV, a quote always means one.
func (r *row) swallowedRow(columns int) []byte {
	if r.separator != '\t' || !bytes.ContainsAny(r.content, "\r\n") {
		return nil
	}
	for i := range r.ends {
		lines := bytes.FieldsFunc(r.cell(i), func(c rune) bool { return c == '\r' || c == '\n' })
		for n, line := range lines {
			// The last line goes on with the cells behind this one.
			tabs := bytes.Count(line, []byte{'\t'})
			if n > 0 && tabs > 0 && (tabs == columns-1 || n == len(lines)-1 && tabs == i) {
				return line
			}
		}
	}
	return nil
}

// split reads the row that starts on a line. A quoted cell may call more, which
// must overwrite that line with the next.
func (r *row) split(current *line, more func() bool) error {
	r.content, r.ends = r.content[:0], r.ends[:0]
	for rest, found := current.text, true; found; {
		if len(r.ends) == mostCells {
			return errManyCells
		}
		quoted := len(rest) > 0 && rest[0] == '"'
		if quoted {
			var err error
			if rest, err = r.unquote(rest[1:], current, more); err != nil {
				return err
			}
		}
		var cell []byte
		cell, rest, found = bytes.Cut(rest, []byte{r.separator})
		if !quoted {
			r.content = append(r.content, cell...)
		} else if len(bytes.TrimSpace(cell)) > 0 {
			return errAfterQuote
		}
		r.ends = append(r.ends, len(r.content))
	}
	return nil
}

// unquote takes a cell up to its closing quote, and returns the rest of that line.
func (r *row) unquote(rest []byte, current *line, more func() bool) ([]byte, error) {
	for {
		part, after, found := bytes.Cut(rest, []byte{'"'})
		r.content = append(r.content, part...)
		switch {
		case !found:
			r.content = append(r.content, current.raw[len(current.text):]...)
			if len(r.content) > rowLimit || !more() {
				return nil, errOpenQuote
			}
			rest = current.text
		case len(after) > 0 && after[0] == '"':
			r.content, rest = append(r.content, '"'), after[1:]
		default:
			return after, nil
		}
	}
}
