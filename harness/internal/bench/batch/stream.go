package batch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The versions of Fetch whose answers a fetchScanner can read. Any other reaches franz-go whole.
const oldestScanned, firstFetchWithTopicID, newestScanned = 12, 13, 18

// largestAnswer is franz-go's own limit.
const largestAnswer = 100 << 20

// streamingConn checks each fetched batch as it arrives, while it is in the processor's cache, and gives franz-go the
// answer without the batches. franz-go would allocate and clear megabytes for each answer, which doubles the cost of reading.
//
// It needs a Fetch to be the only request in flight on its connection, as a reader's is.
type streamingConn struct {
	net.Conn
	see checker
	// awaited is the version of the Fetch whose answer comes next, or zero.
	awaited atomic.Int32
	// rest is what franz-go has yet to read of that answer.
	rest bytes.Buffer
}

// Write gets one whole request.
func (c *streamingConn) Write(request []byte) (int, error) {
	if len(request) >= 8 && kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.Fetch {
		if version := binary.BigEndian.Uint16(request[6:]); oldestScanned <= version && version <= newestScanned {
			c.awaited.Store(int32(version))
		}
	}
	return c.Conn.Write(request)
}

func (c *streamingConn) Read(p []byte) (int, error) {
	if version := c.awaited.Swap(0); version != 0 {
		if err := scanFetch(c.Conn, int16(version), c.see, &c.rest); err != nil {
			return 0, err
		}
	}
	if c.rest.Len() > 0 {
		return c.rest.Read(p)
	}
	return c.Conn.Read(p)
}

// fetchScanner reads one answer. After an error, each step does nothing.
type fetchScanner struct {
	in *bufio.Reader
	// unread is what in has not taken from the connection.
	unread io.LimitedReader
	kept   []byte
	batch  []byte
	err    error
}

// scanners are shared, so that memory follows the answers that are being read, and not the connections.
var scanners = sync.Pool{New: func() any { return &fetchScanner{in: bufio.NewReaderSize(nil, 16<<10)} }}

// scanFetch reads an answer with its size, shows its batches, and writes the same answer without them.
func scanFetch(from io.Reader, version int16, see checker, to *bytes.Buffer) error {
	var size int32
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return err
	}
	if size < 0 || size > largestAnswer {
		return fmt.Errorf("the broker's answer to a Fetch has %d bytes", size)
	}
	s := scanners.Get().(*fetchScanner)
	defer scanners.Put(s)
	s.unread, s.kept, s.err = io.LimitedReader{R: from, N: int64(size)}, s.kept[:0], nil
	s.in.Reset(&s.unread)

	s.keep(4) // The correlation id.
	s.keepTags()
	s.keep(4 + 2 + 4) // The throttle, the error and the session.
	for topics := s.keepLength(); topics > 0 && s.err == nil; topics-- {
		var topic topicRef
		if version >= firstFetchWithTopicID {
			copy(topic.id[:], s.keep(len(topic.id)))
		} else {
			topic.name = string(s.keep(s.keepLength()))
		}
		for partitions := s.keepLength(); partitions > 0 && s.err == nil; partitions-- {
			s.scanPartition(topic, see)
		}
		s.keepTags()
	}
	if s.keep(s.left()); s.err == nil {
		to.Write(binary.BigEndian.AppendUint32(nil, uint32(len(s.kept))))
		to.Write(s.kept)
	}
	return s.err
}

func (s *fetchScanner) scanPartition(topic topicRef, see checker) {
	fixed := s.keep(4 + 2 + 3*8) // The partition, the error and three offsets.
	if s.err != nil {
		return
	}
	partition, failed := int32(binary.BigEndian.Uint32(fixed)), binary.BigEndian.Uint16(fixed[4:]) != 0
	for aborted := s.keepLength(); aborted > 0 && s.err == nil; aborted-- {
		s.keep(2 * 8)
		s.keepTags()
	}
	s.keep(4) // The preferred replica.
	size := max(s.number()-1, 0)
	s.kept = append(s.kept, 1) // No bytes.
	for !failed && size >= headerSize && s.err == nil {
		var start []byte
		if start, s.err = s.in.Peek(lengthEnd); s.err != nil {
			return
		}
		length := lengthEnd + int(binary.BigEndian.Uint32(start[lengthEnd-4:]))
		if length < headerSize || length > size {
			break // A broker may cut the last batch short.
		}
		if s.batch, size = s.read(s.batch[:0], length), size-length; s.err == nil {
			see(topic, partition, s.batch)
		}
	}
	if s.err == nil {
		_, s.err = s.in.Discard(size)
	}
	s.keepTags()
}

func (s *fetchScanner) left() int { return int(s.unread.N) + s.in.Buffered() }

// read appends so many bytes.
func (s *fetchScanner) read(to []byte, n int) []byte {
	if s.err == nil && n > s.left() {
		s.err = io.ErrUnexpectedEOF
	}
	if s.err != nil {
		return to
	}
	to = slices.Grow(to, n)[:len(to)+n]
	_, s.err = io.ReadFull(s.in, to[len(to)-n:])
	return to
}

// keep passes so many bytes on, and returns them.
func (s *fetchScanner) keep(n int) []byte {
	before := len(s.kept)
	s.kept = s.read(s.kept, n)
	return s.kept[before:]
}

// number reads an unsigned varint.
func (s *fetchScanner) number() int {
	var n uint64
	if s.err == nil {
		n, s.err = binary.ReadUvarint(s.in)
	}
	return int(min(n, largestAnswer))
}

func (s *fetchScanner) keepNumber() int {
	n := s.number()
	s.kept = binary.AppendUvarint(s.kept, uint64(n))
	return n
}

// keepLength takes a null array or string for an empty one.
func (s *fetchScanner) keepLength() int { return max(s.keepNumber()-1, 0) }

func (s *fetchScanner) keepTags() {
	for tags := s.keepNumber(); tags > 0 && s.err == nil; tags-- {
		s.keepNumber()
		s.keep(s.keepNumber())
	}
}
