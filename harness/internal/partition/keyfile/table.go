package keyfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const separators = "\t,;|"

// titleReach is how many lines may lie between a title and what it is the title of.
const titleReach = 4

var withoutGaps = strings.NewReplacer(" ", "", "_", "", "-", "")

// header is a line that may name a table's columns.
type header struct {
	line
	separator byte
	names     []string
	// named counts the names that are not empty.
	named int
	// tooWide means that it has no names because it has too many.
	tooWide bool
}

// parseHeader tries a separator on a line. A line that it cannot split has no names.
func parseHeader(l line, separator byte) header {
	h, cells := header{line: l, separator: separator}, row{separator: separator}
	if err := cells.split(&l, func() bool { return false }); err != nil {
		h.tooWide = errors.Is(err, errManyCells)
		return h
	}
	for i := range cells.ends {
		name := strings.Trim(strings.TrimSpace(string(cells.cell(i))), `"`)
		if h.names = append(h.names, name); name != "" {
			h.named++
		}
	}
	return h
}

// findName prefers the exact name, then takes it in any letter case, and then
// with other gaps between its words. It gives -1 if the name is not there.
func findName(names []string, wanted string) (int, error) {
	wanted = strings.TrimSpace(wanted)
	for _, same := range []func(string) bool{
		func(name string) bool { return name == wanted },
		func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), wanted) },
		func(name string) bool {
			return strings.EqualFold(withoutGaps.Replace(name), withoutGaps.Replace(wanted))
		},
	} {
		if i := slices.IndexFunc(names, same); i >= 0 {
			if slices.ContainsFunc(names[i+1:], same) {
				return i, fmt.Errorf("more than one column is called %q; rename one, or give --column in the exact letter case", wanted)
			}
			return i, nil
		}
	}
	return -1, nil
}

// findHeader looks for the line, and the separator, that give the wanted column.
func findHeader(opening []line, column string) (header, error) {
	var found, widest, tooWide header
	for _, l := range opening {
		// A line with the name and nothing else may be a title, with the header below.
		if found.named > 1 || found.named == 1 && l.number > found.number+titleReach {
			break
		}
		for _, separator := range []byte(separators) {
			h := parseHeader(l, separator)
			if len(h.names) == 1 {
				h.separator = noSeparator
			}
			if i, _ := findName(h.names, column); i >= 0 && h.named > found.named {
				found = h
			}
			if h.named > widest.named {
				widest = h
			}
			if h.tooWide && !tooWide.tooWide {
				tooWide = h
			}
		}
	}
	switch {
	case found.named > 0:
		return found, nil
	case tooWide.tooWide:
		return found, fmt.Errorf("line %d: %w", tooWide.number, errManyCells)
	case widest.named == 0:
		return found, errors.New("there is no header, as the file starts with no text")
	}
	return found, fmt.Errorf("there is no column %q in the first %d lines (line %d is %s); give --column a name from the header, or leave it out for a plain list",
		column, len(opening), widest.number, excerpt(widest.text))
}

// refuseIfRow catches a wrong --column that is also some cell's value. The two
// lines above that cell's row are then as full as it is, which a title seldom is.
func (h header) refuseIfRow(opening []line, column string) error {
	first := h.number
	for h.named > 1 && first > 1 && parseHeader(opening[first-2], h.separator).named == h.named {
		first--
	}
	if h.number-first < 2 {
		return nil
	}
	return fmt.Errorf("%q is on line %d, which looks like a row of the table that starts on line %d with %s; give --column a name from there, or delete the lines above the header",
		column, h.number, first, excerpt(opening[first-1].text))
}

// readTable starts at the header.
func (r *reader) readTable(lines *lines, h header) error {
	column, err := findName(h.names, r.Column)
	if err != nil {
		return fmt.Errorf("line %d: %w", h.number, err)
	}
	lines.next()
	cells, more := row{separator: h.separator}, lines.next
	for lines.next() {
		start := lines.number
		if r.isBlank(lines.text) {
			continue
		}
		if h.named > 1 && bytes.Equal(bytes.TrimPrefix(lines.text, []byte("\ufeff")), h.text) {
			r.warnings.add(repeatedHeader, start, lines.text)
			continue
		}
		if err := cells.split(&lines.line, more); err != nil {
			return fmt.Errorf("line %d: %w", start, err)
		}
		if swallowed := cells.swallowedRow(len(h.names)); swallowed != nil {
			return fmt.Errorf("line %d: a cell opens a quote, and so takes in the lines up to %d, though %s looks like a row of its own; "+
				"if that quote is part of the text, put quotes around the cell and double the one inside", start, lines.number, excerpt(swallowed))
		}
		switch width := cells.width(); {
		case width == 0 && h.separator != noSeparator:
			continue
		case width > len(h.names):
			return fmt.Errorf("line %d has %d cells, but the header on line %d has %d; put quotes around a cell that holds %q", start, width, h.number, len(h.names), h.separator)
		case len(cells.ends) <= column:
			return fmt.Errorf("line %d: %s ends before column %q; complete it, or delete it if it is a footer or a comment", start, excerpt(lines.text), r.Column)
		case len(cells.ends) < h.named:
			r.warnings.add(shortRow, start, lines.text)
		case h.separator == noSeparator && start <= openingLines && bytes.ContainsAny(lines.text, separators) && !bytes.HasSuffix(lines.text, []byte(`"`)):
			r.warnings.add(oneColumn, start, lines.text)
		}
		key := cells.cell(column)
		if len(key) == 0 && r.Null == nil {
			r.warnings.add(emptyCell, start, lines.text)
		}
		switch {
		case column == 0 && bytes.EqualFold(key, []byte("total")):
			r.warnings.add(looksLikeTotal, start, key)
		case h.named == 1 && bytes.Equal(lines.text, h.text):
			r.warnings.add(likeTheHeader, start, key)
		case start == h.number+1 && bytes.Contains(key, []byte("--")) && len(bytes.Trim(key, "-: ")) == 0:
			r.warnings.add(looksLikeRule, start, key)
		}
		if err := r.take(key, start); err != nil {
			return err
		}
	}
	return nil
}
