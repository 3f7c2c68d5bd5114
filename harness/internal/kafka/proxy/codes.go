package proxy

import (
	"fmt"
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// refusal is the response of a broker that fails a whole request with one code.
func (h header) refusal(request frame, code int16) (frame, error) {
	response, err := h.emptyResponse()
	if err != nil {
		return nil, err
	}
	if field := codeField(response); field.IsValid() {
		field.SetInt(int64(code))
	}
	if err := refuseEachPartition(request, response, code); err != nil {
		return nil, err
	}
	// A version may lack the field, and the client would then be told that all went well.
	f := h.encodeResponse(response)
	if sent, err := h.decodeResponse(f); err != nil || errorCode(sent) == 0 {
		return nil, fmt.Errorf("the proxy cannot refuse with code %d: it is no error, or version %d of %s has no one place for it", code, h.version, h.api.Name())
	}
	return f, nil
}

// refuseEachPartition is for the APIs that answer for each of a request's topics and partitions. kmsg names their fields alike.
func refuseEachPartition(f frame, response kmsg.Response, code int16) error {
	request, answered := response.RequestKind(), fieldOf(response, "Topics")
	if !answered.IsValid() || !fieldOf(request, "Topics").IsValid() {
		return nil
	}
	if err := request.ReadFrom(bodyOf(request, f)); err != nil {
		return err
	}
	for _, asked := range fieldOf(request, "Topics").Seq2() {
		if asked.Kind() != reflect.Struct || !asked.FieldByName("Partitions").IsValid() {
			return nil
		}
		topic := appendLike(answered, asked, "Topic", "TopicID")
		for _, number := range asked.FieldByName("Partitions").Seq2() {
			if partitions := topic.FieldByName("Partitions"); partitions.IsValid() {
				if number.Kind() == reflect.Struct {
					number = number.FieldByName("Partition")
				}
				partition := appendLike(partitions, asked)
				set(partition, "Partition", number)
				set(partition, "ErrorCode", reflect.ValueOf(code))
				set(partition, "BaseOffset", reflect.ValueOf(int64(-1)))
			}
		}
	}
	return nil
}

// appendLike adds an item to a list, with its defaults, and with some fields of another.
func appendLike(list, other reflect.Value, names ...string) reflect.Value {
	item := reflect.New(list.Type().Elem())
	item.MethodByName("Default").Call(nil)
	for _, name := range names {
		set(item.Elem(), name, other.FieldByName(name))
	}
	list.Set(reflect.Append(list, item.Elem()))
	return list.Index(list.Len() - 1)
}

func set(in reflect.Value, name string, value reflect.Value) {
	if field := in.FieldByName(name); field.IsValid() && value.IsValid() && field.Type() == value.Type() {
		field.Set(value)
	}
}

func fieldOf(message any, name string) reflect.Value {
	return reflect.ValueOf(message).Elem().FieldByName(name)
}

// errorCode is the first code that a response has for a partition, or else its own.
func errorCode(response kmsg.Response) int16 {
	if topics := fieldOf(response, "Topics"); topics.IsValid() {
		for _, topic := range topics.Seq2() {
			if partitions := topic.FieldByName("Partitions"); partitions.IsValid() && partitions.Type().Elem().Kind() == reflect.Struct {
				for _, partition := range partitions.Seq2() {
					if code := partition.FieldByName("ErrorCode"); code.IsValid() && code.Int() != 0 {
						return int16(code.Int())
					}
				}
			}
		}
	}
	if field := codeField(response); field.IsValid() {
		return int16(field.Int())
	}
	return 0
}

// codeField finds the code that most responses have at their top. kmsg has no interface for it.
func codeField(response kmsg.Response) reflect.Value {
	return fieldOf(response, "ErrorCode")
}
