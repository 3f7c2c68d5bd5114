package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/testcontainers/testcontainers-go"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
)

// Cluster is a set of containers.
type Cluster struct {
	engine         *client.Client
	name           string
	clients, peers *testcontainers.DockerNetwork
	subnet         netip.Prefix
	ports          cluster.Ports
	nodes          []*node
}

type node struct {
	container *testcontainers.DockerContainer
	// acting is held for the whole of an action.
	acting sync.Mutex
	// cutOff outlasts a kill or a crash, and so cannot be told from State. acting guards it.
	cutOff bool

	// mu guards State and changes. It is never held while waiting.
	mu sync.Mutex
	// State is what the lab asked for; observe adds what really happened.
	cluster.Node
	changes int
}

func (n *node) asked() (cluster.Node, int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.Node, n.changes
}

func (n *node) ask(state cluster.State) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.State = state
	n.changes++
}

// observe returns a node as it is now and, if it has crashed, how.
func (c *Cluster) observe(ctx context.Context, n *node) (now cluster.Node, status string, err error) {
	_, before := n.asked()
	found, err := c.engine.ContainerInspect(ctx, n.container.ID)
	now, after := n.asked()
	switch {
	case now.State == cluster.Stopped, before != after: // The answer may be older than the change.
		return now, "", nil
	case errdefs.IsNotFound(err):
		status = "its container was removed"
	case err != nil:
		return now, "", fmt.Errorf("asking Docker about node %d: %w", now.ID, err)
	case found.State.Running:
		return now, "", nil
	case found.State.OOMKilled:
		status = "out of memory; give Docker more"
	default:
		status = fmt.Sprint("exit status ", found.State.ExitCode)
	}
	now.State = cluster.Crashed
	return now, status, nil
}

// Connection names every broker.
func (c *Cluster) Connection() driver.Connection {
	var connection driver.Connection
	for _, n := range c.nodes {
		if n.Broker {
			connection.Bootstrap = append(connection.Bootstrap, n.Address)
		}
	}
	return connection
}

// Nodes lists the nodes. They have no PID, because the engine's may not be this machine's.
func (c *Cluster) Nodes(ctx context.Context) ([]cluster.Node, error) {
	var nodes []cluster.Node
	for _, n := range c.nodes {
		now, _, err := c.observe(ctx, n)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, now)
	}
	return nodes, nil
}

// Check reports a container that exited though nobody asked it to.
func (c *Cluster) Check(ctx context.Context) error {
	for _, n := range c.nodes {
		now, status, err := c.observe(ctx, n)
		if err != nil {
			return err
		}
		if now.State == cluster.Crashed {
			log, err := readLog(ctx, c.engine, n.container.ID, "2000")
			return errors.Join(cluster.CrashError(now.ID, status, log), err)
		}
	}
	return nil
}

// SaveLogs copies each node's log, which spans its restarts.
func (c *Cluster) SaveLogs(ctx context.Context, dir string) error {
	return c.eachNode(func(n *node) error {
		log, err := readLog(ctx, c.engine, n.container.ID, "all")
		if errdefs.IsNotFound(err) {
			return nil // Check has said so.
		}
		if err != nil {
			return err
		}
		err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("node-%d.log", n.ID)), log, 0o666)
		for _, name := range fileOnlyLogs {
			// Another image may not have it, and a broker that is no controller does not.
			if file, absent := n.container.CopyFileFromContainer(ctx, "/opt/kafka/logs/"+name); absent == nil {
				log, unread := io.ReadAll(file)
				err = errors.Join(err, unread, file.Close(), os.WriteFile(filepath.Join(dir, fmt.Sprintf("node-%d-%s", n.ID, name)), log, 0o666))
			}
		}
		return err
	})
}

// fileOnlyLogs are those that Kafka's stock logging keeps out of its standard output.
var fileOnlyLogs = []string{"controller.log", "state-change.log", "log-cleaner.log"}

func readLog(ctx context.Context, engine *client.Client, id, lines string) ([]byte, error) {
	stream, err := engine.ContainerLogs(ctx, id, container.LogsOptions{ShowStdout: true, ShowStderr: true, Tail: lines})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	var log bytes.Buffer
	_, err = stdcopy.StdCopy(&log, &log, stream)
	return log.Bytes(), err
}

// Close removes the containers, their volumes and their networks.
func (c *Cluster) Close() error {
	ctx, cancel := uninterruptible(context.Background())
	defer cancel()
	defer c.ports.Release()
	err := c.eachNode(func(n *node) error {
		n.ask(cluster.Stopped)
		return testcontainers.TerminateContainer(n.container, testcontainers.StopContext(ctx), testcontainers.StopTimeout(0))
	})
	for _, network := range []*testcontainers.DockerNetwork{c.peers, c.clients} {
		if network != nil {
			err = errors.Join(err, network.Remove(ctx))
		}
	}
	return err
}
