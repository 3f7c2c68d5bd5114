package env

import (
	"context"

	"kafkalab/harness/internal/kafka/driver"
)

type routeKey struct{}

// Through sends the clients that are made under a context by another way, such as a proxy.
func Through(ctx context.Context, connection driver.Connection) context.Context {
	return context.WithValue(ctx, routeKey{}, connection)
}

// Route is how the clients under test reach the cluster. The lab's own always go straight there.
func Route(ctx context.Context) driver.Connection {
	if connection, diverted := ctx.Value(routeKey{}).(driver.Connection); diverted {
		return connection
	}
	return Of(ctx).Cluster.Connection()
}
