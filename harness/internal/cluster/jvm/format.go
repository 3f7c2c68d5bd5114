package jvm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/magiconair/properties"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/local"
)

// format gives every node its empty storage. Kafka's tool formats the last, which
// at boot is a controller, and the others get copies with their own identity: a
// JVM for each would add a third to the boot.
func (c *Cluster) format(ctx context.Context, release *Backend, nodes []*local.Node) error {
	last := len(nodes) - 1
	original := nodes[last]
	args := []string{"kafka.tools.StorageTool", "format", "--cluster-id", c.id, "--config", configFile}
	for name, level := range c.plan.features {
		args = append(args, "--feature", fmt.Sprintf("%s=%d", name, level))
	}
	if output, err := original.Run(ctx, release.command(original.Dir, cluster.JavaFlags, args...)); err != nil {
		if ctx.Err() != nil {
			return err
		}
		cause, _, _ := strings.Cut(strings.TrimSpace(output), "\n\tat ")
		return fmt.Errorf("could not format the cluster; if you passed --broker-set, check it. Kafka says: %.1000s", cmp.Or(cause, err.Error()))
	}
	for _, n := range nodes[:last] {
		if err := copyStorage(original, n); err != nil {
			return err
		}
	}
	return nil
}

func copyStorage(from, to *local.Node) error {
	data := filepath.Join(to.Dir, local.DataDir)
	if err := os.CopyFS(data, os.DirFS(filepath.Join(from.Dir, local.DataDir))); err != nil {
		return err
	}
	path := filepath.Join(data, "meta.properties")
	identity, err := properties.LoadFile(path, properties.ISO_8859_1)
	if err != nil {
		return err
	}
	identity.MustSet("node.id", fmt.Sprint(to.ID))
	identity.MustSet("directory.id", local.NewUUID())
	return os.WriteFile(path, []byte(identity.String()), 0o600)
}
