// Package cluster is what the lab needs from a target. The backends, in the
// folders below, provide it.
package cluster

import (
	"context"
	"errors"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
)

// Backend opens clusters of one kind.
type Backend interface {
	// Prepare does the one-off work, such as fetching jars, and says what Open will give.
	Prepare(ctx context.Context) (Target, error)
	// Open returns a cluster whose brokers all answer, in one of the target's
	// topologies. The rest of the layout takes CustomSettings or PeerProxy.
	Open(ctx context.Context, layout Layout) (Cluster, error)
}

// Cluster is a set of running nodes. It is safe for concurrent use.
type Cluster interface {
	Connection() driver.Connection
	Nodes(ctx context.Context) ([]Node, error)
	// Do returns once the action has taken effect on the node's process. A node
	// that was started may not have rejoined yet.
	Do(ctx context.Context, action Action, node int32) error
	// Check fails if a node has died unplanned, and shows the end of its log.
	Check(ctx context.Context) error
	// SaveLogs copies the nodes' logs into an existing folder.
	SaveLogs(ctx context.Context, dir string) error
	// Close ends a disposable cluster, and lets go of any other.
	Close() error
}

// ErrGone is Check's answer for a cluster that was up, and has ended with all its data.
var ErrGone = errors.New("the cluster that was up has gone down")

// Previewer is a backend whose Prepare fetches or starts something. Preview refuses what Prepare would, as far as
// that can be known without, and describes the target in part.
type Previewer interface {
	Preview(ctx context.Context) (Target, error)
}

// Existing is a backend whose cluster is there before the run. Once prepared, it can list the nodes.
type Existing interface {
	Nodes(ctx context.Context) ([]Node, error)
}

// Alterable is a cluster of a target that has some of Alterations. Alter returns once the order has taken effect.
type Alterable interface {
	Alter(ctx context.Context, order Order) (Outcome, error)
}

// BehindProxy is a cluster of a target with PeerProxy.
type BehindProxy interface {
	// Proxy is nil unless the layout is Proxied.
	Proxy() *proxy.Proxy
}

// WithTLS is a cluster of a target with CustomSettings.
type WithTLS interface {
	// Encrypted is the way in through TLS, if the layout has one.
	Encrypted() driver.Connection
}
