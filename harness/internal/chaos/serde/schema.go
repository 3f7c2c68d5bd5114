// Package serde turns JSON into Avro or Protobuf and back, and speaks to a Schema Registry.
package serde

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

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
	Encode(json []byte) ([]byte, error)
	decode(body []byte) (json []byte, err error)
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

// Decode gives a value as JSON. It does not look at the schema's id.
func (s *Schema) Decode(value []byte) (json []byte, err error) {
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

func (c avroCodec) Encode(json []byte) ([]byte, error) {
	var value any
	if err := c.DecodeJSON(json, &value, avro.RejectUnknownKeys()); err != nil {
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
	return c.EncodeJSON(value)
}
