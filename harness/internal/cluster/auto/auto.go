// Package auto chooses between the backends that run Apache Kafka.
package auto

import (
	"context"
	"errors"
	"fmt"

	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/docker"
)

// Choice is a backend to choose from.
type Choice interface {
	cluster.Backend
	cluster.Previewer
}

// Backend is the jvm backend if this machine has its tools, and else the docker one.
type Backend struct {
	JVM, Docker Choice
	// Log is told why Docker was taken.
	Log func(string)

	chosen cluster.Backend
}

// Prepare makes the choice. It asks Docker nothing while Java will do.
func (b *Backend) Prepare(ctx context.Context) (cluster.Target, error) {
	return b.choose(ctx, Choice.Prepare)
}

// Preview makes it too, though Prepare may still find Maven missing.
func (b *Backend) Preview(ctx context.Context) (cluster.Target, error) {
	return b.choose(ctx, Choice.Preview)
}

func (b *Backend) choose(ctx context.Context, ask func(Choice, context.Context) (cluster.Target, error)) (cluster.Target, error) {
	b.chosen = b.JVM
	target, lack := ask(b.JVM, ctx)
	missing, lacksTool := errors.AsType[process.MissingTool](lack)
	if !lacksTool || ctx.Err() != nil {
		return target, lack
	}
	b.chosen = b.Docker
	target, err := ask(b.Docker, ctx)
	switch {
	case errors.Is(err, docker.ErrNoEngine):
		return target, fmt.Errorf("%w.\nDocker would do too, but %w", lack, err)
	case err != nil:
		return target, fmt.Errorf("%w.\nDocker would do too, but it failed: %w", lack, err)
	}
	b.Log("using Docker, because " + missing.Cause)
	return target, nil
}

// Open boots a cluster with the backend that Prepare chose.
func (b *Backend) Open(ctx context.Context, layout cluster.Layout) (cluster.Cluster, error) {
	return b.chosen.Open(ctx, layout)
}
