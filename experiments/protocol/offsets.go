package protocol

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/wire"
)

var offsets = []protocolCheck{{
	name:   "offset-commit",
	claim:  "OffsetFetch gives the last offset that was committed, even if it is lower than the one before.",
	method: "With no member in the group, commit offset 3 and then 1. Fetch the offset after each.",
	play: func(s *script) {
		p, g := s.partition(), s.group()
		p.write(numbered(3))
		for _, offset := range []int64{3, 1} {
			g.set(p, offset)
			s.must(fmt.Sprint("offset after a commit of ", offset), g.committed(p).Offset, offset)
		}
	},
}, {
	name:   "offset-metadata",
	claim:  "The text that is committed with an offset comes back with it.",
	method: "Commit an offset with a text, and fetch it in each version from 2 to 7 that the target lists.",
	play: func(s *script) {
		p, g := s.partition(), s.group()
		g.set(p, 0)
		s.inEachVersion(kmsg.OffsetFetch, func(in string) { s.must("text"+in, quoted(g.committed(p).Metadata), quoted(new(commitText))) })
	},
}, {
	name:   "offset-fetch-none",
	claim:  "A group that has committed nothing has offset -1 and no error, on which consumers go by auto.offset.reset.",
	method: "Fetch a new group's offset.",
	play: func(s *script) {
		p, g := s.partition(), s.group()
		s.must("offset", g.committed(p).Offset, -1)
	},
}, {
	name:   "offset-fetch-all",
	claim:  "OffsetFetch with a null list of topics gives all of a group's offsets, as tools that show lag expect.",
	method: "Commit an offset, and fetch the group's offsets without naming a topic.",
	play: func(s *script) {
		p, g := s.partition(), s.group()
		p.write(numbered(3))
		g.set(p, 2)
		all := accepted[*kmsg.OffsetFetchResponse](s, g.coordinator, &kmsg.OffsetFetchRequest{Group: g.name}).Topics
		s.must("topics", len(all), 1)
		s.must("offset", one(s, all[0].Partitions).Offset, 2)
	},
}, {
	name:   "offset-per-group",
	claim:  "One group's commit is not another's.",
	method: "Commit offset 1 in one group and 2 in another, and fetch the first's.",
	play: func(s *script) {
		p, groups := s.partition(), []*group{s.group(), s.group()}
		p.write(numbered(3))
		for i, g := range groups {
			g.set(p, int64(i+1))
		}
		s.must("offset of the first group", groups[0].committed(p).Offset, 1)
	},
}, {
	name: "find-coordinator", writes: nothing,
	claim:  "FindCoordinator names a broker that serves the group. On Kafka, it is one that Metadata lists.",
	method: "Find a new group's coordinator, and send it a heartbeat of a member that it cannot know.",
	play: func(s *script) {
		g := s.group()
		refusal := s.tell(g.coordinator, &kmsg.HeartbeatRequest{Group: g.name, MemberID: "gone", Generation: 1})
		s.refuses("error", refusal, kerr.UnknownMemberID)
		s.usually("is among the brokers", slices.ContainsFunc(s.metadata().Brokers, func(b kmsg.MetadataResponseBroker) bool {
			return addressOf(b.Host, b.Port) == g.coordinator.address
		}), true)
	},
}}

// group is one of the check's own, with the requests that its coordinator takes.
type group struct {
	s           *script
	name        string
	coordinator *route
}

func (s *script) group() *group {
	name := note(s, "group", wire.GroupName)
	return &group{s: s, name: name, coordinator: s.coordinator(ofGroup, name)}
}

// The kinds of coordinator.
const ofGroup, ofTransactions int8 = 0, 1

func (s *script) coordinator(kind int8, key string) *route {
	return &route{find: func() string {
		found := accepted[*kmsg.FindCoordinatorResponse](s, &s.anyBroker, &kmsg.FindCoordinatorRequest{CoordinatorType: kind, CoordinatorKey: key})
		if found.Host == "" || found.Port <= 0 {
			s.fail("coordinator", fmt.Sprintf("%q", addressOf(found.Host, found.Port)), "a broker's address")
		}
		return addressOf(found.Host, found.Port)
	}}
}

const commitText = "a text"

// set commits for a group that has no members.
func (g *group) set(p *partition, offset int64) {
	g.commit(p, offset, "", -1)
	g.s.succeeded()
}

// commit is from outside the group if the member is empty and the generation -1.
func (g *group) commit(p *partition, offset int64, member string, generation int32) code {
	return g.s.tell(g.coordinator, &kmsg.OffsetCommitRequest{
		Group: g.name, MemberID: member, Generation: generation, RetentionTimeMillis: -1,
		Topics: []kmsg.OffsetCommitRequestTopic{{Topic: p.topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{
			{Partition: p.number, Offset: offset, LeaderEpoch: -1, Metadata: new(commitText)},
		}}},
	})
}

func (g *group) offsetFetchRequest(p *partition) *kmsg.OffsetFetchRequest {
	return &kmsg.OffsetFetchRequest{Group: g.name, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: p.topic, Partitions: []int32{p.number}}}}
}

func (g *group) committed(p *partition) kmsg.OffsetFetchResponseTopicPartition {
	answer := accepted[*kmsg.OffsetFetchResponse](g.s, g.coordinator, g.offsetFetchRequest(p))
	return one(g.s, one(g.s, answer.Topics).Partitions)
}
