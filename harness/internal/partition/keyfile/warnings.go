package keyfile

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Warning is something that was read as written, but may not be what the user meant.
type Warning struct {
	Problem string `json:"problem"`
	Count   int    `json:"count"`
	// First says where it was first seen, such as "line 3", and Example what stood there.
	First   string `json:"first"`
	Example string `json:"example"`
}

func (w Warning) String() string {
	text := fmt.Sprintf("%s: %s %s", w.First, w.Example, w.Problem)
	if w.Count > 1 {
		text += fmt.Sprintf(" (and %d more like it)", w.Count-1)
	}
	return text
}

const (
	spaceAtEdge      = "starts or ends with white space, which is hashed as part of the key"
	invisible        = "holds an invisible or damaged character, which is hashed as part of the key"
	decomposed       = "is not in Unicode's composed form (NFC), so it may land apart from a key that looks the same"
	looksLikeTotal   = "is read as a key; delete the row if it is a footer"
	likeTheHeader    = "is read as a key; delete the line if it repeats the header"
	looksLikeRule    = "is read as a key; delete the line if it underlines the header"
	wholeFloat       = "is hashed with its .0; if an export turned whole numbers into floats, export them as integers"
	inQuotes         = "is in quotes, which are hashed as part of the key"
	roundedNumber    = "looks like a number that a spreadsheet has rounded; export the column as text"
	spelledNull      = "is hashed as text; if it stands for a nil key, name it with --null"
	looksLikeHeading = "is read as a key; if it is a heading, name it with --column"
	looksLikeRow     = "is read as one key; if the file has columns, name one with --column"
	oneColumn        = "is read as one key, because the header has one column; if that is a title, delete it"
	emptyCell        = "has an empty cell, which is read as the empty key; if it stands for a nil key, add --null ''"
	shortRow         = "has fewer cells than the header, but is read as a row; delete it if it is a footer or a comment"
	repeatedHeader   = "repeats the header, and is skipped"
	aboveHeader      = "is above the header or the first record, and is skipped"
)

// warnings keeps the first example of each problem.
type warnings struct {
	unit string
	list []Warning
}

func (w *warnings) add(problem string, line int, example []byte) {
	for i := range w.list {
		if w.list[i].Problem == problem {
			w.list[i].Count++
			return
		}
	}
	w.list = append(w.list, Warning{Problem: problem, Count: 1, First: fmt.Sprint(w.unit, " ", line), Example: excerpt(example)})
}

var scientific = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)

// doubtAbout names what is suspicious about a key in UTF-8, if anything is.
func doubtAbout(key []byte) string {
	switch {
	case len(key) == 0:
		return ""
	case len(bytes.TrimSpace(key)) < len(key):
		return spaceAtEdge
	case len(key) > 1 && key[0] == '"' && key[len(key)-1] == '"':
		return inQuotes
	case string(key) == "null", string(key) == "NULL", string(key) == `\N`:
		return spelledNull
	case key[0] <= '9' && bytes.IndexByte(key, '+') > 0 && scientific.Match(key):
		return roundedNumber
	case len(key) > 2 && string(key[len(key)-2:]) == ".0" && len(bytes.TrimLeft(key, "0123456789")) == 2:
		return wholeFloat
	case isPlainASCII(key): // Most keys end here, which spares them the slow checks.
	case bytes.ContainsFunc(key, isInvisible):
		return invisible
	case !norm.NFC.IsNormal(key):
		return decomposed
	}
	return ""
}

func isInvisible(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

func isPlainASCII(key []byte) bool {
	for _, b := range key {
		if b-' ' > '~'-' ' {
			return false
		}
	}
	return true
}
