package protocol

import (
	"bytes"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
)

var classicGroups = []protocolCheck{{
	name: "group-join", underlies: func(n lab.Needs) bool { return n.Groups },
	claim:  "The first member of a group leads it, and is given the assignment that it made.",
	method: "Send JoinGroup, SyncGroup and Heartbeat for one member.",
	play: func(s *script) {
		m := s.group().member(s.partition())
		leader := m.join().LeaderID
		s.must("is the leader", leader == m.id, true)
		s.must("gets its assignment", bytes.Equal(m.sync(m), m.assignment()), true)
		s.must("error of a heartbeat", m.heartbeat(), none)
	},
}, {
	name:   "group-newest-versions",
	claim:  "A member can join and leave in the newest versions that the target lists, which are those that clients choose.",
	method: "Send JoinGroup, SyncGroup, Heartbeat and LeaveGroup for one member, each in its newest version.",
	play: func(s *script) {
		for _, key := range []kmsg.Key{kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup} {
			s.use(key, slices.Max(s.spokenVersions(key)))
		}
		m := s.group().member(s.partition()).settled()
		s.must("error of a heartbeat", m.heartbeat(), none)
		m.leave()
	},
}, {
	name:   "group-rebalance",
	claim:  "A second member starts a rebalance, of which heartbeats tell, and both end up in the next generation.",
	method: "Join one member, and start to join another. Heartbeat until told, join again, and hand out assignments.",
	play: func(s *script) {
		// From version 4 on, there is no telling whether a new member's first JoinGroup waits, or only fetches an id.
		s.use(kmsg.JoinGroup, slices.Max(s.versions(kmsg.JoinGroup, 1, 3)))
		p, g := s.partition(), s.group()
		first, second := g.member(p).settled(), g.member(p)
		before := first.generation
		second.session = first.session
		joining := second.startJoin()
		s.await("the first member is told", func() bool { return first.heartbeat() != none })
		s.must("error of a heartbeat", s.code, is(kerr.RebalanceInProgress))
		a, b := first.join(), joining()
		s.must("both are in one later generation", first.generation > before && first.generation == second.generation, true)
		s.must("members shown to the leader", max(len(a.Members), len(b.Members)), 2)
		leader, follower := first, second
		if a.LeaderID == second.id {
			leader, follower = second, first
		}
		// Either may come first, and only this order can be made certain.
		leader.sync(leader, follower)
		s.must("the follower gets its assignment", bytes.Equal(follower.sync(), follower.assignment()), true)
	},
}, {
	name:   "group-stale-generation",
	claim:  "A commit from an earlier generation is refused, and moves no offset.",
	method: "Join, commit, and join again with a new subscription. Commit with the first generation, and fetch the offset.",
	play: func(s *script) {
		p, g := s.partition(), s.group()
		m := g.member(p).settled()
		stale := m.generation
		g.commit(p, 0, m.id, stale)
		s.succeeded()
		m.userData = []byte("changed")
		s.must("a new subscription starts a generation", m.settled().generation > stale, true)
		s.refuses("error", g.commit(p, 1, m.id, stale), kerr.IllegalGeneration)
		s.must("offset", g.committed(p).Offset, 0)
	},
}, {
	name:   "group-outside-commit",
	claim:  "While a group has members, nobody else can move its offsets.",
	method: "Join one member. Commit with no member id, as a tool that resets offsets does, and fetch the offset.",
	play: func(s *script) {
		p, g := s.partition(), s.group()
		g.member(p).settled()
		s.refuses("error", g.commit(p, 0, "", -1), kerr.UnknownMemberID)
		s.must("offset", g.committed(p).Offset, -1)
	},
}, {
	name:   "group-leave",
	claim:  "A member that has left gets UNKNOWN_MEMBER_ID, on which consumers join anew.",
	method: "Join, leave, and send a heartbeat.",
	play: func(s *script) {
		m := s.group().member(s.partition()).settled()
		m.leave()
		s.must("error of a heartbeat", m.heartbeat(), is(kerr.UnknownMemberID))
	},
}, {
	name:   "group-no-common-assignor",
	claim:  "A member that shares no assignor with the group is refused.",
	method: "Join one member with range, and another with roundrobin.",
	play: func(s *script) {
		p, g := s.partition(), s.group()
		g.member(p).settled()
		odd := g.member(p)
		odd.assignor = "roundrobin"
		s.refuses("error", odd.tryJoin(), kerr.InconsistentGroupProtocol)
	},
}, {
	name:   "group-static-member",
	claim:  "A static member that starts again fences its older self.",
	method: "Join twice with one instance id, and send a heartbeat for the first.",
	play: func(s *script) {
		s.since(kmsg.JoinGroup, 5)
		s.since(kmsg.Heartbeat, 3)
		p, g := s.partition(), s.group()
		older, newer := g.member(p), g.member(p)
		older.instance, newer.instance = new("instance"), new("instance")
		older.settled()
		newer.join()
		s.must("error of the older's heartbeat", older.heartbeat(), is(kerr.FencedInstanceID))
		s.usually("keeps the generation", newer.generation == older.generation, true)
	},
}, {
	name:   "group-describe",
	claim:  "DescribeGroups shows a stable group's member and its assignment.",
	method: "Join one member, and describe the group.",
	play: func(s *script) {
		s.needs(kmsg.DescribeGroups)
		p, g := s.partition(), s.group()
		m := g.member(p).settled()
		described := one(s, ask[*kmsg.DescribeGroupsResponse](s, g.coordinator, &kmsg.DescribeGroupsRequest{Groups: []string{g.name}}).Groups)
		s.succeeded()
		s.must("state", quoted(&described.State), `"Stable"`)
		s.must("members", len(described.Members), 1)
		s.must("shows the assignment", bytes.Equal(described.Members[0].MemberAssignment, m.assignment()), true)
		s.usually("assignor", quoted(&described.Protocol), `"range"`)
	},
}, {
	name:   "group-delete",
	claim:  "A group can be deleted only once it is empty, and its offsets go with it.",
	method: "Join and commit. Delete the group before and after the member leaves, and fetch the offset.",
	play: func(s *script) {
		s.needs(kmsg.DeleteGroups)
		p, g := s.partition(), s.group()
		m, deletion := g.member(p).settled(), &kmsg.DeleteGroupsRequest{Groups: []string{g.name}}
		g.commit(p, 0, m.id, m.generation)
		s.succeeded()
		s.refuses("error with a member", s.tell(g.coordinator, deletion), kerr.NonEmptyGroup)
		m.leave()
		s.must("error with none", s.tell(g.coordinator, deletion), none)
		if s.tell(g.coordinator, g.offsetFetchRequest(p)) != is(kerr.GroupIDNotFound) { // That is for offset-fetch-none to judge.
			s.must("offset", g.committed(p).Offset, -1)
		}
	},
}}

// member is a consumer in a classic group. It has its own connection, since JoinGroup and SyncGroup hold one up.
type member struct {
	s            *script
	group, topic string
	coordinator  *route
	session      int32

	assignor string
	instance *string
	userData []byte

	id         string
	generation int32
}

// A member asks for the short session first, since some brokers make a rebalance last as long. Clients default to the other.
const shortSession, defaultSession = 15_000, 45_000

func (g *group) member(p *partition) *member {
	return &member{s: g.s, group: g.name, topic: p.topic, coordinator: g.s.coordinator(ofGroup, g.name), session: shortSession, assignor: "range"}
}

func (m *member) joinRequest() *kmsg.JoinGroupRequest {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{m.topic}, UserData: m.userData}
	return &kmsg.JoinGroupRequest{
		Group: m.group, MemberID: m.id, InstanceID: m.instance, SessionTimeoutMillis: m.session, RebalanceTimeoutMillis: 20_000,
		ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: m.assignor, Metadata: subscription.AppendTo(nil)}},
	}
}

// askToJoin sends JoinGroup, and again if the coordinator wants a longer session, or first hands out a member id.
func (m *member) askToJoin() *kmsg.JoinGroupResponse {
	send := func() *kmsg.JoinGroupResponse {
		return ask[*kmsg.JoinGroupResponse](m.s, m.coordinator, m.joinRequest())
	}
	answer := send()
	if m.s.code == is(kerr.InvalidSessionTimeout) {
		m.session = defaultSession
		answer = send()
	}
	// A coordinator forgets an id that it has just handed out if it moves, or clears away the group while that is still empty.
	// A consumer then asks for another.
	const mostIDs = 3
	for ids := 1; m.s.code == is(kerr.MemberIDRequired); ids++ {
		m.id = answer.MemberID
		answer = send()
		if m.s.code != is(kerr.UnknownMemberID) || ids == mostIDs {
			break
		}
		m.id = ""
		answer = send()
	}
	return answer
}

func (m *member) tryJoin() code {
	m.askToJoin()
	return m.s.code
}

func (m *member) join() *kmsg.JoinGroupResponse { return m.joined(m.askToJoin()) }

func (m *member) joined(answer *kmsg.JoinGroupResponse) *kmsg.JoinGroupResponse {
	m.s.succeeded()
	m.id, m.generation = answer.MemberID, answer.Generation
	return answer
}

// startJoin is a join that does not wait for the group.
func (m *member) startJoin() (finish func() *kmsg.JoinGroupResponse) {
	receive := askAhead[*kmsg.JoinGroupResponse](m.s, m.coordinator, m.joinRequest())
	return func() *kmsg.JoinGroupResponse { return m.joined(receive()) }
}

// assignment is what any leader gives this member: no partitions, and its id to tell it by.
func (m *member) assignment() []byte {
	return (&kmsg.ConsumerMemberAssignment{UserData: []byte(m.id)}).AppendTo(nil)
}

// sync sends SyncGroup. A leader names the members to whom it hands out assignments.
func (m *member) sync(members ...*member) []byte {
	request := &kmsg.SyncGroupRequest{Group: m.group, Generation: m.generation, MemberID: m.id, InstanceID: m.instance}
	for _, other := range members {
		request.GroupAssignment = append(request.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: other.id, MemberAssignment: other.assignment()})
	}
	answer := accepted[*kmsg.SyncGroupResponse](m.s, m.coordinator, request)
	return answer.MemberAssignment
}

// settled makes m the one member of a stable group.
func (m *member) settled() *member {
	m.join()
	m.sync(m)
	return m
}

func (m *member) heartbeat() code {
	return m.s.tell(m.coordinator, &kmsg.HeartbeatRequest{Group: m.group, Generation: m.generation, MemberID: m.id, InstanceID: m.instance})
}

func (m *member) leave() {
	m.s.do(m.coordinator, &kmsg.LeaveGroupRequest{Group: m.group, MemberID: m.id, Members: []kmsg.LeaveGroupRequestMember{{MemberID: m.id}}})
}
