package protocol

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
	"kafkalab/harness/wire"
)

// spoken has the versions that the checks can fill in. They send the usual one, or the nearest that the target
// has. It is an old one, so that a flaw in a newer encoding fails the check of that encoding, and not every check.
// InitProducerId is the exception: many claims rest on it, so it has the version that clients choose.
var spoken = map[kmsg.Key]struct{ oldest, usual, newest int16 }{
	kmsg.ApiVersions: {0, 0, 5}, kmsg.Metadata: {1, 7, 13},
	kmsg.Produce: {3, 7, 11}, kmsg.Fetch: {4, 11, 12}, kmsg.ListOffsets: {1, 3, 10},
	kmsg.FindCoordinator: {1, 2, 3}, kmsg.OffsetCommit: {2, 7, 9}, kmsg.OffsetFetch: {2, 5, 7},
	kmsg.JoinGroup: {1, 5, 9}, kmsg.SyncGroup: {0, 3, 4}, kmsg.Heartbeat: {0, 3, 4}, kmsg.LeaveGroup: {0, 1, 5},
	kmsg.DescribeGroups: {0, 4, 5}, kmsg.DeleteGroups: {0, 1, 2}, kmsg.ConsumerGroupHeartbeat: {0, 1, 1},
	// Later versions of these, and of Produce, are for a transaction protocol that adds partitions by itself.
	kmsg.InitProducerID: {0, 4, 4}, kmsg.AddPartitionsToTxn: {0, 1, 3}, kmsg.EndTxn: {0, 1, 3},
	kmsg.AddOffsetsToTxn: {0, 1, 3}, kmsg.TxnOffsetCommit: {0, 2, 3},
	kmsg.CreateTopics: {4, 4, 7}, kmsg.DeleteTopics: {0, 3, 5}, kmsg.CreatePartitions: {0, 1, 3}, kmsg.DeleteRecords: {0, 1, 2},
	kmsg.DescribeConfigs: {1, 2, 4}, kmsg.IncrementalAlterConfigs: {0, 0, 1},
}

// needs skips the check on a target that lacks one of these requests. Call it before the first request, for probe to see.
func (s *script) needs(keys ...kmsg.Key) {
	for _, key := range keys {
		s.spokenVersions(key)
	}
}

// spokenVersions is versions for all that the checks can fill in.
func (s *script) spokenVersions(key kmsg.Key) []int16 {
	return s.versions(key, spoken[key].oldest, spoken[key].newest)
}

// versions lists those of a request, from oldest to newest, that the target has. If it has none, the check is skipped.
func (s *script) versions(key kmsg.Key, oldest, newest int16) []int16 {
	return note(s, "versions of "+key.Name(), func(t *lab.T) []int16 { return wire.Versions(t, key, oldest, newest) })
}

// use sends a request in one version from now on.
func (s *script) use(key kmsg.Key, version int16) {
	if s.chosen == nil {
		s.chosen = map[kmsg.Key]int16{}
	}
	s.chosen[key] = version
}

// since makes a check need a version of a request, or a later one.
func (s *script) since(key kmsg.Key, oldest int16) {
	s.use(key, s.versions(key, oldest, spoken[key].newest)[0])
}

// version is the one that a request is sent in.
func (s *script) version(key kmsg.Key) int16 {
	if version, ok := s.chosen[key]; ok {
		return version
	}
	common := wire.Versions(s.t, key, spoken[key].oldest, spoken[key].newest)
	return min(max(spoken[key].usual, common[0]), common[len(common)-1])
}

// inEachVersion plays a part once for each version of a request that both sides have.
func (s *script) inEachVersion(key kmsg.Key, part func(in string)) {
	for _, version := range s.spokenVersions(key) {
		s.use(key, version)
		part(fmt.Sprint(" in v", version))
	}
}
