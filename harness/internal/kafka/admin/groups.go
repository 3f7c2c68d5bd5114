package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
)

// Committed is a group's offsets on one topic. A partition with none is left out.
func (c *Client) Committed(ctx context.Context, group, topic string) (map[int32]int64, error) {
	responses, err := c.kadm.FetchOffsets(ctx, group)
	c.forgetDeadCoordinator(ctx, group, err)
	if err == nil {
		err = responses.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, err
	}
	offsets := map[int32]int64{}
	for partition, response := range responses[topic] {
		if response.At >= 0 {
			offsets[partition] = response.At
		}
	}
	return offsets, nil
}

// Settled is Committed as a consumer asks for it, which waits for writes under way. Without
// that, a new coordinator answers as of its own high watermark, which may be some commits behind.
func (c *Client) Settled(ctx context.Context, group, topic string) (map[int32]int64, error) {
	return c.Committed(kadm.RequireStable(ctx), group, topic)
}

// SetCommitted moves the offsets of a group that has no members.
func (c *Client) SetCommitted(ctx context.Context, group, topic string, offsets map[int32]int64) error {
	var wanted kadm.Offsets
	for partition, offset := range offsets {
		wanted.AddOffset(topic, partition, offset, -1)
	}
	return c.kadm.CommitAllOffsets(ctx, group, wanted)
}

// SetGroupSetting changes one setting of a group, which need not exist yet.
func (c *Client) SetGroupSetting(ctx context.Context, group, key, value string) error {
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: &value}},
	}}
	response, err := request.RequestWith(ctx, c.kafka)
	if err != nil {
		return err
	}
	for _, resource := range response.Resources {
		err = errors.Join(err, quote(kerr.ErrorForCode(resource.ErrorCode), orEmpty(resource.ErrorMessage)))
	}
	return err
}

// GroupExists fails for a group that this login may not see.
func (c *Client) GroupExists(ctx context.Context, name string) (bool, error) {
	group, err := c.Group(ctx, name)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return false, nil
	}
	return err == nil && group.State != "Dead", err
}

// DeleteGroup removes a group, if it exists. It first throws out the members:
// one that was killed would otherwise keep the group until its session expired.
func (c *Client) DeleteGroup(ctx context.Context, name string) error {
	var refusal error
	err := await.Until(ctx, time.Minute, func(ctx context.Context) error {
		responses, err := c.kadm.DeleteGroups(ctx, name)
		c.forgetDeadCoordinator(ctx, name, err)
		switch answer := responses[name].Err; {
		case err != nil:
			return err
		case errors.Is(answer, kerr.NonEmptyGroup):
			return errors.Join(answer, c.evictMembers(ctx, name))
		case !errors.Is(answer, kerr.GroupIDNotFound):
			refusal = answer
		}
		return nil
	})
	if err = cmp.Or(err, refusal); err != nil {
		return fmt.Errorf("deleting group %s: %w", name, err)
	}
	return nil
}

func (c *Client) evictMembers(ctx context.Context, name string) error {
	group, err := c.Group(ctx, name)
	for _, member := range group.Members {
		err = errors.Join(err, c.leave(ctx, name, member.ID))
	}
	return err
}

func (c *Client) leave(ctx context.Context, group, member string) error {
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group, request.MemberID, request.Members = group, member, []kmsg.LeaveGroupRequestMember{{MemberID: member}}
	_, err := request.RequestWith(ctx, c.kafka)
	return err
}

// TrySession asks to join a group with a session timeout, and leaves again. It
// returns kerr.InvalidSessionTimeout if the coordinator does not allow that one.
func (c *Client) TrySession(ctx context.Context, group string, session time.Duration) error {
	subscription := kmsg.NewConsumerMemberMetadata()
	request := kmsg.NewPtrJoinGroupRequest()
	request.Group, request.ProtocolType = group, "consumer"
	request.SessionTimeoutMillis, request.RebalanceTimeoutMillis = int32(session.Milliseconds()), int32(session.Milliseconds())
	request.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}}
	response, err := request.RequestWith(ctx, c.kafka)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil && !errors.Is(err, kerr.MemberIDRequired) {
		return err
	}
	return c.leave(ctx, group, response.MemberID)
}
