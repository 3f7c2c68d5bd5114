package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

const fetchBytes = 4 << 20

// Read visits a partition's records from its start to its high watermark, and
// returns the window that it has used up. It fetches by hand because a consumer cannot tell that it has
// reached the end when the last offset holds no record.
func (c *Client) Read(ctx context.Context, p Partition, visit func(driver.Record)) (Window, error) {
	w, err := c.Readable(ctx, p)
	for err == nil && w.Next < w.End {
		_, err = c.Advance(ctx, &w, visit)
	}
	return w, err
}

// Window is a partition's offsets from Next up to, but without, End.
type Window struct {
	Partition
	Next, End int64
	// Batches and StoredBytes count what Advance has passed, as it lies in the log.
	Batches, StoredBytes int64
}

// Readable is all that consumers may see of a partition now.
func (c *Client) Readable(ctx context.Context, p Partition) (w Window, err error) {
	w.Partition = p
	if w.Next, err = c.Start(ctx, p); err == nil {
		w.End, err = c.HighWatermark(ctx, p)
	}
	return w, err
}

// Advance visits the records of one fetch, moves the window past them, and
// returns the bytes that were fetched.
func (c *Client) Advance(ctx context.Context, w *Window, visit func(driver.Record)) (int64, error) {
	batches, err := c.fetch(ctx, w.Partition, w.Next)
	if err != nil {
		return 0, err
	}
	options := kgo.ProcessFetchPartitionOpts{Topic: w.Topic, Partition: w.Number, Offset: w.Next}
	if w.Committed {
		options.IsolationLevel = kgo.ReadCommitted()
	}
	fetched, after := kgo.ProcessFetchPartition(options, batches, kgo.DefaultDecompressor(), func(batch kgo.FetchBatchMetrics) {
		w.Batches++
		w.StoredBytes += int64(batch.CompressedBytes)
	})
	if fetched.Err != nil {
		return 0, fetched.Err
	}
	if after <= w.Next {
		return 0, fmt.Errorf("partition %d ends at %d, but a fetch at %d brought nothing", w.Number, w.End, w.Next)
	}
	for _, r := range fetched.Records {
		if r.Offset < w.End {
			visit(driver.Record{Topic: w.Topic, Partition: w.Number, Offset: r.Offset, Key: r.Key, Value: r.Value})
		}
	}
	w.Next = after
	return int64(len(batches.RecordBatches)), nil
}

func (c *Client) fetch(ctx context.Context, p Partition, offset int64) (*kmsg.FetchResponseTopicPartition, error) {
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = p.Number, offset, fetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = 1000, 1, fetchBytes
	request.IsolationLevel = p.isolation()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: p.Topic, TopicID: p.topicID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, c.kafka.Broker(int(p.Leader)))
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			return &partition, nil
		}
	}
	return nil, errors.Join(errors.New("the broker fetched no partition"), kerr.ErrorForCode(response.ErrorCode))
}
