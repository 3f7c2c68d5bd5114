// Package batch is the engine that measures the broker. It writes record batches
// into franz-go's send buffer and checks them where they arrive, with no object for a
// record. Connections, TLS, SASL, versions and throttling are franz-go's.
package batch

import (
	"context"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/kafka/driver"
)

// Name is the engine's name, as --client spells it.
const Name = "batch"

// Engine makes writers and readers.
type Engine struct{}

// dialing has a plaintext client wrap its connections. Under TLS the cipher's cost hides what that saves.
func dialing(connection driver.Connection, wrap func(net.Conn) net.Conn) []kgo.Opt {
	if connection.TLS != nil {
		return nil
	}
	return []kgo.Opt{kgo.Dialer(func(ctx context.Context, network, host string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, host)
		if err != nil {
			return nil, err
		}
		return wrap(conn), nil
	})}
}
