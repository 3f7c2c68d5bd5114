package wire

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// What is shown of a long list and a long text.
const mostItems, mostCharacters = 8, 200

type message interface{ AppendTo([]byte) []byte }

// describe spells a request or an answer on one line, with the fields that its version has. Texts are quoted.
func describe(m message) string {
	d := describer{whole: m, encoded: m.AppendTo(nil)}
	return d.value("", reflect.ValueOf(m))
}

type describer struct {
	whole   message
	encoded []byte
}

func (d describer) value(name string, v reflect.Value) string {
	switch raw, isBytes := reflect.TypeAssert[[]byte](v); {
	case (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice && name == "Topics") && v.IsNil():
		return "null"
	case v.Kind() == reflect.Pointer:
		return d.value(name, v.Elem())
	case isBytes && (name == "Records" || name == "RecordBatches"):
		return describeBatches(raw)
	case isBytes, v.Kind() == reflect.String:
		return fmt.Sprintf("%.*q", mostCharacters, v.Interface())
	case v.Kind() == reflect.Array:
		return fmt.Sprintf("%x", v.Interface())
	case v.Kind() == reflect.Slice:
		return list(v.Len(), func(i int) string { return d.value("", v.Index(i)) })
	case v.Kind() == reflect.Struct:
		return "{" + strings.Join(d.fields(v), ", ") + "}"
	case name == "ErrorCode" && v.Int() != 0 && kerr.TypedErrorForCode(int16(v.Int())).Code == int16(v.Int()):
		return fmt.Sprintf("%d (%s)", v.Int(), kerr.TypedErrorForCode(int16(v.Int())).Message)
	default:
		return fmt.Sprint(v.Interface())
	}
}

func (d describer) fields(v reflect.Value) (fields []string) {
	for i := range v.NumField() {
		if name := v.Type().Field(i).Name; name != "Version" && name != "UnknownTags" && d.isSent(v.Field(i)) {
			fields = append(fields, name+": "+d.value(name, v.Field(i)))
		}
	}
	return fields
}

// isSent finds out whether the message's version has a field, which kmsg does not tell, by changing it for a moment.
func (d describer) isSent(field reflect.Value) bool {
	if field.Kind() == reflect.Struct {
		return len(d.fields(field)) > 0
	}
	original := reflect.ValueOf(field.Interface())
	defer field.Set(original)
	switch {
	case field.CanInt():
		field.SetInt(field.Int() ^ 1)
	case field.Kind() == reflect.Bool:
		field.SetBool(!field.Bool())
	case field.Kind() == reflect.String:
		field.SetString(field.String() + "x")
	case field.Kind() == reflect.Array:
		field.Index(0).SetUint(field.Index(0).Uint() ^ 1)
	case field.Kind() == reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1-min(field.Len(), 1), 1))
	default:
		return !field.IsZero() // A null pointer says nothing.
	}
	return !bytes.Equal(d.whole.AppendTo(nil), d.encoded)
}

func describeBatches(raw []byte) string {
	const beforeLength = 12
	var batches []string
	for len(raw) > 0 {
		var b kmsg.RecordBatch
		if b.ReadFrom(raw) != nil || b.Length < 0 || int(b.Length) > len(raw)-beforeLength {
			batches = append(batches, fmt.Sprintf("%d bytes that are no whole batch", len(raw)))
			break
		}
		batches = append(batches, fmt.Sprintf(
			"{FirstOffset: %d, NumRecords: %d, Length: %d, Magic: %d, CRC: %08x, Attributes: %#x, FirstTimestamp: %d, MaxTimestamp: %d, ProducerID: %d, ProducerEpoch: %d, FirstSequence: %d}",
			b.FirstOffset, b.NumRecords, b.Length, b.Magic, uint32(b.CRC), b.Attributes, b.FirstTimestamp, b.MaxTimestamp, b.ProducerID, b.ProducerEpoch, b.FirstSequence))
		raw = raw[beforeLength+b.Length:]
	}
	return list(len(batches), func(i int) string { return batches[i] })
}

func list(n int, item func(int) string) string {
	var items []string
	for i := range min(n, mostItems) {
		items = append(items, item(i))
	}
	if n > mostItems {
		items = append(items, fmt.Sprintf("and %d more", n-mostItems))
	}
	return "[" + strings.Join(items, ", ") + "]"
}
