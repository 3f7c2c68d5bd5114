package wire

import (
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/history"
)

// Decode reads a recorded answer. It is pure, so a judge may use it.
func Decode(exchange history.Exchange) (kmsg.Response, error) {
	response, body := kmsg.ResponseForKey(exchange.Key), kbin.Reader{Src: exchange.Body}
	if response == nil {
		return nil, fmt.Errorf("there is no request with the key %d", exchange.Key)
	}
	response.SetVersion(exchange.Version)
	if exchange.Key != kmsg.ApiVersions.Int16() {
		if response.IsFlexible() {
			kmsg.SkipTags(&body)
		}
	} else if len(body.Src) >= 2 && int16(binary.BigEndian.Uint16(body.Src)) == kerr.UnsupportedVersion.Code {
		response.SetVersion(0) // The one version that a broker and a newer client are sure to share.
	}
	if !body.Ok() || response.ReadFrom(body.Src) != nil {
		return nil, malformed(fmt.Sprintf("an answer that cannot be read as version %d", response.GetVersion()))
	}
	return response, nil
}
