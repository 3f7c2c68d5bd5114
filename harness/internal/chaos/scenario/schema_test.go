package scenario

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/faults"
)

func validator(t *testing.T) func(text string) error {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("scenario.json", document))
	schema, err := compiler.Compile("scenario.json")
	require.NoError(t, err)
	return func(text string) error {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value))
		return schema.Validate(value)
	}
}

func TestTheSchemaHasTheReadersKeys(t *testing.T) {
	s := &Scenario{App: &App{}, Hunt: &Hunt{}}
	app, load := s.appFields(), s.loadFields()
	app["from"], load["from"] = nil, nil // It is read before the others, in their place.
	for path, known := range map[string]fields{
		"properties": s.topFields(), "properties.topic.properties": s.topicFields(), "properties.load.properties": load,
		"properties.hunt.properties": s.huntFields(), "properties.app.properties": app, "$defs.id.anyOf.1.properties": s.idFields(new(Output)),
		"$defs.output.properties": s.outputFields(new(Output)), "$defs.drop.properties": dropFields(new(Drop)), "properties.app.properties.state.properties": s.stateFields(new(State), nil),
		"properties.inputs.additionalProperties.properties": s.inputFields(new(Input), nil, ""),
		"properties.faults.items.properties":                faultFields(new(faults.Fault), ""), "properties.expect.properties": s.expectFields(),
	} {
		assert.Equal(t, slices.Sorted(maps.Keys(known)), slices.Sorted(maps.Keys(gjson.Get(Schema, path).Map())), path)
	}
}

var update = flag.Bool("update", false, "write the table of faults into the schema")

func scenarioKinds() []*faults.Kind {
	return slices.DeleteFunc(slices.Clone(faults.All), func(k *faults.Kind) bool { return k.Inject == nil })
}

// Editors read the schema from its file, so `make docs` writes the table there, a line for each kind.
func TestTheSchemaHasTheTableOfFaults(t *testing.T) {
	type object = map[string]any
	spell := func(value any) string {
		text, err := json.Marshal(value)
		require.NoError(t, err)
		return string(text)
	}
	var names, rules []string
	for _, k := range scenarioKinds() {
		who := []object{{"enum": append([]faults.Role{}, k.Roles...)}}
		id := object{"type": "integer", "minimum": 0}
		if k.Takes("1") {
			who = append(who, id)
		}
		if k.Takes("1,2") {
			who = append(who, object{"type": "array", "minItems": 1, "items": id})
		}
		then := object{"required": append([]string{}, k.Required...), "propertyNames": object{"enum": slices.Concat([]string{"at", "do", "when"}, k.Required, k.Optional)}}
		if k.Roles != nil {
			then["properties"] = object{"who": object{"anyOf": who}}
		}
		names = append(names, k.Name)
		rules = append(rules, "          "+spell(object{"if": object{"properties": object{"do": object{"const": k.Name}}}, "then": then}))
	}
	want := regexp.MustCompile(`(?m)^ {10}"do": .*$`).ReplaceAllLiteralString(Schema, `          "do": {"enum": `+spell(names)+"},")
	want = regexp.MustCompile(`(?ms)^ {8}"allOf": \[.*?^ {8}\]`).ReplaceAllLiteralString(want, "        \"allOf\": [\n"+strings.Join(rules, ",\n")+"\n        ]")
	if *update {
		require.NoError(t, os.WriteFile("scenario.schema.json", []byte(want), 0o666))
		return
	}
	require.Contains(t, want, rules[0])
	assert.Equal(t, want, Schema, "run make docs")
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	validate := validator(t)
	assert.NoError(t, validate(whole))
	for _, m := range mistakes {
		if m.inSchema {
			assert.Error(t, validate(m.text), m.text)
		}
	}
	top, _ := filepath.Glob("../../../../examples/chaos/*.yaml")
	below, _ := filepath.Glob("../../../../examples/chaos/*/*.yaml")
	require.NotEmpty(t, below)
	repros, _ := filepath.Glob("../../../../examples/hunt/*.yaml")
	require.NotEmpty(t, repros)
	for _, path := range slices.Concat(top, below, repros) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NoError(t, validate(string(text)), path)
		_, err = Read(path, Overrides{})
		assert.NoError(t, err)
	}
}
