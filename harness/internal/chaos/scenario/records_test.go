package scenario

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recordsOf(t *testing.T, load string) *Records {
	return NewRecords(mustRead(t, "load: "+load).Load, 1)
}

func TestEveryValueNamesItsRecordUnlessItChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, load := range []string{
		"{}", "{size: 0}", "{template: '{id}'}", "{template: {a: {id}, b: [1, '{n}', \"x(\"]}}", "{template: 'order {uuid} of {n}'}", "{template: '{n}-{id}'}",
	} {
		records := recordsOf(t, load)
		for range 200 {
			id := random.Int64N(mostRecords)
			require.Equal(t, id, records.InValue(records.Value(id)), load)
			require.NotEqual(t, id, records.InValue(append(records.Value(id), '1')), load)
		}
	}
}

func TestATemplateBecomesJSON(t *testing.T) {
	records := recordsOf(t, `{keys: 10, key: "c-{n}", template: {id: {id}, Ref: "o-{id}", u: "{uuid}", n: 1.5, s: "007", ok: True, no: null, l: ['"']}}`)
	assert.JSONEq(t, `{"id":42,"Ref":"o-42","u":"00000000-0000-4000-8000-000000000042","n":1.5,"s":"007","ok":true,"no":null,"l":["\""]}`, string(records.Value(42)))
	assert.Equal(t, "c-2", string(records.Key(42)))
}

func TestAnIDIsFoundOnlyAsTheLoadSpellsIt(t *testing.T) {
	records := recordsOf(t, `{template: {order: "order-{id}-v2", user: "user-{n}"}}`)
	for text, id := range map[string]int64{
		"1000042": 1000042, "order-1000042-v2": 1000042, "00000000-0000-4000-8000-000001000042": 1000042, "key-1000042": NoID, "user-1000042": NoID, "-1000042": NoID, "": NoID, "42": NoID,
	} {
		assert.Equal(t, id, records.InText([]byte(text)), text)
	}
	for value, id := range map[string]int64{
		`{"a":[{"b":1000042}]}`: 1000042, `{"a":[{"b":1000042.0}]}`: 1000042, `{"a":[{"b":"order-1000042-v2"}]}`: 1000042, "\x00\x00\x00\x00{" + `{"a":[{"b":1000042}]}`: 1000042,
		`{"a":[{"b":1000042.5}]}`: NoID, `{"a":[]}`: NoID, `not JSON`: NoID,
	} {
		assert.Equal(t, id, records.InJSON([]byte(value), Output{JSON: "$.a[0].b"}.Path()), value)
	}
}
