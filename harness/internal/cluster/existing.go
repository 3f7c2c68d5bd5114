package cluster

import (
	"context"
	"errors"
)

// ErrGone is Check's answer for a cluster that was up, and has ended with all its data.
var ErrGone = errors.New("the cluster that was up has gone down")

// Existing is a backend whose cluster is there before the run. Once prepared, it can list the nodes.
type Existing interface {
	Nodes(ctx context.Context) ([]Node, error)
}
