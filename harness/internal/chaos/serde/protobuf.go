package serde

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"kafkalab/harness/internal/base/input"
)

// deepestMessage bounds how far a frame may say that its message is nested.
const deepestMessage = 32

type protobufCodec struct{ protoreflect.MessageDescriptor }

func (c protobufCodec) Encode(json []byte) ([]byte, error) {
	message := dynamicpb.NewMessage(c.MessageDescriptor)
	if err := protojson.Unmarshal(json, message); err != nil {
		return nil, err
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(message)
}

func (c protobufCodec) decode(body []byte) ([]byte, error) {
	message := dynamicpb.NewMessage(c.MessageDescriptor)
	if err := proto.Unmarshal(body, message); err != nil {
		return nil, err
	}
	return protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(message)
}

// compile takes each file as text or, as Confluent's Python and .NET serializers register it, as a descriptor in base64.
func compile(name string, read func(name string) (string, error)) (protoreflect.FileDescriptor, error) {
	find := func(name string) (protocompile.SearchResult, error) {
		text, err := read(name)
		if err != nil {
			return protocompile.SearchResult{}, fmt.Errorf("%s: %w", name, err)
		}
		descriptor := new(descriptorpb.FileDescriptorProto)
		if binary, err := base64.StdEncoding.DecodeString(text); err == nil && proto.Unmarshal(binary, descriptor) == nil {
			descriptor.Name = &name
			nameForJSON(descriptor.GetMessageType())
			return protocompile.SearchResult{Proto: descriptor}, nil
		}
		return protocompile.SearchResult{Source: strings.NewReader(text)}, nil
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(find)), MaxParallelism: 1}
	files, err := compiler.Compile(context.Background(), name)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// nameForJSON is for Python's descriptors, which leave those names out. The compiler would take them all for "".
func nameForJSON(messages []*descriptorpb.DescriptorProto) {
	for _, message := range messages {
		for _, field := range message.GetField() {
			field.JsonName = cmp.Or(field.JsonName, field.Name)
		}
		nameForJSON(message.GetNestedType())
	}
}

// loadProtobuf looks for imports in the file's folder.
func loadProtobuf(path, name string) (*Schema, error) {
	read := func(name string) (string, error) {
		return input.ReadText(filepath.Join(filepath.Dir(path), name), largestSchema)
	}
	file, err := compile(filepath.Base(path), read)
	if err != nil {
		return nil, err
	}
	var names []string
	for index, message := range messagesIn(file.Messages(), nil) {
		if name == "" || strings.HasSuffix("."+string(message.FullName()), "."+name) {
			return &Schema{codec: protobufCodec{message}, Framed: true, source: sourceOf(file, read), index: index}, nil
		}
		names = append(names, string(message.FullName()))
	}
	return nil, fmt.Errorf("it has no message %s, but only %v", name, names)
}

// sourceOf leaves out Google's own files, which every registry knows.
func sourceOf(file protoreflect.FileDescriptor, read func(string) (string, error)) source {
	text, _ := read(file.Path())
	s := source{name: file.Path(), text: text, kind: sr.TypeProtobuf}
	for i := range file.Imports().Len() {
		if imported := sourceOf(file.Imports().Get(i), read); imported.text != "" {
			s.imports = append(s.imports, imported)
		}
	}
	return s
}

// messagesIn yields each message, nested ones too, with its index as a frame has it.
func messagesIn(list protoreflect.MessageDescriptors, within []int) iter.Seq2[[]int, protoreflect.MessageDescriptor] {
	return func(yield func([]int, protoreflect.MessageDescriptor) bool) {
		place := 0
		for i := range list.Len() {
			message := list.Get(i)
			if message.IsMapEntry() {
				continue // The compiler made it, and the registry's parser does not count it.
			}
			index := append(slices.Clone(within), place)
			if place++; !yield(index, message) {
				return
			}
			for index, nested := range messagesIn(message.Messages(), index) {
				if !yield(index, nested) {
					return
				}
			}
		}
	}
}

// protobufFile decodes whichever of its messages a frame names.
type protobufFile struct{ protoreflect.FileDescriptor }

func (f protobufFile) decode(indexed []byte) ([]byte, error) {
	named, body, err := framing.DecodeIndex(indexed, deepestMessage)
	if err != nil {
		return nil, err
	}
	for index, message := range messagesIn(f.Messages(), nil) {
		if slices.Equal(index, named) {
			return protobufCodec{message}.decode(body)
		}
	}
	return nil, fmt.Errorf("its schema has no message at %v", named)
}
