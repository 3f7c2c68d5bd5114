//go:build cgo

package engines

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

// The limit of any client: a batch that is encoded once and written again and again, and a reader that throws its answers away.

func (l load) batchRecords() int { return max(driver.BatchBytes/(l.size+10), 1) }

func (l load) batches() int { return l.records / l.batchRecords() }

func (l load) encodedBatch() []byte {
	batch, value := kmsg.RecordBatch{Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: int32(l.batchRecords())}, l.value()
	now := time.Now().UnixMilli() // Retention would delete a batch of 1970 before it is read.
	batch.FirstTimestamp, batch.MaxTimestamp = now, now
	for delta := range batch.NumRecords {
		record := kmsg.Record{OffsetDelta: delta, Value: value}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records, batch.LastOffsetDelta = record.AppendTo(batch.Records), delta
	}
	const lengthEnd, checksumEnd = 12, 21
	batch.Length = int32(len(batch.AppendTo(nil)) - lengthEnd)
	batch.CRC = int32(crc32.Checksum(batch.AppendTo(nil)[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return batch.AppendTo(nil)
}

func (l load) dial(b *testing.B) net.Conn {
	conn, err := net.Dial("tcp", l.connection.Bootstrap[0])
	require.NoError(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	return conn
}

// discard reads one answer, and returns its size.
func discard(b *testing.B, conn net.Conn, buffer []byte) (size int) {
	_, err := io.ReadFull(conn, buffer[:4])
	size = int(binary.BigEndian.Uint32(buffer))
	for left := size; left > 0 && err == nil; left -= len(buffer) {
		_, err = io.ReadFull(conn, buffer[:min(left, len(buffer))])
	}
	require.NoError(b, err)
	return size
}

func socketProduces(b *testing.B, l load) {
	const inFlight = 5
	conn, batch, buffer := l.dial(b), l.encodedBatch(), make([]byte, 1<<10)
	var frames [][]byte
	for partition := range int32(peerPartitions) {
		request := &kmsg.ProduceRequest{Version: 9, Acks: -1, TimeoutMillis: 30_000, Topics: []kmsg.ProduceRequestTopic{
			{Topic: l.topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch}}},
		}}
		frames = append(frames, kmsg.NewRequestFormatter().AppendRequest(nil, request, 0))
	}
	for i := range l.batches() + inFlight {
		if i >= inFlight {
			discard(b, conn, buffer)
		}
		if i < l.batches() {
			_, err := conn.Write(frames[i%peerPartitions])
			require.NoError(b, err)
		}
	}
}

func socketReads(b *testing.B, l load) {
	conn, buffer, read := l.dial(b), make([]byte, 256<<10), 0
	request, oneBatch := kmsg.NewPtrFetchRequest(), int32(len(l.encodedBatch())) // The answers are not decoded, so each must hold a known amount.
	request.Version, request.MaxBytes, request.Topics = 12, peerPartitions*oneBatch, []kmsg.FetchRequestTopic{{Topic: l.topic}}
	for offset := 0; offset*peerPartitions < l.batches()*l.batchRecords(); offset += l.batchRecords() {
		request.Topics[0].Partitions = nil
		for partition := range int32(peerPartitions) {
			wanted := kmsg.NewFetchRequestTopicPartition()
			wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition, int64(offset), oneBatch
			request.Topics[0].Partitions = append(request.Topics[0].Partitions, wanted)
		}
		_, err := conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, request, 0))
		require.NoError(b, err)
		read += discard(b, conn, buffer)
	}
	require.GreaterOrEqual(b, read, l.batches()*l.batchRecords()*l.size, "the broker has refused some")
}
