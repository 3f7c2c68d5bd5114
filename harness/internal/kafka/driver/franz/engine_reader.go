package franz

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

type reader struct {
	traffic.Reading
	client    *kgo.Client
	sink      *traffic.Sink
	committer traffic.Committer
}

// NewReader connects a benchmark's consumer.
func (Library) NewReader(_ context.Context, connection driver.Connection, job traffic.Reading, sink *traffic.Sink) (traffic.Client, error) {
	options := []kgo.Opt{kgo.FetchMaxWait(driver.FetchWait), kgo.FetchMaxBytes(traffic.FetchBytes), kgo.FetchMaxPartitionBytes(traffic.FetchPartitionBytes)}
	if job.ReadCommitted {
		// A transaction's marker is the last offset of its partition.
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	}
	c, err := NewOrdinaryClient(connection, append(options, partitionOptions(job, &sink.Group)...)...)
	return &reader{Reading: job, client: c, sink: sink}, err
}

func partitionOptions(job traffic.Reading, group *traffic.Group) []kgo.Opt {
	if job.Joins == "" {
		const earliest = -2
		var starts kadm.Offsets
		for _, number := range job.Partitions {
			at := job.Topics.Place(number)
			starts.AddOffset(at.Topic, at.Partition, earliest, -1)
		}
		return []kgo.Opt{kgo.ConsumePartitions(starts.KOffsets())}
	}
	revoked := tell(func(places []driver.Place) { group.Revoked(len(places)) })
	options := []kgo.Opt{
		kgo.ConsumerGroup(job.Group), kgo.ConsumeTopics(job.Topics.Names...), kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.OnPartitionsRevoked(revoked), kgo.OnPartitionsLost(revoked),
		kgo.OnPartitionsAssigned(tell(func(places []driver.Place) { group.Owned.Add(int64(len(places))) })),
	}
	if job.Joins == traffic.Consumer {
		return append(options, kgo.ServerSideBalancer())
	}
	return append(options, kgo.Balancers(kgo.RangeBalancer()))
}

func (r *reader) Run(ctx context.Context) error {
	if r.Group != "" {
		defer r.committer.Start(ctx, &r.sink.Group, r.commit)()
	}
	for ctx.Err() == nil {
		fetches := r.client.PollFetches(ctx)
		r.sink.Begin()
		fetches.EachPartition(r.see)
		r.sink.End()
		r.client.AllowRebalance() // Sooner, the next owner could pass records that nobody has seen.
		for _, failure := range fetches.Errors() {
			// A member that has lost its place joins again.
			if driver.IsRefusal(failure.Err) && (!errors.As(failure.Err, new(*kgo.ErrGroupSession)) || errors.Is(failure.Err, kerr.GroupAuthorizationFailed)) {
				return failure.Err
			}
		}
	}
	return nil
}

func (r *reader) see(p kgo.FetchTopicPartition) {
	records, number := p.Records, r.Topics.Number(p.Topic, p.Partition)
	for r.Joins != "" && len(records) > 0 && r.sink.HasRead(number, records[0].Offset) {
		records = records[1:]
	}
	for _, record := range records {
		if !record.Attrs.IsControl() {
			r.sink.See(number, record.Value)
		}
	}
	if n := len(records); n > 0 {
		r.sink.Reached(number, records[n-1].Offset+1)
		r.committer.Read()
	}
}

func (r *reader) commit() error {
	ctx, cancel := context.WithTimeout(context.Background(), driver.RequestTimeout)
	defer cancel()
	if r.Joins != "" {
		return r.client.CommitUncommittedOffsets(ctx)
	}
	var offsets kadm.Offsets
	for _, number := range r.Partitions {
		at := r.Topics.Place(number)
		offsets.AddOffset(at.Topic, at.Partition, r.sink.Position(number), -1)
	}
	return kadm.NewClient(r.client).CommitAllOffsets(ctx, r.Group, offsets)
}

func (r *reader) Settings() map[string]string {
	settings := readBack(r.client, "FetchMaxWait", "FetchMaxBytes", "FetchMaxPartitionBytes")
	settings["library"] = driver.Franz
	return settings
}

func (r *reader) Close() { r.client.CloseAllowingRebalance() }
