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
	"kafkalab/harness/internal/kafka/driver"
)

// CoordinatorReady holds when a group, which need not exist, has a coordinator that has loaded its groups.
func (c *Client) CoordinatorReady(ctx context.Context, group string) error {
	_, err := c.classicGroup(ctx, group)
	if await.IsFinal(err) {
		_, err = c.Coordinator(ctx, group)
	}
	if errors.Is(err, kerr.GroupIDNotFound) {
		return nil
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
		responses, err := ask(c, kmsg.DeleteGroups, func() (kadm.DeleteGroupResponses, error) {
			return c.kadm.DeleteGroups(ctx, name)
		})
		c.forgetDeadCoordinator(ctx, name, err)
		switch answer := responses[name].Err; {
		case err != nil:
			return err
		case errors.Is(answer, kerr.NonEmptyGroup):
			return errors.Join(answer, c.EvictMembers(ctx, name))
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

// EvictMembers leaves a group in the name of each of its members.
func (c *Client) EvictMembers(ctx context.Context, name string) error {
	group, err := c.Group(ctx, name)
	for _, member := range group.Members {
		err = errors.Join(err, c.leave(ctx, name, member.ID))
	}
	return err
}

func (c *Client) leave(ctx context.Context, group, member string) error {
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group, request.MemberID, request.Members = group, member, []kmsg.LeaveGroupRequestMember{{MemberID: member}}
	_, err := request.RequestWith(ctx, c.cluster())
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
	response, err := request.RequestWith(ctx, c.cluster())
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil && !errors.Is(err, kerr.MemberIDRequired) {
		return err
	}
	_ = c.leave(ctx, group, response.MemberID) // Otherwise its session ends it.
	return nil
}

// TryTransactions takes a producer id for a transactional id, which writes nothing to any topic.
func (c *Client) TryTransactions(ctx context.Context, id string) error {
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = &id, int32(driver.TransactionTimeout.Milliseconds())
	response, err := request.RequestWith(ctx, c.cluster())
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}
