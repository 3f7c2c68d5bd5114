package franz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

type consumer struct {
	client     *kgo.Client
	membership driver.Membership
	hangUps    *HangUps
}

// NewConsumer joins a group.
func (Library) NewConsumer(connection driver.Connection, m driver.Membership, listener driver.Listener) (driver.Consumer, error) {
	if m.Assignor == client.Share {
		return newShareMember(connection, m)
	}
	if len(m.Assigned) > 0 {
		return newAssigned(connection, m)
	}
	options := groupOptions(m)
	if connection.Given != nil {
		var err error
		if m, options, err = givenGroup(connection.Given, m); err != nil {
			return nil, err
		}
	}
	// librdkafka rebalances only inside a poll. This makes franz-go do the same.
	return startConsumer(connection, m, append(slices.Concat(memberOptions(m, listener), options), kgo.BlockRebalanceOnPoll()))
}

func startConsumer(connection driver.Connection, m driver.Membership, options []kgo.Opt) (driver.Consumer, error) {
	hangUps := new(HangUps)
	c, err := NewOrdinaryClient(connection, append(options, kgo.WithHooks(hangUps))...)
	if err != nil {
		return nil, err
	}
	return &consumer{client: c, membership: m, hangUps: hangUps}, nil
}

func newAssigned(connection driver.Connection, m driver.Membership) (driver.Consumer, error) {
	partitions := map[string]map[int32]kgo.Offset{}
	for _, at := range m.Assigned {
		if partitions[at.Topic] == nil {
			partitions[at.Topic] = map[int32]kgo.Offset{}
		}
		partitions[at.Topic][at.Partition] = kgo.NewOffset().AtStart()
	}
	return startConsumer(connection, m, append(fetchOptions(m), kgo.ConsumePartitions(partitions)))
}

func (c *consumer) Poll(wait time.Duration) ([]driver.Record, error) {
	c.client.AllowRebalance()
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	fetches := c.client.PollRecords(ctx, max(c.membership.PollRecords, 1))
	var records []driver.Record
	for r := range fetches.RecordsAll() {
		records = append(records, driver.Record{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Key: r.Key, Value: r.Value})
	}
	if err := c.hangUps.fatal(); err != nil {
		return records, err
	}
	if err := fetches.Err(); !errors.Is(err, context.DeadlineExceeded) {
		return records, fatalIf(err)
	}
	return records, nil
}

func offsetsOf(next map[driver.Place]int64) map[string]map[int32]kgo.EpochOffset {
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for at, offset := range next {
		if offsets[at.Topic] == nil {
			offsets[at.Topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[at.Topic][at.Partition] = kgo.EpochOffset{Epoch: -1, Offset: offset}
	}
	return offsets
}

func (c *consumer) Processed(r driver.Record) error {
	if c.membership.AutoCommit == client.Marked {
		c.client.MarkCommitOffsets(offsetsOf(map[driver.Place]int64{r.Place(): r.Offset + 1}))
	}
	return nil
}

func (c *consumer) Commit(next map[driver.Place]int64) error {
	ctx, cancel := context.WithTimeout(context.Background(), driver.RequestTimeout)
	defer cancel()
	var failure error
	c.client.CommitOffsetsSync(ctx, offsetsOf(next),
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
			if failure = err; err != nil {
				return
			}
			for _, topic := range response.Topics {
				for _, partition := range topic.Partitions {
					failure = cmp.Or(failure, kerr.ErrorForCode(partition.ErrorCode))
				}
			}
		})
	return driver.EvictedIf(driver.ErrorCode(failure), failure)
}

func (c *consumer) Rewind(at driver.Place, offset int64) error {
	c.client.SetOffsets(offsetsOf(map[driver.Place]int64{at: offset}))
	return nil
}

func (c *consumer) SetPaused(paused bool) error {
	if paused {
		c.client.PauseFetchTopics(c.membership.Topics...)
	} else {
		c.client.ResumeFetchTopics(c.membership.Topics...)
	}
	return nil
}

func (c *consumer) Settings() map[string]string {
	m := c.membership
	settings := readBack(c.client, "SessionTimeout", "HeartbeatInterval", "RebalanceTimeout", "FetchMaxWait", "FetchMaxBytes",
		"FetchMaxPartitionBytes", "BlockRebalanceOnPoll", "DisableAutoCommit", "AutoCommitInterval", "GreedyAutoCommit", "AutoCommitMarks")
	settings["Balancers"] = string(m.Assignor)
	settings["PollRecords"] = fmt.Sprint(max(m.PollRecords, 1))
	settings["ConsumeResetOffset"] = driver.ResetPolicy(m.Consumer)
	settings["FetchIsolationLevel"] = driver.Isolation(m.Consumer)
	for name, value := range map[string]string{"InstanceID": m.Instance, "Rack": m.Rack} {
		if value != "" {
			settings[name] = value
		}
	}
	return settings
}

func (c *consumer) Close() { c.client.CloseAllowingRebalance() }

// NewRelay joins a group with a client that also produces, in transactions that commit its offsets.
func (Library) NewRelay(connection driver.Connection, m driver.Membership, listener driver.Listener, settings client.Producer) (driver.Consumer, driver.Producer, error) {
	settings = driver.Resolve(settings)
	hangUps := new(HangUps)
	options, err := clientOptions(connection, append(slices.Concat(memberOptions(m, listener), groupOptions(m), producerOptions(settings)), kgo.WithHooks(hangUps)))
	if err != nil {
		return nil, nil, err
	}
	session, err := kgo.NewGroupTransactSession(options...)
	if err != nil {
		return nil, nil, err
	}
	return &consumer{client: session.Client(), membership: m, hangUps: hangUps}, &producer{client: session.Client(), settings: settings, session: session}, nil
}
