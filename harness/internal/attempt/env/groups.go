package env

import (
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

// classicGroupAPIs are those that the lab's consumers, and its watch on them, need.
var classicGroupAPIs = []kmsg.Key{
	kmsg.FindCoordinator, kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup,
	kmsg.OffsetCommit, kmsg.OffsetFetch, kmsg.DescribeGroups,
}

// LacksProtocol is empty if the site and the library have the group protocol that a consumer asks for.
func (r *Rig) LacksProtocol(consumer client.Consumer) Lack {
	switch consumer.Assignor {
	case client.Uniform:
		return r.LacksAPIs(kmsg.ConsumerGroupHeartbeat, kmsg.ConsumerGroupDescribe)
	case client.Share:
		if r.Library != nil && r.Library.Name() == driver.Librdkafka {
			return "librdkafka has no share groups"
		}
		return r.LacksAPIs(kmsg.ShareGroupHeartbeat, kmsg.ShareGroupDescribe, kmsg.ShareFetch)
	default:
		return ""
	}
}

// surveyGroups finds out whether the run may use groups. Asking also warms the
// coordinator, which on a new cluster must first make its own topic.
func (s *Site) surveyGroups(ctx context.Context) error {
	if s.NoGroups = s.LacksAPIs(classicGroupAPIs...); s.NoGroups != "" {
		return nil
	}
	group, err := s.Claim(cleanup.Group, "survey")
	if err != nil {
		return err
	}
	err = await.Until(ctx, s.Patience(), func(ctx context.Context) error {
		_, err := s.Admin.Committed(ctx, group, "")
		if _, told := s.Timers[minSession]; err == nil && !told {
			err = s.findShortestSession(ctx, group)
		}
		if driver.IsRefusal(err) {
			s.NoGroups = Lack(fmt.Sprintf("the target refuses a consumer group named %s: %v", group, err))
			return nil
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the group coordinator did not become ready: %w", err)
	}
	return nil
}

// findShortestSession is for a target that does not tell its minimum.
func (s *Site) findShortestSession(ctx context.Context, group string) (err error) {
	for _, session := range []time.Duration{6 * time.Second, 10 * time.Second, 30 * time.Second, 45 * time.Second, time.Minute} {
		if err = s.Admin.TrySession(ctx, group, session); err == nil {
			s.Timers[minSession] = session
		}
		if !errors.Is(err, kerr.InvalidSessionTimeout) {
			break
		}
	}
	return err
}
