package hunt

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/faults"
)

// request is an API that a fault may strike.
type request struct {
	api kmsg.Key
	// writes means that it changes a log. Such requests are drawn more often.
	writes bool
	// refusals are errors that a real broker gives it without having acted, and that a client must get over.
	refusals []*kerr.Error
}

var (
	ofLeader      = []*kerr.Error{kerr.NotLeaderForPartition}
	ofCoordinator = []*kerr.Error{kerr.CoordinatorLoadInProgress, kerr.CoordinatorNotAvailable, kerr.NotCoordinator}
	ofController  = []*kerr.Error{kerr.NotController}

	ofAnyClient = []request{
		{kmsg.Produce, true, []*kerr.Error{kerr.NotLeaderForPartition, kerr.NotEnoughReplicas}},
		{kmsg.Fetch, false, nil}, {kmsg.Metadata, false, nil}, {kmsg.FindCoordinator, false, nil},
		{kmsg.ListOffsets, false, ofLeader}, {kmsg.OffsetFetch, false, nil}, {kmsg.InitProducerID, false, ofCoordinator[:1]},
	}
	ofClassicMember = []request{{kmsg.JoinGroup, false, ofCoordinator}, {kmsg.SyncGroup, false, ofCoordinator[1:]}, {kmsg.Heartbeat, false, ofCoordinator[1:]}}
	ofNewMember     = []request{{kmsg.ConsumerGroupHeartbeat, true, ofCoordinator}}
	ofQueue         = []request{{kmsg.OffsetCommit, true, ofCoordinator}}
	ofTransactions  = []request{
		{kmsg.EndTxn, true, ofCoordinator}, {kmsg.TxnOffsetCommit, true, ofCoordinator},
		{kmsg.AddPartitionsToTxn, true, ofCoordinator}, {kmsg.AddOffsetsToTxn, true, ofCoordinator},
	}
	ofPeers = []request{
		{kmsg.Fetch, true, nil}, {kmsg.BrokerHeartbeat, false, ofController}, {kmsg.AlterPartition, true, ofController},
		{kmsg.OffsetForLeaderEpoch, false, nil}, {kmsg.BrokerRegistration, false, ofController}, {kmsg.Vote, false, nil},
	}
	ofPeersInTransactions = []request{{kmsg.WriteTxnMarkers, true, nil}, {kmsg.AddPartitionsToTxn, true, nil}}
)

// requests lists those that a role sends in the round.
func (d drawing) requests(who faults.Role) []request {
	transactions := d.round.Hunt.Workload == scenario.Transactions
	member, committing := ofClassicMember, ofQueue
	if d.round.Hunt.Assignor == client.Uniform {
		member = ofNewMember
	}
	switch {
	case who == faults.Brokers && transactions:
		return slices.Concat(ofPeers, ofPeersInTransactions)
	case who == faults.Brokers:
		return ofPeers
	case transactions:
		committing = ofTransactions
	}
	return slices.Concat(ofAnyClient, member, committing)
}

func (d drawing) aimAtRequest(f *faults.Fault) {
	const writesWeigh = 4
	var weighted []request
	for _, r := range d.requests(f.Who) {
		switch {
		case f.Do == faults.RefuseRequest && r.refusals == nil:
		case r.writes:
			weighted = append(weighted, slices.Repeat([]request{r}, writesWeigh)...)
		default:
			weighted = append(weighted, r)
		}
	}
	r := pick(d, weighted)
	f.Request, _ = faults.RequestNamed(r.api.Name())
	f.At /= 2 // So that it has time to strike again.
	times := []int{1, 1, 2, 4, 8}
	if f.Do == faults.DelayRequest {
		times = []int{1, 8, 32, 32} // The others stop a client for as long as they go on. With this one, its retry gets through.
	}
	if f.Times = pick(d, times); f.Do == faults.RefuseRequest {
		f.Code = pick(d, r.refusals).Code
	}
}
