package external

import (
	"context"
	"slices"

	"kafkalab/harness/internal/cluster"
)

// Nodes lists the brokers that Prepare found, and says which of them can be the controller.
func (b *Backend) Nodes(ctx context.Context) ([]cluster.Node, error) {
	nodes, voters := slices.Clone(b.brokers), listVoters(ctx, b.options.Connection)
	for i, n := range nodes {
		nodes[i].Controller = b.zooKeeper || slices.Contains(voters, n.ID)
	}
	return nodes, nil
}
