package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

const (
	fetchBytes = 4 << 20
	// Kafka answers a fetch below the high watermark with records at once. Other brokers get a few seconds.
	mostEmptyFetches = 5
)

// errUntold is a fetch that says nothing of the partition, as a throttled one does.
var errUntold = errors.New("the fetch says nothing of the partition")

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
	// PlainBytes is StoredBytes before compression.
	PlainBytes int64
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
	var (
		batches *kmsg.FetchResponseTopicPartition
		fetched kgo.FetchPartition
		after   = w.Next
		err     error
	)
	for empty := 0; after <= w.Next; empty++ {
		if empty == mostEmptyFetches {
			return 0, defect(kmsg.Fetch, "at offset %d of partition %d brings nothing, %d times in a row, though the partition ends at %d", w.Next, w.Number, empty, w.End)
		}
		if batches, err = c.fetch(ctx, w.Partition, w.Next, time.Second, 1, fetchBytes); err != nil {
			return 0, err
		}
		fetched, after = decode(w.Partition, batches, w.Next, func(batch kgo.FetchBatchMetrics) {
			w.Batches++
			w.StoredBytes += int64(batch.CompressedBytes)
			w.PlainBytes += int64(batch.UncompressedBytes)
		})
		if fetched.Err != nil {
			return 0, defect(kmsg.Fetch, "at offset %d of partition %d brings records that cannot be decoded: %v", w.Next, w.Number, fetched.Err)
		}
		if after <= w.Next && batches.HighWatermark <= w.Next {
			return 0, fmt.Errorf("partition %d ended at %d, and now ends at %d", w.Number, w.End, batches.HighWatermark)
		}
	}
	for _, r := range fetched.Records {
		if r.Offset < w.End {
			visit(driver.Record{Topic: w.Topic, Partition: w.Number, Offset: r.Offset, Key: r.Key, Value: r.Value, Time: r.Timestamp})
		}
	}
	w.Next = after
	return int64(len(batches.RecordBatches)), nil
}

// decode also returns the offset to fetch next.
func decode(p Partition, answer *kmsg.FetchResponseTopicPartition, from int64, count func(kgo.FetchBatchMetrics)) (kgo.FetchPartition, int64) {
	options := kgo.ProcessFetchPartitionOpts{Topic: p.Topic, Partition: p.Number, Offset: from}
	if p.Committed {
		options.IsolationLevel = kgo.ReadCommitted()
	}
	return kgo.ProcessFetchPartition(options, answer, kgo.DefaultDecompressor(), count)
}

// endOfRecords is the offset after what a fetch has brought.
func endOfRecords(p Partition, answer *kmsg.FetchResponseTopicPartition, from int64) int64 {
	_, after := decode(p, answer, from, nil)
	return after
}

// fetchOffsets is a small fetch, made for the offsets in its answer. It needs no bytes, so Kafka answers at once. It still
// allows a wait, without which some brokers look for no records.
func (c *Client) fetchOffsets(ctx context.Context, p Partition, offset int64) (*kmsg.FetchResponseTopicPartition, error) {
	return c.fetch(ctx, p, offset, 5*time.Millisecond, 0, 64<<10)
}

func (c *Client) fetch(ctx context.Context, p Partition, offset int64, wait time.Duration, least, bytes int32) (*kmsg.FetchResponseTopicPartition, error) {
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = p.Number, offset, bytes
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), least, bytes
	request.IsolationLevel = p.isolation()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: p.Topic, TopicID: p.topicID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, c.broker(p.Leader))
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if partition.Partition == p.Number {
				return &partition, kerr.ErrorForCode(partition.ErrorCode)
			}
		}
	}
	return nil, cmp.Or(kerr.ErrorForCode(response.ErrorCode), errUntold)
}
