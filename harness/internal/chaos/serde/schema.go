// Package serde turns JSON into Avro or Protobuf and back, and speaks to a Schema Registry.
package serde

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"kafkalab/harness/internal/base/input"
)

const largestSchema = 1 << 20

// Schema is one type of record. It is safe for concurrent use.
type Schema struct {
	codec
	// Framed means that a value begins with a zero byte and the schema's id, as Confluent's serializers write it.
	Framed bool
	source source
	// index is a Protobuf message's place in its file.
	index []int
}

// codec works on a value without its framing.
type codec interface {
	Encode(text []byte) ([]byte, error)
	decode(body []byte) (text []byte, err error)
}

// source is a schema as a registry stores it.
type source struct {
	name, text string
	kind       sr.SchemaType
	imports    []source
}

// Load reads an .avsc or a .proto file. Message names a type in the latter, and is empty for its first.
func Load(path, message string) (*Schema, error) {
	switch ending := strings.ToLower(filepath.Ext(path)); {
	case ending == ".proto":
		return loadProtobuf(path, message)
	case ending != ".avsc" && ending != ".json":
		return nil, errors.New("its name must end in .avsc for Avro, or in .proto for Protobuf")
	case message != "":
		return nil, errors.New("only a .proto file has messages to choose from; leave message out")
	}
	text, err := input.ReadText(path, largestSchema)
	if err != nil {
		return nil, err
	}
	parsed, err := avro.Parse(text)
	return &Schema{codec: avroCodec{parsed}, Framed: true, source: source{text: text, kind: sr.TypeAvro}}, err
}

// Normal encodes a record, without framing, and gives it again as a reader would see it: with the schema's defaults.
func (s *Schema) Normal(text []byte) (body, normal []byte, err error) {
	if body, err = s.Encode(text); err == nil {
		normal, err = s.decode(body)
	}
	return body, normal, err
}

// Decode gives a value as JSON. It does not look at the schema's id.
func (s *Schema) Decode(value []byte) (text []byte, err error) {
	if s.Framed {
		if _, value, err = framing.DecodeID(value); err == nil && s.source.kind == sr.TypeProtobuf {
			_, value, err = framing.DecodeIndex(value, deepestMessage)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.decode(value)
}

var framing = new(sr.ConfluentHeader)

type avroCodec struct{ *avro.Schema }

func (c avroCodec) Encode(text []byte) ([]byte, error) {
	var value any
	if err := c.DecodeJSON(text, &value, avro.RejectUnknownKeys()); err != nil {
		return nil, err
	}
	return c.Schema.Encode(value)
}

func (c avroCodec) decode(body []byte) ([]byte, error) {
	var value any
	rest, err := c.Decode(body, &value)
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%d bytes follow the record", len(rest))
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(plain(value))
}

// plain spells what JSON lacks as people would. Avro's own JSON has a decimal as its bytes.
func plain(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for name, field := range v {
			v[name] = plain(field)
		}
	case []any:
		for i, item := range v {
			v[i] = plain(item)
		}
	case [16]byte:
		return uuid.UUID(v).String()
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return json.Number(v.FloatString(digits))
	case float64, float32:
		if _, err := json.Marshal(v); err != nil {
			return fmt.Sprint(v) // NaN, or an infinity.
		}
	}
	return value
}
