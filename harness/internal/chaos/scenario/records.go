package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/payload"
)

const (
	// FirstID is above every key's number and most amounts, so that a path to the wrong field finds no id there.
	FirstID = 1_000_000
	// FirstAtRates is where several inputs begin to share the ids as their rates say. Below it, in the warm-up, they take turns.
	FirstAtRates = 3 * FirstID
)

// Records makes the records of all inputs, which share one sequence of ids, and knows them again. It is safe for concurrent use.
type Records struct {
	inputs []maker
	drops  []Drop
	// second has the input of each of one second's ids. It is nil if there is one input.
	second []share
	// anchors are the texts that stand before the id in a value.
	anchors []string
}

type maker struct {
	Input
	filler *payload.Maker
	// frame is the schema's id, as each value begins with it.
	frame []byte
}

// turn is the number of the key of the input's number-th record.
func (m *maker) turn(number int64) int64 { return number % int64(max(m.Keys, 1)) }

// template is that of the value of the input's number-th record. The input must have some.
func (m *maker) template(number int64) string { return m.Values[number%int64(len(m.Values))] }

// share is the rank-th record that an input sends in a second.
type share struct{ input, rank int }

// Record is one that the lab sends.
type Record struct {
	ID int64
	// Input is its place among AllInputs.
	Input int
	// Text is the value or, if a schema encodes it, its JSON as a reader would decode it.
	Key, Value, Text []byte
	Headers          []driver.Header
	// Exempt means that it is not meant to come out, and Dropped that app.drops is why.
	Exempt, Dropped bool
	// Unfit is why the schema cannot encode it. Only some records of each template were tried when the scenario was read.
	Unfit error
}

// NewRecords prepares a scenario's records.
func NewRecords(s *Scenario, seed int64) *Records {
	r := &Records{}
	if s.App != nil {
		r.drops = s.App.Drops
	}
	for i, input := range s.AllInputs() {
		r.inputs = append(r.inputs, maker{Input: input, filler: payload.NewMaker(seed, input.Size, payload.Letters)})
		r.anchors = append(r.anchors, anchorsOf(input.Values)...)
		for rank := 0; s.Inputs != nil && rank < int(input.Rate); rank++ {
			r.second = append(r.second, share{i, rank})
		}
	}
	r.anchors = slices.Compact(slices.Sorted(slices.Values(r.anchors)))
	when := func(s share) float64 { return (float64(s.rank) + 0.5) / r.inputs[s.input].Rate }
	slices.SortStableFunc(r.second, func(a, b share) int { return cmp.Compare(when(a), when(b)) })
	return r
}

// Frame sets what an input's values begin with. It comes before any record is made.
func (r *Records) Frame(input int, frame []byte) { r.inputs[input].frame = frame }

// place is an id's input, and a number that rises by one with each record of that input.
func (r *Records) place(id int64) (input int, number int64) {
	inputs, second := int64(len(r.inputs)), int64(len(r.second))
	if second == 0 || id < FirstAtRates {
		return int(id % inputs), id / inputs
	}
	s := r.second[id%second]
	return s.input, id/second*int64(r.inputs[s.input].Rate) + int64(s.rank)
}

// Turns is how many different keys the records take in turn, if the scenario is Ordered.
func (r *Records) Turns() int64 {
	if load := r.inputs[0]; hasID(load.Key) || strings.Contains(load.Key, turnMark) {
		return int64(max(load.Keys, 1))
	}
	return 1
}

// Turn is the number of a record's key. Records with one turn are in order, if the scenario is Ordered.
func (r *Records) Turn(id int64) int64 { return id % r.Turns() }

// Make gives the record with an id.
func (r *Records) Make(id int64) Record {
	input, number := r.place(id)
	m := &r.inputs[input]
	turn := m.turn(number)
	record := Record{ID: id, Input: input}
	if m.Keys > 0 {
		record.Key = fill(m.Key, id, turn)
	}
	if m.Values == nil {
		record.Text = m.filler.Value(id)
	} else {
		record.Text = fill(m.template(number), id, turn)
	}
	record.Value = record.Text
	if m.Schema != nil {
		encoded, normal, err := m.Schema.Normal(record.Text)
		record.Value = slices.Concat(m.frame, encoded)
		if err != nil {
			record.Unfit = fmt.Errorf("the schema does not fit the record %.200s: %w", record.Text, err)
		} else {
			record.Text = normal
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Headers)) {
		record.Headers = append(record.Headers, driver.Header{Key: name, Value: fill(m.Headers[name], id, turn)})
	}
	record.Dropped = slices.ContainsFunc(r.drops, func(d Drop) bool { return d.describes(m.Name, record.Text) })
	record.Exempt = record.Dropped || m.Compacted()
	return record
}

// Fill gives a text with a record's placeholders filled in.
func (r *Records) Fill(text string, id int64) string {
	input, number := r.place(id)
	return string(fill(text, id, r.inputs[input].turn(number)))
}

// Longest is about the most bytes in a record.
func (r *Records) Longest() (longest int64) {
	const last = mostRecords - 1
	for _, m := range r.inputs {
		value := m.filler.Value(last)
		if m.Values != nil {
			value = fill(slices.MaxFunc(m.Values, func(a, b string) int { return len(a) - len(b) }), last, mostKeys)
		}
		longest = max(longest, int64(len(fill(m.Key, last, mostKeys))+len(value)))
	}
	return longest
}
