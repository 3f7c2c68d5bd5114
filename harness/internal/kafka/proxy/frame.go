package proxy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	sizeLength = 4
	// largestFrame is a broker's own default limit, socket.request.max.bytes.
	largestFrame = 100 << 20
)

var (
	errMalformed = errors.New("the frame is not Kafka's protocol")
	errStray     = errors.New("it has the correlation id of another request")
)

// frame is one request or response, with its size in front.
type frame []byte

// readFrame allocates as bytes arrive, so that a false size costs little.
func readFrame(r io.Reader) (frame, error) {
	var size [sizeLength]byte
	if _, err := io.ReadFull(r, size[:]); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(size[:]))
	if length > largestFrame {
		return nil, fmt.Errorf("%w: it claims %d bytes, and the limit is %d", errMalformed, length, largestFrame)
	}
	var whole bytes.Buffer
	whole.Write(size[:])
	if _, err := io.CopyN(&whole, r, length); err != nil {
		return nil, err
	}
	return whole.Bytes(), nil
}

// header is what the proxy knows of a request.
type header struct {
	api         kmsg.Key
	version     int16
	correlation int32
	clientID    string
	// unanswered is true of a Produce with acks=0.
	unanswered bool
}

func parseRequest(f frame) (header, error) {
	b := kbin.Reader{Src: f[sizeLength:]}
	h := header{api: kmsg.Key(b.Int16()), version: b.Int16(), correlation: b.Int32()}
	if id := b.NullableString(); id != nil {
		h.clientID = *id
	}
	if h.api == kmsg.Produce {
		// Only the start is read: decoding every batch's place would slow all traffic.
		produce := kmsg.ProduceRequest{Version: h.version}
		switch {
		case produce.IsFlexible():
			skipTags(&b)
			b.CompactNullableString()
		case h.version >= 3:
			b.NullableString()
		}
		h.unanswered = b.Int16() == 0
	}
	if !b.Ok() {
		return header{}, errMalformed
	}
	return h, nil
}

func skipTags(b *kbin.Reader) {
	for n := b.Uvarint(); n > 0 && b.Ok(); n-- {
		b.Uvarint()
		b.Span(int(b.Uvarint()))
	}
}

// A node's own clients are called N, raft-client-N, broker-N-fetcher-0,
// broker-N-txn-marker-sender and AddPartitionsManager-client-N.
var nodeInClientID = regexp.MustCompile(`\d+`)

// sender is who made a request on a route.
func (h header) sender(route Route) End {
	if !route.ForPeers {
		return Clients
	}
	id, err := strconv.ParseInt(nodeInClientID.FindString(h.clientID), 10, 32)
	if err != nil {
		return someNode
	}
	return End(id)
}

func (h header) isAnsweredBy(f frame) bool {
	b := kbin.Reader{Src: f[sizeLength:]}
	return b.Int32() == h.correlation && b.Ok()
}

// emptyResponse is the kind of response that answers the request.
func (h header) emptyResponse() (kmsg.Response, error) {
	response := h.api.Response()
	if response == nil || h.version < 0 || h.version > response.MaxVersion() {
		return nil, fmt.Errorf("the proxy does not know version %d of API %d", h.version, h.api)
	}
	response.SetVersion(h.version)
	return response, nil
}

// hasTaggedHeader is false for ApiVersions, which a client must read before it knows the versions.
func hasTaggedHeader(response kmsg.Response) bool {
	return response.IsFlexible() && response.Key() != kmsg.ApiVersions.Int16()
}

func (h header) decodeResponse(f frame) (kmsg.Response, error) {
	response, err := h.emptyResponse()
	if err != nil {
		return nil, err
	}
	b := kbin.Reader{Src: f[sizeLength:]}
	b.Int32() // The correlation id.
	if hasTaggedHeader(response) {
		skipTags(&b)
	}
	if !b.Ok() {
		return nil, errMalformed
	}
	return response, response.ReadFrom(b.Src)
}

func (h header) encodeResponse(response kmsg.Response) frame {
	f := kbin.AppendInt32(make([]byte, sizeLength), h.correlation)
	if hasTaggedHeader(response) {
		f = append(f, 0)
	}
	return sized(response.AppendTo(f))
}

// sized fills in the size at the front of a frame.
func sized(f frame) frame {
	binary.BigEndian.PutUint32(f, uint32(len(f)-sizeLength))
	return f
}

// bodyOf is what follows the header in a request's frame.
func bodyOf(request kmsg.Request, f frame) []byte {
	b := kbin.Reader{Src: f[sizeLength:]}
	b.Span(2 + 2 + 4) // The API, its version and the correlation id.
	b.NullableString()
	if request.IsFlexible() {
		skipTags(&b)
	}
	return b.Src
}
