package keyfile

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

func (r *reader) readJSONLines(lines *lines) error {
	finder := fieldFinder{path: r.Column, fields: map[string]json.RawMessage{}}
	for lines.next() {
		if len(bytes.TrimSpace(lines.text)) == 0 {
			continue
		}
		value, err := finder.find(lines.text)
		if err != nil {
			return fmt.Errorf("line %d: %w", lines.number, err)
		}
		if err := r.takeJSON(value, lines.number); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) takeJSON(value []byte, line int) error {
	switch value[0] {
	case 'n':
		return r.visit(Key{Text: value})
	case '{', '[':
		return fmt.Errorf("line %d: %q is %s, whose bytes depend on the serializer; name a field inside it, as in --column %s.id, or give the key as a string",
			line, r.Column, excerpt(value), r.Column)
	case '"':
		// Unescaping would hide bytes that are not UTF-8, which take reports.
		if !bytes.ContainsRune(value, '\\') || !utf8.Valid(value) {
			return r.take(value[1:len(value)-1], line)
		}
		return r.take(json.Unescape(value), line)
	default:
		// A number keeps its digits as written: a float64 would round a long id.
		return r.take(value, line)
	}
}

// fieldFinder follows a name, or a path such as order.id, in one record after
// another. The first record settles its spelling, as a table's header does.
type fieldFinder struct {
	path   string
	fields map[string]json.RawMessage
	// record points to a struct that has only that field, and value to the field.
	// Decoding into it takes a fraction of the time that a map takes.
	record  any
	value   *json.RawMessage
	settled bool
}

// mostBrackets is how deep a line may nest before it is checked. The fast
// decoder has no limit on depth, and would overflow the stack; encoding/json has.
const mostBrackets = 10_000

func (f *fieldFinder) find(line []byte) ([]byte, error) {
	if len(line) > mostBrackets && bytes.Count(line, []byte("["))+bytes.Count(line, []byte("{")) > mostBrackets && !stdjson.Valid(line) {
		return nil, fmt.Errorf("%w, and at most %d levels deep", notAnObject(line), mostBrackets)
	}
	if f.record != nil {
		*f.value = nil
		rest, err := json.Parse(line, f.record, json.ZeroCopy|json.DontMatchCaseInsensitiveStructFields)
		if err == nil && len(rest) == 0 && len(*f.value) > 0 {
			return *f.value, nil
		}
	}
	value, names, err := f.search(line, f.path)
	if err == nil && !f.settled {
		f.settle(names)
	}
	return value, err
}

// fitsInTag leaves out the names that a struct tag cannot spell.
var fitsInTag = regexp.MustCompile(`^[\pL\d_@$.][\pL\d_@$. -]*$`)

func (f *fieldFinder) settle(names []string) {
	f.settled = true
	shape := reflect.TypeFor[json.RawMessage]()
	for _, name := range slices.Backward(names) {
		if !fitsInTag.MatchString(name) {
			return
		}
		shape = reflect.StructOf([]reflect.StructField{{Name: "Field", Type: shape, Tag: reflect.StructTag(`json:"` + name + `"`)}})
	}
	record := reflect.New(shape)
	f.record, f.value = record.Interface(), record.Elem().FieldByIndex(make([]int, len(names))).Addr().Interface().(*json.RawMessage)
}

// search tries every field, and gives the path as the object spells it.
func (f *fieldFinder) search(object []byte, path string) (value []byte, spelled []string, err error) {
	clear(f.fields)
	if rest, err := json.Parse(object, &f.fields, json.ZeroCopy); err != nil || len(rest) > 0 || f.fields == nil {
		return nil, nil, notAnObject(object)
	}
	if value, found := f.fields[path]; found {
		return value, []string{path}, nil
	}
	names := slices.Sorted(maps.Keys(f.fields))
	outer, inner, _ := strings.Cut(path, ".")
	for _, name := range []string{path, outer} {
		i, err := findName(names, name)
		if err != nil {
			return nil, nil, err
		} else if i < 0 {
			continue
		}
		switch value = f.fields[names[i]]; {
		case name == path:
			return value, []string{names[i]}, nil
		case value[0] != '{':
			return nil, nil, fmt.Errorf("%q is %s, and so has no field %q; correct --column, or write null in that field for a nil key", names[i], excerpt(value), inner)
		}
		value, spelled, err = f.search(value, inner)
		return value, append([]string{names[i]}, spelled...), err
	}
	return nil, nil, fmt.Errorf("there is no field %q, only %s; correct --column, or write null for a nil key", path, excerpt([]byte(strings.Join(names, ", "))))
}

func notAnObject(line []byte) error {
	return fmt.Errorf("%s is not one JSON object; JSON Lines has a whole object on each line, as jq -c writes it", excerpt(line))
}
