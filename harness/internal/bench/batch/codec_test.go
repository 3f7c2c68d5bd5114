package batch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

func newSource(t testing.TB, size int, records int64) *traffic.Source {
	schedule := new(traffic.Schedule)
	schedule.EndAt(traffic.Never)
	source, err := traffic.NewSource(traffic.Plan{
		Clock: traffic.NewClock(0), Schedule: schedule, Values: traffic.NewValues(1, size, 7, 0.3),
		Records: records, Window: math.MaxInt32, Spend: func(int64) bool { return true },
	})
	require.NoError(t, err)
	t.Cleanup(source.Close)
	return source
}

func batchOf(t testing.TB, source *traffic.Source, key []byte) *batch {
	b := new(batch)
	b.reset(source, tailOf(nil), time.UnixMilli(1e12))
	for span, ok := source.Next(t.Context()); ok; span, ok = source.Next(t.Context()) {
		for i := 0; key != nil && i < span.Count; i++ {
			b.add(traffic.Span{Stamp: span.At(i), Count: 1}, key)
		}
		if key == nil {
			b.add(span, nil)
		}
	}
	return b
}

func decode(source *traffic.Source, from int64, wire []byte) (next int64, _ traffic.Received) {
	sink := traffic.NewSink(traffic.NewClock(0), []*traffic.Source{source}, 1)
	sink.Begin()
	next = newDecoder(sink).read(0, from, wire)
	sink.End()
	return next, sink.Received()
}

func TestFranzGoAndTheDecoderReadWhatIsEncoded(t *testing.T) {
	codecs := []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		// Sizes and counts lie around the places where a varint gains a byte.
		size := []int{16, 55, 56, 57, 63, 64, 100, 8183, 8191, 8192}[random.IntN(10)]
		records := 1 + random.IntN([]int{2, 130, 9000}[random.IntN(3)]*100/max(size, 100)+1)
		key := [][]byte{nil, {}, []byte("key-7"), bytes.Repeat([]byte("k"), 64)}[random.IntN(4)]
		source := newSource(t, size, int64(records))
		b := batchOf(t, source, key)
		require.LessOrEqual(t, b.size, headerSize+records*(size+len(key)+mostFraming))
		if codec := random.IntN(8); codec < len(codecs) {
			compressor, err := kgo.DefaultCompressor(codecs[codec])
			require.NoError(t, err)
			b.compress(compressor, new(scratch))
		}
		// franz-go's buffer has held other requests.
		wire := b.appendTo(bytes.Repeat([]byte{0xff}, b.size)[:0], sequence{7, 3, 0})
		require.Len(t, wire, b.size, "seed %d", seed)

		read, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{}, &kmsg.FetchResponseTopicPartition{RecordBatches: wire}, kgo.DefaultDecompressor(), nil)
		require.NoError(t, read.Err, "seed %d", seed)
		require.Len(t, read.Records, records, "seed %d", seed)
		for i, r := range read.Records {
			require.True(t, bytes.Equal(key, r.Key) && (key == nil) == (r.Key == nil) && bytes.Equal(r.Value, source.AppendValue(nil, traffic.StampOf(r.Value))), "seed %d", seed)
			require.Equal(t, []int64{int64(i), int64(i), 7, 3, 1e12},
				[]int64{r.Offset, int64(traffic.StampOf(r.Value).ID), r.ProducerID, int64(r.ProducerEpoch), r.Timestamp.UnixMilli()}, "seed %d", seed)
		}

		from := random.IntN(records)
		next, received := decode(source, int64(from), slices.Concat(wire, wire[:random.IntN(len(wire))]))
		require.EqualValues(t, records, next, "seed %d", seed)
		require.Equal(t, traffic.Received{Distinct: int64(records - from)}, received, "seed %d", seed)
	}
}

func TestADamagedBatchIsCorruptAndNoPanic(t *testing.T) {
	source := newSource(t, 20, 5)
	whole := batchOf(t, source, []byte("k")).appendTo(nil, unsequenced)
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		wire := slices.Clone(whole)
		wire[checksumEnd+random.IntN(len(wire)-checksumEnd)] ^= byte(1 + random.IntN(255))
		next, received := decode(source, 0, wire)
		require.Zero(t, received.Distinct)
		require.Positive(t, received.Corrupt)
		require.Positive(t, next, "or the reader would fetch it for ever")

		// The same damage under a checksum that fits reaches the records' own parser.
		binary.BigEndian.PutUint32(wire[checksumEnd-4:], crc32.Checksum(wire[checksumEnd:], castagnoli))
		_, received = decode(source, 0, wire)
		require.LessOrEqual(t, received.Distinct, int64(5))
	}
}

func TestADirectRequestIsWhatKmsgWouldWrite(t *testing.T) {
	source := newSource(t, 100, 300)
	one := batchOf(t, source, nil)
	for version := int16(3); version <= newestProduce; version++ {
		direct := directRequest{
			ProduceRequest: &kmsg.ProduceRequest{Version: version, Acks: -1, TimeoutMillis: 7}, work: source.NewStopwatch(),
			route: route{topics: []topicRef{{"t", [16]byte{1}}, {"u", [16]byte{2}}}},
		}
		for _, to := range []partitionState{{number: 5}, {number: 2}, {topic: 1, number: 2}} {
			direct.batches = append(direct.batches, &pendingBatch{batch: *one, partition: &to})
		}
		copied, _ := direct.copied(nil)
		require.Equal(t, copied.AppendTo([]byte("header")), direct.AppendTo([]byte("header")), "version %d", version)
	}
}

func TestASequenceWrapsToZero(t *testing.T) {
	require.EqualValues(t, 3, sequence{next: math.MaxInt32 - 1}.after(5).next)
}

func TestAWornProducerIDIsReplacedAtTheNextRestart(t *testing.T) {
	fake, err := kfake.NewCluster()
	require.NoError(t, err)
	defer fake.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...))
	require.NoError(t, err)
	defer client.Close()
	w, part := &writer{client: client, newest: sequence{producerID: 7}}, &partitionState{sequence: sequence{producerID: 7}}
	used := map[sequence]bool{}
	for range 3 * math.MaxInt16 {
		w.restart(part)
		require.False(t, used[part.sequence] || part.sequence.epoch < 0, "%v", part.sequence)
		used[part.sequence] = true
		w.renewID(t.Context())
	}
}

func TestSamplesOfAnySizeAndHeadersAreEncodedAndChecked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		samples := rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 0, 300), 1, 5).Draw(t, "samples")
		headers := slices.Repeat([]driver.Header{{Key: "h", Value: []byte("v")}}, rapid.IntRange(0, 70).Draw(t, "headers"))
		schedule, records := new(traffic.Schedule), rapid.IntRange(1, 200).Draw(t, "records")
		schedule.EndAt(traffic.Never)
		source, err := traffic.NewSource(traffic.Plan{
			Clock: traffic.NewClock(0), Schedule: schedule, Values: traffic.Samples(samples), Records: int64(records), Window: math.MaxInt32, Spend: func(int64) bool { return true },
		})
		require.NoError(t, err)
		defer source.Close()
		b := new(batch)
		b.reset(source, tailOf(headers), time.Now())
		for span, ok := source.Next(t.Context()); ok; span, ok = source.Next(t.Context()) {
			b.add(span, nil)
		}
		wire := b.appendTo(nil, unsequenced)
		require.Len(t, wire, b.size)
		read, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{}, &kmsg.FetchResponseTopicPartition{RecordBatches: wire}, kgo.DefaultDecompressor(), nil)
		require.Len(t, read.Records, records)
		for _, r := range read.Records {
			require.Len(t, r.Headers, len(headers))
			require.True(t, slices.ContainsFunc(samples, func(sample []byte) bool { return bytes.Equal(sample, r.Value[traffic.StampSize:]) }))
		}
		_, received := decode(source, 0, wire)
		require.Equal(t, traffic.Received{Distinct: int64(records)}, received)
	})
}

func TestNothingIsAllocatedForABatch(t *testing.T) {
	source, b, ctx := newSource(t, 100, math.MaxInt64), new(batch), t.Context()
	sink := traffic.NewSink(traffic.NewClock(0), []*traffic.Source{source}, 1)
	decoder, wire, tail := newDecoder(sink), []byte{}, tailOf(nil)
	require.Zero(t, testing.AllocsPerRun(1000, func() {
		span, _ := source.Next(ctx)
		b.reset(source, tail, time.Time{})
		b.add(span, nil)
		wire = b.appendTo(wire[:0], unsequenced)
		sink.Begin()
		decoder.read(0, 0, wire)
		sink.End()
	}))
	require.Greater(t, sink.Received().Distinct, int64(256_000))
}

func BenchmarkCodec(b *testing.B) {
	const records = 8192
	source := newSource(b, 100, records)
	one := batchOf(b, source, nil)
	wire := one.appendTo(nil, unsequenced)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			wire = one.appendTo(wire[:0], unsequenced)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
	})
	b.Run("decode", func(b *testing.B) {
		sink := traffic.NewSink(traffic.NewClock(0), []*traffic.Source{source}, 1)
		for decoder := newDecoder(sink); b.Loop(); {
			sink.Begin()
			decoder.read(0, 0, wire)
			sink.End()
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
	})
}
