package scenario

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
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
	s := &Scenario{App: &App{}}
	for path, known := range map[string]fields{
		"properties": s.topFields(), "properties.topic.properties": s.topicFields(), "properties.load.properties": s.loadFields(),
		"properties.app.properties": s.appFields(), "properties.app.properties.output.anyOf.1.properties": s.outputFields(),
		"properties.faults.items.properties": new(Fault).fields(), "properties.expect.properties": s.expectFields(),
	} {
		assert.Equal(t, slices.Sorted(maps.Keys(known)), slices.Sorted(maps.Keys(gjson.Get(Schema, path).Map())), path)
	}
	assert.Len(t, gjson.Get(Schema, "properties.faults.items.properties.do.enum").Array(), len(forms))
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
	for _, path := range append(top, below...) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NoError(t, validate(string(text)), path)
		_, err = Read(path, Overrides{})
		assert.NoError(t, err)
	}
}
