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
	if refused, ok := response.(*kmsg.ProduceResponse); ok {
		produce, err := h.decodeProduce(request)
		if err != nil {
			return nil, err
		}
		refuseEachPartition(produce, refused, code)
	} else if field := codeField(response); field.IsValid() {
		field.SetInt(int64(code))
	}
	// A version may lack the field, and the client would then be told that all went well.
	f := h.encodeResponse(response)
	if sent, err := h.decodeResponse(f); err != nil || errorCode(sent) == 0 {
		return nil, fmt.Errorf("the proxy cannot refuse with code %d: it is no error, or version %d of %s has no one place for it", code, h.version, h.api.Name())
	}
	return f, nil
}

func refuseEachPartition(request *kmsg.ProduceRequest, response *kmsg.ProduceResponse, code int16) {
	for _, asked := range request.Topics {
		topic := kmsg.ProduceResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
		for _, p := range asked.Partitions {
			partition := kmsg.NewProduceResponseTopicPartition()
			partition.Partition, partition.ErrorCode, partition.BaseOffset = p.Partition, code, -1
			topic.Partitions = append(topic.Partitions, partition)
		}
		response.Topics = append(response.Topics, topic)
	}
}

// errorCode is a response's own code, or the first that a partition of a Produce has.
func errorCode(response kmsg.Response) int16 {
	if produced, ok := response.(*kmsg.ProduceResponse); ok {
		for _, topic := range produced.Topics {
			for _, partition := range topic.Partitions {
				if partition.ErrorCode != 0 {
					return partition.ErrorCode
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
	return reflect.ValueOf(response).Elem().FieldByName("ErrorCode")
}
