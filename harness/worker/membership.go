package worker

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// Stable holds when the workers have taken up every partition, and the
// coordinator has exactly those workers as members and calls the group stable.
//
// It also confirms the protocol and the assignor: a library that fell back to
// another in silence ends the attempt as an error.
func (g *Group) Stable(ctx context.Context) error {
	if err := g.sharedOut(); err != nil {
		return err
	}
	if g.env.LacksAPIs(kmsg.DescribeGroups) != "" && admin.ProtocolOf(g.Consumer().Assignor) == admin.Classic {
		return nil // The workers' word must do.
	}
	group, err := g.env.Admin.Group(ctx, g.name)
	if err != nil {
		return err
	}
	if members := g.members(); group.State != "Stable" || len(group.Members) != members {
		return fmt.Errorf("the group is %s with %d of %d members", group.State, len(group.Members), members)
	}
	if err := g.confirmAssignor(ctx, group); err != nil {
		(*attempt.Attempt)(g.t).Break(err)
		return err
	}
	if group.Protocol == admin.Share && slices.ContainsFunc(group.Members, func(m admin.Member) bool { return m.Partitions == 0 }) {
		return fmt.Errorf("a member of %s has no partition", g.label)
	}
	// What the workers said a moment ago may have been of an older generation.
	return g.sharedOut()
}

// Joined holds when the coordinator knows every worker, whether or not it has given them partitions.
func (g *Group) Joined(ctx context.Context) error {
	group, err := g.env.Admin.Group(ctx, g.name)
	if err == nil && len(group.Members) < g.members() {
		err = fmt.Errorf("the group has %d of %d members", len(group.Members), g.members())
	}
	return err
}

func (g *Group) members() int {
	members := 0
	for _, w := range g.live() {
		if !w.standingBy {
			members += w.members
		}
	}
	return members
}

// confirmAssignor holds the coordinator's protocol and assignor against those that the members asked for.
func (g *Group) confirmAssignor(ctx context.Context, group admin.Group) error {
	assignor := g.Consumer().Assignor
	protocol := admin.ProtocolOf(assignor)
	switch {
	case group.Protocol == protocol && (protocol == admin.Share || group.Assignor == string(assignor) || group.Assignor == ""):
		return nil
	case group.Protocol == protocol && protocol == admin.Classic:
		// The members offered only one, and they do the assigning.
		admin.Note(ctx, admin.Defect{Request: kmsg.DescribeGroups, Problem: fmt.Sprintf("names the assignor %q for a group whose members have only %s", group.Assignor, assignor)})
		return nil
	default:
		return fmt.Errorf("%s asked for %s under the %s protocol, and the broker has %q under the %s one", g.label, assignor, protocol, group.Assignor, group.Protocol)
	}
}

// sharedOut says, by the workers' own reports, whether every partition has an owner and every member that can has a partition.
func (g *Group) sharedOut() error {
	if g.Consumer().Assignor == client.Share {
		return nil // Its members are not told of their partitions.
	}
	owned, working := map[driver.Place]bool{}, 0
	for _, w := range g.live() {
		places, owners := w.owned()
		for _, place := range places {
			owned[place] = true
		}
		working += owners
	}
	total, widest := 0, 0
	for _, from := range g.topics {
		total, widest = total+from.Partitions(), max(widest, from.Partitions())
	}
	// Range deals out each topic by itself, as kafka-go's round-robin does, so no more members than that are sure of a partition.
	if assignor := g.Consumer().Assignor; assignor != client.Range && assignor != client.RoundRobin {
		widest = total
	}
	if least := min(g.members(), widest); working < least {
		return fmt.Errorf("%d of %d members have a partition", working, least)
	}
	if len(owned) < total {
		return fmt.Errorf("%d of %d partitions have an owner", len(owned), total)
	}
	return nil
}

// RecordMembership records the group as its coordinator describes it.
func (g *Group) RecordMembership() {
	var group admin.Group
	g.t.Reach("the coordinator describes "+g.label, func(ctx context.Context) (err error) {
		group, err = g.env.Admin.Group(ctx, g.name)
		return err
	})
	e := history.Event{
		Type: history.Membership, Group: g.label, Name: group.Protocol, Count: int64(len(group.Members)),
		Settings: map[string]string{"state": group.State, "assignor": group.Assignor},
	}
	for _, m := range group.Members {
		e.Value += float64(m.Partitions)
	}
	g.t.Record(e)
}

// Coordinator finds the broker that coordinates the group, once it answers for it.
func (g *Group) Coordinator() (id int32) {
	g.t.Reach(g.label+" has a coordinator", func(ctx context.Context) (err error) {
		id, err = g.coordinator(ctx)
		return err
	})
	return id
}

// CoordinatedByOtherThan holds when a coordinator answers for the group, and it is not that broker.
func (g *Group) CoordinatedByOtherThan(broker int32) lab.Condition {
	return func(ctx context.Context) error {
		id, err := g.coordinator(ctx)
		if err == nil && id == broker {
			err = fmt.Errorf("the coordinator is %d", id)
		}
		return err
	}
}

func (g *Group) coordinator(ctx context.Context) (int32, error) {
	if _, err := g.committed(ctx); err != nil {
		return -1, err
	}
	return g.env.Admin.Coordinator(ctx, g.name)
}

// RemoveMembers has the coordinator drop the members that it knows, so that a successor need not wait out a killed one's session.
func (g *Group) RemoveMembers() {
	g.t.Reach(g.label+" has no members", func(ctx context.Context) error { return g.env.Admin.EvictMembers(ctx, g.name) })
}
