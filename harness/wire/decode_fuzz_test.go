package wire

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/history"
)

func FuzzABrokersAnswer(f *testing.F) {
	batch := kmsg.RecordBatch{Length: 49, Magic: 2}
	fetched := kmsg.FetchResponse{Version: 4, Topics: []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{{RecordBatches: batch.AppendTo(nil)}}}}}
	f.Add(kmsg.Fetch.Int16(), uint8(4), fetched.AppendTo(nil))
	f.Add(kmsg.ApiVersions.Int16(), uint8(3), []byte{0, 35, 0, 0, 0, 0})
	f.Add(kmsg.Heartbeat.Int16(), uint8(4), []byte{0, 0, 0, 0, 0, 0, 27, 0})
	f.Fuzz(func(t *testing.T, key int16, version uint8, body []byte) {
		if response, err := Decode(history.Exchange{Key: key, Version: int16(version), Body: body}); err == nil {
			require.NotEmpty(t, describe(response))
		}
	})
}
