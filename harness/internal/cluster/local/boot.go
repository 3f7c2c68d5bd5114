package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"syscall"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/proxy"
)

const (
	mostBoots = 3
	// Under leastRoom, brokers are about to fail in ways that a verdict would blame on them.
	leastRoom, roomToBoot = 16 << 20, 64 << 20
)

// Boot starts over on other ports if one is taken. A node is not handed its
// sockets, so any program may take a port in the seconds before the node binds it.
func Boot(ctx context.Context, plan Plan) (*Cluster, error) {
	for boots := 1; ; boots++ {
		c, err := bootOnce(ctx, plan)
		switch {
		case !errors.Is(err, syscall.EADDRINUSE):
			return c, err
		case boots == mostBoots:
			return nil, fmt.Errorf("%w, in each of %d boots; stop whatever takes ports from 20000 to 29999 or, if a cluster file gives one {port} to two listeners, name another under ports", err, boots)
		}
		plan.Log(fmt.Sprintf("%v; booting again on other ports", err))
	}
}

func bootOnce(ctx context.Context, plan Plan) (*Cluster, error) {
	parent, err := home.Dir("clusters")
	if err != nil {
		return nil, err
	}
	if err := requireRoom(parent, roomToBoot); err != nil {
		return nil, err
	}
	c := &Cluster{plan: plan}
	if c.dir, err = os.MkdirTemp(parent, ""); err != nil {
		return nil, err
	}
	if c.remover, err = process.NewFamily(c.dir); err != nil {
		return nil, errors.Join(err, os.Remove(c.dir))
	}
	if plan.Proxied {
		c.proxy = proxy.New(func(err error) { c.proxyBroke.CompareAndSwap(nil, &err) })
	}
	if err = c.Add(ctx, plan.Nodes...); err == nil {
		err = c.awaitReady(ctx)
	}
	if err != nil {
		return nil, errors.Join(cmp.Or(requireRoom(parent, leastRoom), err), c.Close())
	}
	return c, nil
}

func (c *Cluster) awaitReady(ctx context.Context) error {
	err := c.plan.Ready(ctx, c.Connection(), c.Check)
	// A node that died has shown its own log.
	if err != nil && ctx.Err() == nil && c.Check(ctx) == nil {
		log, _ := c.nodes[0].readLog(0)
		err = fmt.Errorf("%w.\nThe end of node %d's log:%s", err, c.nodes[0].ID, cluster.EndOfLog(log))
	}
	return err
}

// NewUUID is a random id in Kafka's form: 128 bits as 22 characters of base64.
func NewUUID() string { return rand.Text()[:21] + "A" }

func requireRoom(dir string, need uint64) error { return home.RequireRoom(dir, need, "KAFKALAB_HOME") }
