package local

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
)

func (n *Node) clockPath() string { return n.Dir + ".clock" }

func (n *Node) setClock(ahead time.Duration) error {
	return renameio.WriteFile(n.clockPath(), fmt.Appendf(nil, "%+f\n", ahead.Seconds()), 0o600)
}

// withClock has the command take its wall clock from clockPath, which libfaketime reads again in each new second.
func (n *Node) withClock(command Command) (Command, error) {
	if !n.fakeClock {
		return command, nil
	}
	library, err := cluster.Faketime()
	command.Env = slices.Concat(command.Env, []string{
		"LD_PRELOAD=" + library, "FAKETIME_TIMESTAMP_FILE=" + n.clockPath(), "FAKETIME_CACHE_DURATION=0",
		// Without these, Java's timed waits end at once.
		"FAKETIME_DONT_FAKE_MONOTONIC=1", "FAKETIME_FORCE_MONOTONIC_FIX=0",
	})
	return command, err
}

func (c *Cluster) skewClock(ctx context.Context, order cluster.Order) (text string, _ error) {
	n, err := c.node(order.Node)
	if err == nil && !n.fakeClock {
		text, err = "was restarted with libfaketime", c.Replace(ctx, n.ID, func(n *Node) { n.fakeClock = true })
	}
	if err == nil {
		n, err = c.begin(order)
	}
	if err == nil {
		err = n.setClock(order.By)
	}
	if err != nil {
		return "", err
	}
	await.Sleep(ctx, time.Second) // Until the broker has read the file again.
	return text, context.Cause(ctx)
}
