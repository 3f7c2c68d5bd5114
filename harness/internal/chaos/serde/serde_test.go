package serde

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

func load(t testing.TB, name, message string) *Schema {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"o.avsc": `{"type":"record","name":"O","fields":[{"name":"id","type":["null","string"]},
			{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}}]}`,
		"money.proto": `syntax = "proto3"; message Money { int32 cents = 1; }`,
		"o.proto": `syntax = "proto3"; import "money.proto"; import "google/protobuf/timestamp.proto";
			message First {} message Outer { map<string, int32> tags = 1; message O { string id = 1; Money price = 2; google.protobuf.Timestamp at = 3; } }`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	s, err := Load(filepath.Join(dir, name), message)
	require.NoError(t, err)
	return s
}

func TestAValueIsDecodedByTheSchemaThatItNames(t *testing.T) {
	for text, c := range map[string]struct {
		schema *Schema
		index  []byte
	}{
		`{"id":"a","price":12.5}`:                                    {load(t, "o.avsc", ""), nil},
		`{"id":"a","price":{"cents":0},"at":"2020-01-01T00:00:00Z"}`: {load(t, "o.proto", "O"), []byte{4, 2, 0}},
	} {
		r, err := Open("")
		require.NoError(t, err)
		frame, err := r.Register(t.Context(), "topic", c.schema)
		require.NoError(t, err)
		assert.Equal(t, string(c.index), string(frame[5:]))
		body, err := c.schema.Encode([]byte(text))
		require.NoError(t, err)
		again, err := r.JSON(t.Context(), slices.Concat(frame, body))
		require.NoError(t, err)
		assert.JSONEq(t, text, string(again))

		unknown, err := r.JSON(t.Context(), []byte("\x00\x00\x00\x00\x63{}"))
		require.NoError(t, err)
		assert.Equal(t, "{}", string(unknown))
		require.NoError(t, r.Close(t.Context(), nil))
	}
}

func TestTheUsersRegistryIsLeftAsItWasAndItsFailureIsNoLoss(t *testing.T) {
	theirs := srfake.New()
	defer theirs.Close()
	_, _, err := theirs.RegisterSchema("money.proto", sr.Schema{Schema: `"string"`})
	require.NoError(t, err)
	r, err := Open(theirs.URL())
	require.NoError(t, err)
	frame, err := r.Register(t.Context(), "topic", load(t, "o.proto", "O"))
	require.NoError(t, err)

	theirs.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusForbidden); return true })
	_, err = r.JSON(t.Context(), frame)
	require.ErrorContains(t, err, "cannot be used")
	theirs.ClearInterceptors()

	require.NoError(t, r.Close(t.Context(), []string{"output"}))
	left, err := r.client.Subjects(sr.WithParams(t.Context(), sr.ShowDeleted))
	require.NoError(t, err)
	assert.Equal(t, []string{"money.proto"}, left)
}

// Confluent's clients for Python and .NET register a descriptor without JSON names, and ask for one.
func TestAProtobufSchemaTravelsAsADescriptor(t *testing.T) {
	r, err := Open("")
	require.NoError(t, err)
	defer r.Close(t.Context(), nil)
	schema := load(t, "o.proto", "Outer.O")
	frame, err := r.Register(t.Context(), "input", schema)
	require.NoError(t, err)
	asked, err := r.client.SchemaByID(sr.WithParams(t.Context(), sr.Format("serialized")), int(frame[4]))
	require.NoError(t, err)
	binary, err := base64.StdEncoding.DecodeString(asked.Schema)
	require.NoError(t, err)
	descriptor := new(descriptorpb.FileDescriptorProto)
	require.NoError(t, proto.Unmarshal(binary, descriptor))

	for _, field := range descriptor.GetMessageType()[1].GetNestedType()[1].GetField() {
		field.JsonName = nil
	}
	binary, err = proto.Marshal(descriptor)
	require.NoError(t, err)
	asked.Schema = base64.StdEncoding.EncodeToString(binary)
	registered, err := r.client.CreateSchema(t.Context(), "output-value", asked)
	require.NoError(t, err)
	frame[4] = byte(registered.ID)
	body, normal, err := schema.Normal([]byte(`{"id":"a"}`))
	require.NoError(t, err)
	again, err := r.JSON(t.Context(), slices.Concat(frame, body))
	require.NoError(t, err)
	assert.JSONEq(t, string(normal), string(again))
}

func FuzzAnEncodedValue(f *testing.F) {
	schemas := []*Schema{load(f, "o.avsc", ""), load(f, "o.proto", "O")}
	f.Add([]byte("\x00\x00\x00\x00\x01\x02\x02a\x04\x04\xe2"))
	f.Add([]byte("\x00\x00\x00\x00\x01\x04\x02\x00\x0a\x01a"))
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, s := range schemas {
			if text, err := s.Decode(value); err == nil {
				require.True(t, json.Valid(text), "%q", text)
			}
		}
	})
}
