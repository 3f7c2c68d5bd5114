package scenario

import (
	"bytes"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"kafkalab/harness/internal/kafka/driver"
)

// NoID is the id of what the lab did not send.
const NoID = -1

// mostDigits is the length of an id in a UUID.
const mostDigits = 12

// anchorsOf gives the few bytes before each template's first id. They are empty if the value begins with it.
func anchorsOf(templates []string) (anchors []string) {
	const length = 4
	for _, template := range templates {
		before, _, _ := strings.Cut(strings.ReplaceAll(template, uuidMark, uuidPrefix+idMark), idMark)
		if at := strings.LastIndex(before, turnMark); at >= 0 {
			before = before[at+len(turnMark):]
		}
		anchors = append(anchors, before[max(len(before)-length, 0):])
	}
	if templates == nil {
		return []string{""}
	}
	return anchors
}

// numbersAt yields each number that the digits at the start of a text could be, the longest first: the template may go on with digits.
func numbersAt(text []byte) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		text = text[:min(len(text), mostDigits)]
		for end := len(text) - len(bytes.TrimLeft(text, "0123456789")); end > 0; end-- {
			if n, _ := strconv.ParseInt(string(text[:end]), 10, 64); !yield(n) {
				return
			}
		}
	}
}

// InValue is the id of a value that is as it was sent, or NoID.
func (r *Records) InValue(value []byte) int64 {
	for _, anchor := range r.anchors {
		// An anchor may overlap itself, as in "-----{id}".
		for from := 0; from < len(value) && (from == 0 || anchor != ""); from++ {
			at := bytes.Index(value[from:], []byte(anchor))
			if at < 0 {
				break
			}
			from += at
			for id := range numbersAt(value[from+len(anchor):]) {
				if bytes.Equal(value, r.Make(id).Value) {
					return id
				}
			}
		}
	}
	for i, m := range r.inputs {
		if m.Schema != nil {
			if id := r.inEncoded(i, value); id != NoID {
				return id
			}
		}
	}
	return NoID
}

var longNumber = regexp.MustCompile(`\d{7,}`)

// idsIn yields each number in a text that is high enough for an id.
func idsIn(text []byte) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, digits := range longNumber.FindAll(text, -1) {
			for from := range digits {
				for id := range numbersAt(digits[from:]) {
					if id >= FirstID && !yield(id) {
						return
					}
				}
			}
		}
	}
}

// inEncoded compares what two values say, as a serializer may write the same record with other bytes, or under another schema's id.
func (r *Records) inEncoded(input int, value []byte) int64 {
	schema := r.inputs[input].Schema
	text, err := schema.Decode(value)
	if err != nil {
		return NoID
	}
	for id := range idsIn(text) {
		if sent := r.Make(id); sent.Input == input && reflect.DeepEqual(gjson.ParseBytes(sent.Text).Value(), gjson.ParseBytes(text).Value()) {
			return id
		}
	}
	return NoID
}

// InText is the id in a field: a bare number or UUID, or any part of the record with that id which has the id in it.
// It takes no other digits for one, or the key "key-7" would pass for record 7.
func (r *Records) InText(text []byte) int64 {
	const longestPart = 1 << 10
	bare := strings.TrimPrefix(string(text), uuidPrefix)
	if id, err := strconv.ParseUint(bare, 10, 63); err == nil && id >= FirstID {
		return int64(id)
	}
	if id := r.InValue(text); id >= FirstID {
		return id
	}
	if _, err := strconv.ParseFloat(bare, 64); err == nil {
		return NoID // It is a number of its own, such as -1000042.
	}
	for id := range idsIn(text[:min(len(text), longestPart)]) {
		if record := r.Make(id); record.has(text) && !r.isWrittenOut(record, text) {
			return id
		}
	}
	return NoID
}

// has says whether a text is part of the record's value, key or headers. In the value, JSON may have escaped it.
func (r Record) has(text []byte) bool {
	quoted := []byte(quote(string(text)))
	return isPartOf(r.Text, text) || isPartOf(r.Text, quoted[1:len(quoted)-1]) || isPartOf(r.Key, text) ||
		slices.ContainsFunc(r.Headers, func(h driver.Header) bool { return isPartOf(h.Value, text) })
}

// isPartOf does not let a part begin or end inside a number.
func isPartOf(whole, part []byte) bool {
	splits := func(at int) bool {
		return 0 < at && at < len(whole) && unicode.IsDigit(rune(whole[at-1])) && unicode.IsDigit(rune(whole[at]))
	}
	at := bytes.Index(whole, part)
	return at >= 0 && !splits(at) && !splits(at+len(part))
}

// isWrittenOut says whether a text is in a record's template already, as a timestamp may be, and so names no record.
func (r *Records) isWrittenOut(record Record, text []byte) bool {
	m := &r.inputs[record.Input]
	_, number := r.place(record.ID)
	return strings.Contains(m.Key, string(text)) || m.Values != nil && strings.Contains(m.template(number), string(text))
}

// InJSON is the id at a path in a JSON value.
func (r *Records) InJSON(value []byte, path string) int64 {
	found := gjson.GetBytes(value, path)
	if found.Type == gjson.Number {
		return r.InText(strconv.AppendFloat(nil, found.Num, 'f', -1, 64))
	}
	return r.InText([]byte(found.String()))
}
