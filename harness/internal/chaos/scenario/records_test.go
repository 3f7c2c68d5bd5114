package scenario

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func recordsOf(t *testing.T, load string) *Records {
	return NewRecords(mustRead(t, "load: "+load), 1)
}

func TestEveryValueNamesItsRecordUnlessItChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, load := range []string{
		"{}", "{size: 0}", "{template: '{id}'}", "{template: {a: {id}, b: [1, '{n}', \"x(\"]}}", "{template: 'order {uuid} of {n}'}", "{template: '{n}-{id}'}",
		"{template: '17-00{id}77'}", "{template: '-----{id}'}", "{hex: '00 ff fe {id} 80'}",
	} {
		records := recordsOf(t, load)
		for range 200 {
			id := random.Int64N(mostRecords)
			require.Equal(t, id, records.InValue(records.Make(id).Value), load)
			require.NotEqual(t, id, records.InValue(append(records.Make(id).Value, '1')), load)
		}
	}
}

func TestATemplateBecomesJSON(t *testing.T) {
	records := recordsOf(t, `{keys: 10, key: "c-{n}", template: {id: {id}, Ref: "o-{id}", u: "{uuid}", n: 1.5, s: "007", ok: True, no: null, l: ['"']}}`)
	assert.JSONEq(t, `{"id":42,"Ref":"o-42","u":"00000000-0000-4000-8000-000000000042","n":1.5,"s":"007","ok":true,"no":null,"l":["\""]}`, string(records.Make(42).Value))
	assert.Equal(t, "c-2", string(records.Make(42).Key))
}

func TestAnIDIsFoundOnlyAsTheLoadSpellsIt(t *testing.T) {
	records := recordsOf(t, `{template: {order: "order-{id}-v2", user: "user-{n}"}}`)
	for text, id := range map[string]int64{
		"1000042": 1000042, "order-1000042-v2": 1000042, "00000000-0000-4000-8000-000001000042": 1000042, "key-1000042": NoID, "user-1000042": NoID, "-1000042": NoID, "": NoID, "42": NoID,
	} {
		assert.Equal(t, id, records.InText([]byte(text)), text)
	}
	for value, id := range map[string]int64{
		`{"a":[{"b":1000042}]}`: 1000042, `{"a":[{"b":1000042.0}]}`: 1000042, `{"a":[{"b":"order-1000042-v2"}]}`: 1000042,
		`{"a":[{"b":1000042.5}]}`: NoID, `{"a":[]}`: NoID, `not JSON`: NoID,
	} {
		assert.Equal(t, id, records.InJSON([]byte(value), mustRead(t, "app: {command: [sh], output: {json: '$.a[0].b'}}").App.Outputs[0].JSON), value)
	}
}

func TestAnIDIsFoundInAPartOfABinaryValueOrOfAHeader(t *testing.T) {
	records := recordsOf(t, `{hex: "00 1a 6f 72 64 65 72 2d {id} ff 31 37 30 30 30 30 30 30 30 30 78", headers: {trace: "t-{id}", long: "l-{id}77"}}`)
	for text, id := range map[string]int64{"order-1000003": 1000003, "t-1000003": 1000003, "l-100000377": 1000003, "u-1000003": NoID, "1700000000x": NoID} {
		assert.Equal(t, id, records.InText([]byte(text)), text)
	}
}

// inFolder reads a scenario that has other files beside it.
func inFolder(t *testing.T, files map[string]string) (*Scenario, error) {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return Read(filepath.Join(dir, "s.yaml"), Overrides{})
}

func TestSamplesAsPeopleSaveThemMeanTheSame(t *testing.T) {
	const first, second = `{"a":"é-{id}","note":"{braces}"}`, `{"b":{id}}`
	for name, files := range map[string]map[string]string{
		"plain":    {"x": first + "\n" + second},
		"Windows":  {"x": "\ufeff" + first + "\r\n\r\n" + second + " \r\n"},
		"a folder": {"x/1": first, "x/2": second, "x/.DS_Store": "no id"},
	} {
		files["s.yaml"] = "load: {samples: x}"
		s, err := inFolder(t, files)
		require.NoError(t, err, name)
		assert.Equal(t, []string{first, second}, s.Load.Values, name)
		_, again := saved(t, s)
		assert.Equal(t, s.Load, again.Load, name)
	}
	for content, message := range map[string]string{"": "it has no records", "[\n" + first + "\n]": "jq -c '.[]'", "\x1f\x8b\x08\x00": "it is not text", first + "\n\n{}": "x, line 3: it has no {id}"} {
		_, err := inFolder(t, map[string]string{"s.yaml": "load: {samples: x}", "x": content})
		assert.ErrorContains(t, err, message)
	}
}

func TestAnEncodedValueNamesItsRecordWhateverItsSchemasID(t *testing.T) {
	for file, schema := range map[string]string{
		"o.avsc":  `{"type":"record","name":"O","fields":[{"name":"at","type":"long"},{"name":"id","type":"long"},{"name":"tags","type":{"type":"map","values":"int"}}]}`,
		"o.proto": `syntax = "proto3"; message O { int64 at = 1; int64 id = 2; map<string, int32> tags = 3; }`,
	} {
		s, err := inFolder(t, map[string]string{file: schema, "s.yaml": "load: {schema: " + file + ", template: {at: 1700000000000, id: {id}, tags: {a: 1, b: 2, c: 3}}}"})
		require.NoError(t, err)
		records, other := NewRecords(s, 1), NewRecords(s, 1)
		index := map[bool][]byte{true: {0}}[file == "o.proto"]
		records.Frame(0, append([]byte{0, 0, 0, 0, 1}, index...))
		other.Frame(0, append([]byte{0, 0, 0, 0, 9}, index...))
		rapid.Check(t, func(t *rapid.T) {
			id := rapid.Int64Range(FirstID, mostRecords).Draw(t, "id")
			require.Equal(t, id, records.InValue(other.Make(id).Value))
		})
		_, err = inFolder(t, map[string]string{file: schema, "s.yaml": "load: {schema: " + file + ", template: {at: 1, id: {id}, tags: {}, extra: 1}}"})
		assert.ErrorContains(t, err, "the schema does not fit the record")
	}
}

func TestInputsShareTheIDsAsTheirRatesSayAndEachHasEveryKey(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		rates := rapid.SliceOfN(rapid.IntRange(1, 40), 3, 3).Draw(rt, "rates")
		s := mustRead(t, fmt.Sprintf("load: {rate: %d, keys: 4}\ninputs: {a: {rate: %d, template: 'a-{id}'}, b: {rate: %d, compacted: yes}}\napp: {command: [sh]}", rates[0], rates[1], rates[2]))
		records, counts, keys := NewRecords(s, 1), make([]int, 3), map[string]bool{}
		for n := range s.Pace().Within(4 * time.Second) {
			r := records.Make(FirstAtRates + n)
			counts[r.Input]++
			keys[fmt.Sprint(r.Input, string(r.Key))] = true
			require.Equal(rt, r.ID, records.InValue(r.Value))
			require.Equal(rt, r.Input == 2, r.Exempt)
		}
		require.Equal(rt, []int{4 * rates[0], 4 * rates[1], 4 * rates[2]}, counts)
		require.Len(rt, keys, 3*4)
	})
}

func TestARuleDescribesTheRecordsThatAreMeantToBeDropped(t *testing.T) {
	for rule, dropped := range map[string][]string{
		"{json: n, below: 2}": {"0", "1"}, "{json: n, above: 0, below: 3}": {"1", "2"}, "[{json: n, equals: 3}, {json: user, equals: u0}]": {"0", "3"},
		`{matches: 'u[12]"'}`: {"1", "2"}, "{json: user, below: 9}": nil,
	} {
		records := NewRecords(mustRead(t, "load: {keys: 4, key: '{n}', template: {id: {id}, n: {n}, user: 'u{n}'}}\napp: {command: [sh], drops: "+rule+"}"), 1)
		var exempt []string
		for id := range int64(4) {
			if r := records.Make(id); r.Exempt {
				exempt = append(exempt, string(r.Key))
			}
		}
		assert.Equal(t, dropped, exempt, rule)
	}
}

func TestTheFirstScenarioIsValidAndSoIsEachKeyThatItShows(t *testing.T) {
	validate := validator(t)
	require.NoError(t, validate(strings.ReplaceAll(First, " ## ", " ")))
	for line := range strings.Lines(First) {
		text := First
		if strings.HasPrefix(strings.TrimSpace(line), "## ") {
			text = strings.Replace(First, line, strings.Replace(line, "## ", "", 1), 1)
		}
		if strings.Contains(line, "samples:") {
			text = regexp.MustCompile(`(?m)^  template.*`).ReplaceAllString(text, "")
		}
		_, err := inFolder(t, map[string]string{
			"s.yaml": strings.Replace(text, "./my-service", "sh", 1), "orders.jsonl": "{id}",
			"order.avsc": `{"type":"record","name":"O","fields":[{"name":"order","type":"string"},{"name":"amount","type":"double"}]}`,
		})
		require.NoError(t, err, line)
	}
}
