package batch

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

func FuzzDecoder(f *testing.F) {
	const records = 5
	source := newSource(f, 20, records)
	f.Add(batchOf(f, source, []byte("k")).appendTo(nil, unsequenced), uint8(1))
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		b := batchOf(f, newSource(f, 20, records), nil)
		compressor, err := kgo.DefaultCompressor(codec)
		require.NoError(f, err)
		if compressor != nil {
			b.compress(compressor, new(scratch))
		}
		f.Add(b.appendTo(nil, unsequenced), uint8(0))
	}
	f.Fuzz(func(t *testing.T, wire []byte, from uint8) {
		// With a length and a checksum that fit, the damage reaches the records' own parser.
		sealed := slices.Clone(wire)
		if len(sealed) >= headerSize {
			binary.BigEndian.PutUint32(sealed[lengthEnd-4:], uint32(len(sealed)-lengthEnd))
			binary.BigEndian.PutUint32(sealed[checksumEnd-4:], crc32.Checksum(sealed[checksumEnd:], castagnoli))
		}
		for _, answer := range [][]byte{wire, sealed} {
			next, received := decode(source, int64(from), answer)
			require.GreaterOrEqual(t, next, int64(from))
			require.LessOrEqual(t, received.Distinct, int64(records), "it saw a record that was never sent")
		}
	})
}
