package serde

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Registry is the user's Schema Registry, or one of the lab's own on loopback. It is safe for concurrent use.
type Registry struct {
	// URL is as the app is to get it.
	URL    string
	client *sr.Client
	own    *httptest.Server

	mu sync.Mutex
	// subjects are those that the lab registered, each after those that it imports.
	subjects []string
	decoders map[int]decoder
}

// decoder takes what follows a schema's id.
type decoder func([]byte) ([]byte, error)

// Open starts a registry if the address is empty. A login may be in the address.
func Open(address string) (*Registry, error) {
	r := &Registry{URL: address, decoders: map[int]decoder{}}
	if address == "" {
		r.own = httptest.NewServer(r.withDescriptors(srfake.NewRegistry().Handler()))
		r.URL = r.own.URL
	}
	parsed, err := url.Parse(r.URL)
	if err != nil {
		return nil, errors.New("the registry's address is no URL")
	}
	var options []sr.ClientOpt
	if login := parsed.User; login != nil {
		password, _ := login.Password()
		options, parsed.User = append(options, sr.BasicAuth(login.Username(), password)), nil
	}
	r.client, err = sr.NewClient(append(options, sr.URLs(parsed.String()))...)
	return r, err
}

// Register gives a topic's values a schema, and returns what each must begin with.
func (r *Registry) Register(ctx context.Context, topic string, s *Schema) (frame []byte, _ error) {
	if s == nil || !s.Framed {
		return nil, nil
	}
	registered, err := r.register(ctx, topic, "value", s.source)
	if err != nil {
		return nil, fmt.Errorf("the registry does not take the schema: %w", err)
	}
	return framing.AppendEncode(nil, registered.ID, s.index)
}

// register names even an import's subject after the topic, so that it touches none of the user's.
func (r *Registry) register(ctx context.Context, topic, ending string, s source) (sr.SubjectSchema, error) {
	schema := sr.Schema{Schema: s.text, Type: s.kind}
	for _, imported := range s.imports {
		registered, err := r.register(ctx, topic, strings.ReplaceAll(imported.name, "/", "-"), imported)
		if err != nil {
			return registered, err
		}
		schema.References = append(schema.References, sr.SchemaReference{Name: imported.name, Subject: registered.Subject, Version: registered.Version})
	}
	subject := topic + "-" + ending
	r.mu.Lock()
	if !slices.Contains(r.subjects, subject) {
		r.subjects = append(r.subjects, subject)
	}
	r.mu.Unlock()
	return r.client.CreateSchema(ctx, subject, schema)
}

// mostSchemas keeps values that only look framed from asking without end.
const mostSchemas = 1000

// JSON decodes a framed value by the schema that it names. Any other is returned as it is, and one
// whose schema is unknown or does not fit, without its frame. An error means that the registry failed.
func (r *Registry) JSON(ctx context.Context, value []byte) ([]byte, error) {
	id, body, unframed := framing.DecodeID(value)
	if unframed != nil {
		return value, nil //nolint:nilerr // It has no frame.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	decode, asked := r.decoders[id]
	if !asked && len(r.decoders) < mostSchemas {
		var err error
		if decode, err = r.decoderOf(ctx, id); err != nil && !isNotFound(err) {
			return nil, fmt.Errorf("the registry's schema %d cannot be used: %w", id, err)
		}
		r.decoders[id] = decode
	}
	if decode != nil {
		if text, err := decode(body); err == nil {
			return text, nil
		}
	}
	return body, nil
}

func isNotFound(err error) bool {
	answer, answered := errors.AsType[*sr.ResponseError](err)
	return answered && answer.StatusCode == http.StatusNotFound
}

// decoderOf is nil for a JSON Schema, whose values are JSON already.
func (r *Registry) decoderOf(ctx context.Context, id int) (decoder, error) {
	schema, err := r.client.SchemaByID(ctx, id)
	if err != nil || schema.Type == sr.TypeJSON {
		return nil, err
	}
	if schema.Type == sr.TypeProtobuf {
		file, err := r.compile(ctx, schema)
		return protobufFile{file}.decode, err
	}
	imports, err := r.importsOf(ctx, schema, nil)
	var named avro.SchemaCache
	for i := 0; err == nil && i < len(imports); i++ {
		_, err = named.Parse(imports[i].text)
	}
	if err != nil {
		return nil, err
	}
	parsed, err := named.Parse(schema.Schema)
	return avroCodec{parsed}.decode, err
}

func (r *Registry) compile(ctx context.Context, schema sr.Schema) (protoreflect.FileDescriptor, error) {
	const top = "registered.proto"
	files, err := r.importsOf(ctx, schema, nil)
	if err != nil {
		return nil, err
	}
	files = append(files, source{name: top, text: schema.Schema})
	return compile(top, func(name string) (string, error) {
		if at := slices.IndexFunc(files, func(s source) bool { return s.name == name }); at >= 0 {
			return files[at].text, nil
		}
		return "", errors.New("the schema imports it, and has no reference to it")
	})
}

// withDescriptors adds ?format=serialized, with which Confluent's clients outside Java ask for a Protobuf schema as a descriptor.
func (r *Registry) withDescriptors(registry http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Get("format") != "serialized" {
			registry.ServeHTTP(w, request)
			return
		}
		answer := httptest.NewRecorder()
		registry.ServeHTTP(answer, request)
		body := answer.Body.Bytes()
		var schema sr.Schema
		var fields map[string]any
		if json.Unmarshal(body, &schema) == nil && json.Unmarshal(body, &fields) == nil && schema.Type == sr.TypeProtobuf {
			if file, err := r.compile(request.Context(), schema); err == nil {
				fields["schema"], _ = proto.Marshal(protodesc.ToFileDescriptorProto(file)) // JSON spells bytes in base64.
				body, _ = json.Marshal(fields)
			}
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body)
	})
}

// importsOf adds a schema's references to those that are known, each after its own.
func (r *Registry) importsOf(ctx context.Context, schema sr.Schema, known []source) ([]source, error) {
	for _, reference := range schema.References {
		if slices.ContainsFunc(known, func(s source) bool { return s.name == reference.Name }) {
			continue
		}
		imported, err := r.client.SchemaByVersion(ctx, reference.Subject, reference.Version)
		if err == nil {
			known, err = r.importsOf(ctx, imported.Schema, known)
		}
		if err != nil {
			return nil, err
		}
		known = append(known, source{name: reference.Name, text: imported.Schema.Schema})
	}
	return known, nil
}

// Close ends the lab's own registry. From the user's it deletes the subjects that the lab registered, and those of some topics.
func (r *Registry) Close(ctx context.Context, topics []string) (err error) {
	if r.own != nil {
		r.own.Close()
		return nil
	}
	subjects := slices.Clone(r.subjects)
	for _, topic := range topics {
		subjects = append(subjects, topic+"-key", topic+"-value")
	}
	for _, subject := range slices.Backward(subjects) {
		for _, how := range []sr.DeleteHow{sr.SoftDelete, sr.HardDelete} {
			if _, refused := r.client.DeleteSubject(ctx, subject, how); refused != nil && !isNotFound(refused) {
				err = fmt.Errorf("the registry keeps the subject %s: %w", subject, refused)
			}
		}
	}
	return err
}
