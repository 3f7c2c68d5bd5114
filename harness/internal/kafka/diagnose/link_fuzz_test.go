package diagnose

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// canned answers with fixed bytes, whatever it is asked.
type canned struct {
	net.Conn
	answers io.Reader
}

func (c canned) Read(p []byte) (int, error) { return c.answers.Read(p) }
func (canned) Write(p []byte) (int, error)  { return len(p), nil }
func (canned) SetDeadline(time.Time) error  { return nil }

// FuzzAListenersAnswers stands for a port on which anything may be listening.
func FuzzAListenersAnswers(f *testing.F) {
	framed := func(response kmsg.Response) []byte {
		body := response.AppendTo([]byte{0, 0, 0, 1})
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	}
	f.Add(append(
		framed(&kmsg.ApiVersionsResponse{ApiKeys: []kmsg.ApiVersionsResponseApiKey{{ApiKey: kmsg.Metadata.Int16(), MaxVersion: 8}}}),
		framed(&kmsg.MetadataResponse{Version: 8, Brokers: []kmsg.MetadataResponseBroker{{Host: "b", Port: 1}}})...))
	f.Add([]byte("HTTP/1.1 400 Bad Request\r\n\r\n"))
	f.Fuzz(func(t *testing.T, answers []byte) {
		l := &link{Conn: canned{answers: bytes.NewReader(answers)}}
		if l.hello(t.Context()) != nil {
			return
		}
		require.Equal(t, []byte{0, 0, 0, 1}, answers[4:8], "the answer to another request was taken")
		metadata, err := l.metadata(t.Context())
		require.NotEqual(t, metadata == nil, err == nil)
	})
}
