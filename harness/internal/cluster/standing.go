package cluster

import "context"

// Standing is a backend whose cluster is there before the run. Once prepared, it can list the nodes.
type Standing interface {
	Nodes(ctx context.Context) ([]Node, error)
}
