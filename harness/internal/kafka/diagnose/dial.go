package diagnose

import (
	"context"
	"net"

	"kafkalab/harness/internal/kafka/driver"
)

// Dial gives a connection to one broker that is past TLS and the login, for requests that no client library would send as they are.
func Dial(ctx context.Context, connection driver.Connection, address string) (net.Conn, error) {
	c := &checker{connection: connection, patience: 4 * patience} // Nobody is waiting for a diagnosis, and the broker may be busy.
	if err := c.prepareLogin(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	l, failure := c.connect(ctx, address)
	if failure != nil {
		return nil, failure
	}
	return l.Conn, nil
}

// connect greets a broker, and logs in.
func (c *checker) connect(ctx context.Context, address string) (*link, *Failure) {
	l, failure := c.greet(ctx, address)
	if failure != nil {
		return nil, failure
	}
	if failure := c.logIn(ctx, l); failure != nil {
		_ = l.Close()
		return nil, failure
	}
	return l, nil
}
