package broken

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// forgetsCommits does so at each rebalance, and not at once: the lab would wait minutes for a commit to show.
func forgetsCommits() []rewrite {
	var forgotten sync.Map
	return slices.Concat(
		onRequest(func(request *kmsg.JoinGroupRequest) { forgotten.Store(request.Group, true) }),
		onRequest(func(request *kmsg.OffsetCommitRequest) { forgotten.Delete(request.Group) }),
		onCommitted(func(group string, offset *int64) {
			if _, is := forgotten.Load(group); is {
				*offset = -1
			}
		}),
	)
}

// commitsOneTooFar spares the offset 100, where the log ends.
func commitsOneTooFar() []rewrite {
	return onCommitted(func(_ string, offset *int64) {
		if *offset > 0 && *offset < 100 {
			*offset++
		}
	})
}

func givesAPartitionTwoOwners() []rewrite {
	return onResponse(func(response *kmsg.SyncGroupResponse) {
		var assignment kmsg.ConsumerMemberAssignment
		if assignment.ReadFrom(response.MemberAssignment) != nil {
			return // The rebalance goes on.
		}
		for i := range assignment.Topics {
			if topic := &assignment.Topics[i]; !slices.Contains(topic.Partitions, 0) {
				topic.Partitions = append(topic.Partitions, 0)
			}
		}
		response.MemberAssignment = assignment.AppendTo(nil)
	})
}

func confirmsAZombiesCommit() []rewrite {
	return onResponse(func(response *kmsg.OffsetCommitResponse) {
		for _, topic := range response.Topics {
			for i := range topic.Partitions {
				topic.Partitions[i].ErrorCode = 0
			}
		}
	})
}
