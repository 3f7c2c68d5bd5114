package batch

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"
)

func framed(answer *kmsg.FetchResponse) []byte {
	body := answer.AppendTo([]byte{0, 0, 0, 7, 0})
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

type fetched struct {
	topic     topicRef
	partition int32
	batch     []byte
}

func TestAScanShowsEachWholeBatchAndKeepsTheRestOfTheAnswer(t *testing.T) {
	require.GreaterOrEqual(t, new(kmsg.FetchResponse).MaxVersion(), int16(newestScanned))
	batches := [][]byte{batchOf(t, newSource(t, 16, 1), nil).appendTo(nil, unsequenced), batchOf(t, newSource(t, 100, 400), nil).appendTo(nil, unsequenced)}
	rapid.Check(t, func(t *rapid.T) {
		few := func(label string) int { return rapid.IntRange(0, 3).Draw(t, label) }
		answer := &kmsg.FetchResponse{Version: rapid.Int16Range(oldestScanned, newestScanned).Draw(t, "version"), ThrottleMillis: 5}
		var want, got []fetched
		for i := range few("topics") {
			ref := topicRef{id: [16]byte{byte(i + 1)}}
			if answer.Version < firstFetchWithTopicID {
				ref = topicRef{name: string(rune('a' + i))}
			}
			topic := kmsg.FetchResponseTopic{Topic: ref.name, TopicID: ref.id}
			for number := range int32(few("partitions")) {
				p := kmsg.FetchResponseTopicPartition{Partition: number, ErrorCode: int16(few("error") / 3), HighWatermark: 9}
				p.AbortedTransactions, p.CurrentLeader.LeaderID = make([]kmsg.FetchResponseTopicPartitionAbortedTransaction, few("aborted")), 2
				for _, batch := range rapid.SliceOfN(rapid.SampledFrom(batches), 0, 3).Draw(t, "batches") {
					if p.RecordBatches = slices.Concat(p.RecordBatches, batch); p.ErrorCode == 0 {
						want = append(want, fetched{ref, number, batch})
					}
				}
				p.RecordBatches = slices.Concat(p.RecordBatches, batches[1][:rapid.IntRange(0, len(batches[1])-1).Draw(t, "cut short")])
				topic.Partitions = append(topic.Partitions, p)
			}
			answer.Topics = append(answer.Topics, topic)
		}
		wire, kept := framed(answer), new(bytes.Buffer)
		from := bytes.NewReader(append(wire, "next"...))
		require.NoError(t, scanFetch(iotest.HalfReader(from), answer.Version, func(topic topicRef, partition int32, batch []byte) {
			got = append(got, fetched{topic, partition, slices.Clone(batch)})
		}, kept))
		require.Equal(t, want, got)
		require.Equal(t, len("next"), from.Len())
		for _, topic := range answer.Topics {
			for i := range topic.Partitions {
				topic.Partitions[i].RecordBatches = []byte{}
			}
		}
		require.Equal(t, framed(answer), kept.Bytes())

		torn := wire[:rapid.IntRange(0, len(wire)-1).Draw(t, "torn")]
		require.Error(t, scanFetch(bytes.NewReader(torn), answer.Version, func(topicRef, int32, []byte) {}, kept))
	})
}

func FuzzScanFetch(f *testing.F) {
	partition := kmsg.FetchResponseTopicPartition{RecordBatches: batchOf(f, newSource(f, 20, 5), nil).appendTo(nil, unsequenced)}
	for _, version := range []int16{oldestScanned, newestScanned} {
		answer := &kmsg.FetchResponse{Version: version, Topics: []kmsg.FetchResponseTopic{{Topic: "t", Partitions: []kmsg.FetchResponseTopicPartition{partition}}}}
		f.Add(framed(answer)[4:], version)
	}
	f.Fuzz(func(t *testing.T, body []byte, version int16) {
		shown, kept := 0, new(bytes.Buffer)
		wire := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
		if scanFetch(bytes.NewReader(wire), version, func(_ topicRef, _ int32, batch []byte) { shown += len(batch) }, kept) == nil {
			require.LessOrEqual(t, shown+kept.Len(), len(wire))
		}
	})
}
