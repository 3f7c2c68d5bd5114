// Package external uses a cluster that someone else runs. It touches the
// cluster's processes only through the commands in the user's faults file.
package external

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/diagnose"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

const (
	inspectTimeout = 40 * time.Second
	noFaultsFile   = "the lab touches the brokers of someone else's cluster only with your own commands; pass --faults FILE (see docs/reference/faults-file.md)"
)

// Options is what the user chose.
type Options struct {
	Connection driver.Connection
	// Faults is nil if the user gave no file.
	Faults *Faults
}

// Backend has one cluster, which it neither boots nor ends.
type Backend struct {
	options Options
	brokers []cluster.Node
	// zooKeeper means that any broker may be the controller, and that none votes.
	zooKeeper bool
}

// New returns a backend. Nothing is sent before Prepare.
func New(options Options) *Backend { return &Backend{options: options} }

// Bootstrap is the addresses that the user gave. It needs no Prepare.
func (b *Backend) Bootstrap() []string { return b.options.Connection.Bootstrap }

// Prepare checks that the cluster answers, and learns its brokers.
func (b *Backend) Prepare(ctx context.Context) (cluster.Target, error) {
	target := cluster.Target{
		Backend: "attached", Product: "Kafka-compatible cluster", Timers: cluster.Stock,
		Attached: true, Bootstrap: b.options.Connection.Bootstrap, Protocol: b.options.Connection.Protocol(), NoFaults: noFaultsFile,
	}
	if err := diagnose.Check(ctx, b.options.Connection); err != nil {
		return cluster.Target{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	described, err := describe(ctx, b.options.Connection)
	if err != nil {
		return cluster.Target{}, fmt.Errorf("asking %s what it is: %w", strings.Join(target.Bootstrap, ","), err)
	}
	target.Version, b.brokers, b.zooKeeper = admin.GuessVersion(described.APIs), nil, described.UsesZooKeeper()
	for _, broker := range described.Brokers {
		b.brokers = append(b.brokers, cluster.Node{ID: broker.ID, Broker: true, Address: broker.Address, State: cluster.Running})
	}
	target.Brokers = len(b.brokers)
	faults := b.options.Faults
	if faults == nil {
		if lack := described.LacksAPIs(kmsg.CreateTopics, kmsg.DescribeConfigs); lack != "" {
			target.NoFaults = "the lab has no way to, and it also needs topic and broker settings, but " + string(lack)
		}
		return target, nil
	}
	if target.Actions, err = faults.actionsFor(b.brokers); err != nil {
		return cluster.Target{}, err
	}
	target.NoFaults = "the faults file has no command for that (see docs/reference/faults-file.md)"
	if faults.topology != "" {
		target.Topologies = []cluster.Topology{faults.topology}
		err = b.checkTopology(ctx)
	}
	return target, err
}

// Nodes lists the brokers that Prepare found, and says which of them can be the controller.
func (b *Backend) Nodes(ctx context.Context) ([]cluster.Node, error) {
	nodes, voters := slices.Clone(b.brokers), listVoters(ctx, b.options.Connection)
	for i, n := range nodes {
		nodes[i].Controller = b.zooKeeper || slices.Contains(voters, n.ID)
	}
	return nodes, nil
}

// checkTopology keeps a wrong topology from becoming a wrong verdict. A cluster
// that does not name its voters is taken at the user's word.
func (b *Backend) checkTopology(ctx context.Context) error {
	faults, voters := b.options.Faults, listVoters(ctx, b.options.Connection)
	var ids []int32
	for i, broker := range b.brokers {
		ids = append(ids, broker.ID)
		b.brokers[i].Controller = faults.topology == cluster.Combined
	}
	switch {
	case faults.topology == cluster.Combined && b.zooKeeper:
		return faults.file.ErrorAt(faults.topologyLine, "combined means that the brokers are a KRaft quorum, and these use ZooKeeper; make it split")
	case faults.topology == cluster.Combined && len(ids) != len(cluster.Combined.Nodes()):
		return faults.file.ErrorAt(faults.topologyLine, "combined means three nodes, but the brokers are %v; leave the topology out", ids)
	case faults.topology == cluster.Combined && voters != nil && !slices.Equal(voters, ids),
		faults.topology == cluster.Split && slices.ContainsFunc(voters, func(id int32) bool { return slices.Contains(ids, id) }):
		return faults.file.ErrorAt(faults.topologyLine, "the cluster is not %s: its brokers are %v, and its controllers %v; correct the topology, or leave it out", faults.topology, ids, voters)
	}
	return nil
}

func listVoters(ctx context.Context, connection driver.Connection) []int32 {
	client, err := franz.NewClient(connection)
	if err != nil {
		return nil
	}
	defer client.Close()
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{
		Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: 0}},
	}}
	response, err := request.RequestWith(ctx, client)
	if err != nil || len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return nil
	}
	var voters []int32
	for _, voter := range response.Topics[0].Partitions[0].CurrentVoters {
		voters = append(voters, voter.ReplicaID)
	}
	slices.Sort(voters)
	return voters
}

func describe(ctx context.Context, connection driver.Connection) (admin.Description, error) {
	client, err := admin.Connect(connection)
	if err != nil {
		return admin.Description{}, err
	}
	defer client.Close()
	return client.Describe(ctx)
}
