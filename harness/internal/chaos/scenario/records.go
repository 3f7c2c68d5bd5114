package scenario

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"kafkalab/harness/internal/kafka/payload"
)

// NoID is the id of what the lab did not send.
const NoID = -1

// FirstID is above every key's number and most amounts, so that a path to the wrong field finds no id there.
const FirstID = 1_000_000

// uuidPrefix leaves twelve digits for the id, in a well-formed UUID of version 4.
const uuidPrefix = "00000000-0000-4000-8000-"

// Records makes a load's keys and values, and knows them again. It is safe for concurrent use.
type Records struct {
	load   Load
	filler *payload.Maker
	// value matches a whole value, and shapes each way in which the load spells an id.
	value  *regexp.Regexp
	shapes []*regexp.Regexp
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// NewRecords prepares a load's records.
func NewRecords(load Load, seed int64) *Records {
	r := &Records{load: load, filler: payload.NewMaker(seed, load.Size, payload.Letters), value: shapeOf(load.Value)}
	spellings := []string{idMark, uuidMark, load.Key}
	for _, quoted := range jsonString.FindAllString(load.Value, -1) {
		spellings = append(spellings, gjson.Parse(quoted).String())
	}
	for _, spelling := range spellings {
		if hasID(spelling) {
			r.shapes = append(r.shapes, shapeOf(spelling))
		}
	}
	return r
}

// shapeOf matches what a template gives, and captures the id.
func shapeOf(template string) *regexp.Regexp {
	patterns := strings.NewReplacer(regexp.QuoteMeta(idMark), `(\d+)`, regexp.QuoteMeta(uuidMark), uuidPrefix+`(\d{12})`, regexp.QuoteMeta(turnMark), `\d+`)
	return regexp.MustCompile("^" + patterns.Replace(regexp.QuoteMeta(template)) + "$")
}

func fill(template string, id, turn int64) []byte {
	filled := strings.ReplaceAll(strings.ReplaceAll(template, idMark, strconv.FormatInt(id, 10)), turnMark, strconv.FormatInt(turn, 10))
	if strings.Contains(filled, uuidMark) {
		filled = strings.ReplaceAll(filled, uuidMark, fmt.Sprintf("%s%012d", uuidPrefix, id))
	}
	return []byte(filled)
}

// Turns is how many different keys the records take in turn, if the load is Ordered.
func (r *Records) Turns() int64 {
	if r.load.Ordered() && !strings.Contains(r.load.Key, turnMark) {
		return 1
	}
	return int64(max(r.load.Keys, 1))
}

// Turn is the number of a record's key. Records with one turn are in order, if the load is Ordered.
func (r *Records) Turn(id int64) int64 { return id % r.Turns() }

// Key is nil if the load has none.
func (r *Records) Key(id int64) []byte {
	if r.load.Keys == 0 {
		return nil
	}
	return fill(r.load.Key, id, r.Turn(id))
}

// Value is the value of the record with an id.
func (r *Records) Value(id int64) []byte {
	if r.load.Value == "" {
		return r.filler.Value(id)
	}
	return fill(r.load.Value, id, id%int64(max(r.load.Keys, 1)))
}

// Longest is the most bytes in a key and a value.
func (r *Records) Longest() int64 {
	const last = mostRecords - 1
	return int64(len(fill(r.load.Key, last, mostKeys)) + len(r.Value(last)))
}

// InValue is the id of a value that is exactly as it was sent, or NoID.
func (r *Records) InValue(value []byte) int64 {
	id := payload.ID(value)
	if r.load.Value != "" {
		id = capture(r.value, value)
	}
	if id == NoID || !bytes.Equal(value, r.Value(id)) {
		return NoID
	}
	return id
}

// InText is the id in a field: a bare number, or spelled as somewhere in the templates. It
// takes no other digits for one, or the key "key-7" would pass for record 7.
func (r *Records) InText(text []byte) int64 {
	for _, shape := range r.shapes {
		if id := capture(shape, text); id >= FirstID {
			return id
		}
	}
	if id := r.InValue(text); id >= FirstID {
		return id
	}
	return NoID
}

// InJSON is the id at a path in a JSON value.
func (r *Records) InJSON(value []byte, path string) int64 {
	// Schema Registry's serialisers put a zero byte and the schema's id in front.
	const framing = 5
	if len(value) > framing && value[0] == 0 {
		value = value[framing:]
	}
	found := gjson.GetBytes(value, path)
	if found.Type == gjson.Number {
		return r.InText(strconv.AppendFloat(nil, found.Num, 'f', -1, 64))
	}
	return r.InText([]byte(found.String()))
}

var index = regexp.MustCompile(`\[(\d+)\]`)

// Path is the output's JSON path for InJSON. Users write $.a[0].b or a.0.b.
func (o Output) Path() string {
	return cmp.Or(strings.TrimPrefix(index.ReplaceAllString(strings.TrimPrefix(o.JSON, "$"), ".$1"), "."), "@this")
}

func capture(shape *regexp.Regexp, text []byte) int64 {
	if found := shape.FindSubmatch(text); found != nil {
		return payload.ID(found[1])
	}
	return NoID
}
