package proxy

import (
	"bytes"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAFalseSizeCostsLittle(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readFrame(bytes.NewReader([]byte("\x06\x40\x00\x00 is the largest size, and this is all there is")))
	runtime.ReadMemStats(&after)
	require.ErrorIs(t, err, io.EOF)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(largestFrame/10))
}

// FuzzFraming takes a request and a response through all that reads them, without a network.
func FuzzFraming(f *testing.F) {
	for _, c := range exchangesNaming("broker.invalid", 9092) {
		f.Add([]byte(c.request), []byte(c.response))
	}
	for _, c := range []call{
		produce(1), heartbeat("broker-2-fetcher-0", 1), newCall("", 1, produceRequest(2, 0, 1)), newCall("app", 1, produceRequest(7, 1, 0)),
		newCall("app", 1, &kmsg.ApiVersionsRequest{Version: 3}), newCall("99999999999", 1, &kmsg.EndTxnRequest{Version: 5}),
	} {
		f.Add([]byte(c.request), []byte(c.response))
		f.Add([]byte(c.request[:len(c.request)/2]), []byte("\xff\xff\xff\xff"))
	}
	f.Fuzz(func(t *testing.T, sent, answered []byte) {
		request, err := readFrame(bytes.NewReader(sent))
		if err != nil {
			return
		}
		require.True(t, bytes.HasPrefix(sent, request))
		h, err := parseRequest(request)
		if err != nil {
			return
		}
		require.NotContains(t, []End{Clients, AnyNode}, h.sender(Route{ForPeers: true}))
		if h.api == kmsg.Produce {
			if whole := (&kmsg.ProduceRequest{Version: h.version}); whole.ReadFrom(bodyOf(whole, request)) == nil {
				require.Equal(t, whole.Acks == 0, h.unanswered)
			}
		}
		if refusal, err := h.refusal(request, 19); err == nil {
			require.True(t, h.isAnsweredBy(refusal))
		}

		response, err := readFrame(bytes.NewReader(answered))
		if err != nil || !h.isAnsweredBy(response) {
			return
		}
		decoded, err := h.decodeResponse(response)
		if err != nil {
			return
		}
		reframed, err := readFrame(bytes.NewReader(h.encodeResponse(decoded)))
		require.NoError(t, err)
		again, err := h.decodeResponse(reframed)
		require.NoError(t, err)
		require.Equal(t, errorCode(decoded), errorCode(again))
		require.Equal(t, addressesIn(decoded), addressesIn(again))
	})
}
