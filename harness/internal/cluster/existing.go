package cluster

import (
	"context"
	"errors"
)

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
