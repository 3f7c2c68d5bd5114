package kfake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
)

const brokers = 3

// Cluster is three kfake brokers on loopback. Their records live in memory.
type Cluster struct {
	kfake *kfake.Cluster
	nodes []cluster.Node
	log   log
}

// Open starts a cluster. kfake has no controllers, and so no topology.
func (b *Backend) Open(context.Context, cluster.Layout) (_ cluster.Cluster, err error) {
	c := &Cluster{}
	c.kfake, err = kfake.NewCluster(kfake.NumBrokers(brokers), kfake.BrokerConfigs(b.settings), kfake.WithLogger(&c.log))
	if err != nil {
		return nil, fmt.Errorf("starting kfake: %w", err)
	}
	for id, address := range c.kfake.ListenAddrs() {
		c.nodes = append(c.nodes, cluster.Node{ID: int32(id), Broker: true, Address: address, State: cluster.Running})
	}
	c.log.add("kfake %s, which is not Apache Kafka, listens on %v", version(), c.Connection().Bootstrap)
	return c, nil
}

// Connection names every broker.
func (c *Cluster) Connection() driver.Connection {
	return driver.Connection{Bootstrap: c.kfake.ListenAddrs()}
}

// Nodes lists the brokers, whose ids start at 0.
func (c *Cluster) Nodes(context.Context) ([]cluster.Node, error) {
	return slices.Clone(c.nodes), nil
}

// Do always fails.
func (c *Cluster) Do(context.Context, cluster.Action, int32) error { return errors.New(noFaults) }

// Check has nothing to find: the brokers cannot die without this process.
func (c *Cluster) Check(context.Context) error { return nil }

// SaveLogs writes the one log that the brokers share.
func (c *Cluster) SaveLogs(_ context.Context, dir string) error {
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	return os.WriteFile(filepath.Join(dir, "kfake.log"), c.log.text, 0o666)
}

// Close ends the brokers.
func (c *Cluster) Close() error {
	c.kfake.Close()
	return nil
}

// log keeps kfake's warnings and errors, up to a size that a cluster left up for days can afford.
type log struct {
	mu   sync.Mutex
	text []byte
}

const longestLog = 4 << 20

func (l *log) Logf(level kfake.LogLevel, format string, args ...any) {
	if level <= kfake.LogLevelWarn {
		l.add(level.String()+" "+format, args...)
	}
}

func (l *log) add(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.text) < longestLog {
		l.text = fmt.Appendf(l.text, "[%s] %s\n", time.Now().Format(time.StampMilli), fmt.Sprintf(format, args...))
	}
}
