package admin

import (
	"context"
	"errors"
	"net"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
)

// The group protocols, as Kafka names them.
const (
	Classic  = "classic"
	Consumer = "consumer"
	Share    = "share"
)

// ProtocolOf is the protocol that an assignor belongs to.
func ProtocolOf(assignor client.Assignor) string {
	switch assignor {
	case client.Uniform:
		return Consumer
	case client.Share:
		return Share
	default:
		return Classic
	}
}

// Group is a group as its coordinator describes it.
type Group struct {
	Protocol, State, Assignor string
	Members                   []Member
}

// Member is a member of a group.
type Member struct {
	ID string
	// Partitions is how many it is assigned. It is known only in a share group.
	Partitions int
}

// Group describes a group of any protocol. Each has a request of its own, which
// does not find the groups of the others.
func (c *Client) Group(ctx context.Context, name string) (Group, error) {
	classic, err := c.classicGroup(ctx, name)
	// kfake describes a group of another protocol too, as stable and without members.
	elsewhere := errors.Is(err, kerr.GroupIDNotFound) || classic.State == "Dead" || classic.State == "Stable" && len(classic.Members) == 0
	if !elsewhere {
		return classic, err
	}
	for _, describe := range []func(context.Context, string) (Group, error){c.consumerGroup, c.shareGroup} {
		// An error here also means that the target lacks the protocol.
		if group, err := describe(ctx, name); err == nil && group.State != "" {
			return group, nil
		}
	}
	return classic, err
}

func (c *Client) classicGroup(ctx context.Context, name string) (Group, error) {
	groups, err := ask(c, kmsg.DescribeGroups, func() (kadm.DescribedGroups, error) {
		return c.kadm.DescribeGroups(ctx, name)
	})
	c.forgetDeadCoordinator(ctx, name, err)
	described := groups[name]
	group := Group{Protocol: Classic, State: described.State, Assignor: described.Protocol}
	for _, member := range described.Members {
		group.Members = append(group.Members, Member{ID: member.MemberID})
	}
	return group, errors.Join(err, described.Err)
}

func (c *Client) consumerGroup(ctx context.Context, name string) (Group, error) {
	groups, err := ask(c, kmsg.ConsumerGroupDescribe, func() (kadm.DescribedConsumerGroups, error) {
		return c.kadm.DescribeConsumerGroups(ctx, name)
	})
	described := groups[name]
	group := Group{Protocol: Consumer, State: described.State, Assignor: described.AssignorName}
	for _, member := range described.Members {
		group.Members = append(group.Members, Member{ID: member.MemberID})
	}
	return group, errors.Join(err, described.Err)
}

func (c *Client) shareGroup(ctx context.Context, name string) (Group, error) {
	groups, err := ask(c, kmsg.ShareGroupDescribe, func() (kadm.DescribedShareGroups, error) {
		return c.kadm.DescribeShareGroups(ctx, name)
	})
	described := groups[name]
	group := Group{Protocol: Share, State: described.GroupState, Assignor: described.Assignor}
	for _, member := range described.Members {
		partitions := 0
		member.Assignment.Each(func(string, int32) { partitions++ })
		group.Members = append(group.Members, Member{ID: member.MemberID, Partitions: partitions})
	}
	return group, errors.Join(err, described.Err)
}

// Coordinator is the broker that coordinates a group.
func (c *Client) Coordinator(ctx context.Context, group string) (int32, error) {
	found := c.kadm.FindGroupCoordinators(ctx, group)[group]
	return found.NodeID, found.Err
}

// forgetDeadCoordinator lets the next request find a group's new coordinator. franz-go keeps
// one that it cannot dial for ever, unless the request is of a kind that names a single group.
func (c *Client) forgetDeadCoordinator(ctx context.Context, group string, err error) {
	if _, unreachable := errors.AsType[*net.OpError](err); unreachable {
		nobody := kmsg.NewPtrHeartbeatRequest()
		nobody.Group = group
		_, _ = nobody.RequestWith(ctx, c.cluster()) // It has no member id, so it is always refused.
	}
}
