package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/kafka/driver"
)

// classicGroupAPIs are those that the lab's consumers need.
var classicGroupAPIs = []kmsg.Key{
	kmsg.FindCoordinator, kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup,
	kmsg.OffsetCommit, kmsg.OffsetFetch,
}

// LacksProtocol is empty if the cluster and the library have the group protocol that a consumer asks for.
func (e *Env) LacksProtocol(consumer client.Consumer) Lack {
	switch consumer.Assignor {
	case client.Uniform:
		return e.LacksAPIs(kmsg.ConsumerGroupHeartbeat, kmsg.ConsumerGroupDescribe)
	case client.Share:
		return cmp.Or(e.LacksTrait(client.ShareGroups, "share groups"), e.LacksAPIs(kmsg.ShareGroupHeartbeat, kmsg.ShareGroupDescribe, kmsg.ShareFetch))
	default:
		return ""
	}
}

// Decided is a consumer's settings, with its assignor and every timer as they are with this library on this cluster.
func (e *Env) Decided(consumer client.Consumer) client.Consumer {
	if e.LacksTrait(client.RangeAssignor, "range assignor") != "" {
		consumer.Assignor = cmp.Or(consumer.Assignor, client.RoundRobin)
	}
	consumer.Assignor = cmp.Or(consumer.Assignor, client.Range)
	consumer.SessionTimeout, consumer.Heartbeat = e.groupTimers(consumer)
	consumer.MaxPollInterval = max(cmp.Or(consumer.MaxPollInterval, driver.RebalanceTimeout), consumer.SessionTimeout)
	return consumer
}

// inspectGroups finds out whether the run may use groups. Asking also warms the
// coordinator, which on a new cluster must first make its own topic.
func (c *OpenCluster) inspectGroups(ctx context.Context) error {
	if c.NoGroups = c.LacksAPIs(classicGroupAPIs...); c.NoGroups != "" {
		return nil
	}
	group, err := c.Claim(cleanup.Group, "inspection")
	if err != nil {
		return err
	}
	err = await.Until(ctx, c.Patience(), func(ctx context.Context) error {
		err := c.Admin.CoordinatorReady(ctx, group)
		if _, told := c.Timers[minSession]; err == nil && !told {
			err = c.findShortestSession(ctx, group)
		}
		if driver.IsRefusal(err) {
			c.NoGroups = Lack(fmt.Sprintf("the target refuses a consumer group named %s: %v", group, err))
			return nil
		}
		return err
	})
	// A defect is for the experiments that meet it to report.
	if err != nil && !await.IsFinal(err) {
		return fmt.Errorf("the group coordinator did not become ready: %w", err)
	}
	return nil
}

// findShortestSession is for a target that does not tell its minimum.
func (c *OpenCluster) findShortestSession(ctx context.Context, group string) (err error) {
	for _, session := range []time.Duration{6 * time.Second, 10 * time.Second, 30 * time.Second, 45 * time.Second, time.Minute} {
		if err = c.Admin.TrySession(ctx, group, session); err == nil {
			c.Timers[minSession] = session
		}
		if !errors.Is(err, kerr.InvalidSessionTimeout) {
			break
		}
	}
	return err
}
