package watch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
)

// see is a proxy.Rewrite that changes nothing.
func (i *Instance) see(request kmsg.Request) func(kmsg.Response) {
	switch r := request.(type) {
	case *kmsg.MetadataRequest:
		return locked(i, i.learnTopics)
	case *kmsg.ProduceRequest:
		return i.seeProduce(r)
	case *kmsg.OffsetCommitRequest:
		return locked(i, func(answer *kmsg.OffsetCommitResponse) { i.seeCommit(r, answer) })
	case *kmsg.TxnOffsetCommitRequest:
		i.states.Touch(faults.OpenTransaction)
		i.seeCommitInTransaction(r)
	case *kmsg.EndTxnRequest:
		return locked(i, func(answer *kmsg.EndTxnResponse) { i.seeEnd(r, answer) })
	case *kmsg.JoinGroupRequest:
		i.seeJoin()
	case *kmsg.ConsumerGroupHeartbeatRequest:
		if r.MemberEpoch == 0 {
			i.seeJoin()
		}
	case *kmsg.ListOffsetsRequest:
		return locked(i, func(answer *kmsg.ListOffsetsResponse) { i.seeEnds(r, answer) })
	case *kmsg.FetchRequest:
		i.seeFetch(r)
	}
	return nil
}

func locked[R kmsg.Response](i *Instance, see func(R)) func(kmsg.Response) {
	return func(answer kmsg.Response) {
		i.mu.Lock()
		defer i.mu.Unlock()
		see(answer.(R))
	}
}

// learnTopics is for the newer versions of requests, which name a topic by its id alone.
func (i *Instance) learnTopics(answer *kmsg.MetadataResponse) {
	for _, t := range answer.Topics {
		if t.Topic != nil {
			i.topics[t.TopicID], i.absent[*t.Topic] = *t.Topic, t.ErrorCode == kerr.UnknownTopicOrPartition.Code
		}
	}
}

func (w *Watch) place(topic string, id [16]byte, partition int32) driver.Place {
	return driver.Place{Topic: cmp.Or(topic, w.topics[id]), Partition: partition}
}

// batch is the ids that a Produce has for one partition.
type batch struct {
	ids    *roaring.Bitmap
	listed bool
	// by is nil outside a transaction.
	by *producer
}

func (i *Instance) seeProduce(r *kmsg.ProduceRequest) func(kmsg.Response) {
	i.states.Touch(faults.Producing)
	if r.TransactionID != nil {
		i.states.Touch(faults.OpenTransaction)
	}
	if i.identify == nil {
		return nil
	}
	batches := map[driver.Place]batch{}
	for _, t := range r.Topics {
		for _, p := range t.Partitions {
			i.mu.Lock()
			place := i.place(t.Topic, t.TopicID, p.Partition)
			i.mu.Unlock()
			batches[place] = i.decode(place.Topic, p.Records) // Not under the lock: it may ask a registry.
		}
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	for place, b := range batches {
		i.offer(place.Topic, b)
		if r.Acks == 0 {
			i.confirm(b, r.Acks)
		}
	}
	return locked(i, func(answer *kmsg.ProduceResponse) {
		for _, t := range answer.Topics {
			for _, p := range t.Partitions {
				if b, asked := batches[i.place(t.Topic, t.TopicID, p.Partition)]; asked && p.ErrorCode == 0 {
					i.confirm(b, r.Acks)
				}
			}
		}
	})
}

func (i *Instance) decode(topic string, records []byte) batch {
	b := batch{ids: roaring.New()}
	decoded, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Topic: topic}, &kmsg.FetchResponseTopicPartition{RecordBatches: records}, kgo.DefaultDecompressor(), nil)
	for _, record := range decoded.Records {
		if id, listed := i.identify(record); id >= 0 && id < roaring.MaxUint32 {
			b.listed = listed
			b.ids.Add(uint32(id))
		}
		if record.Attrs.IsTransactional() {
			b.by = &producer{record.ProducerID, record.ProducerEpoch}
		}
	}
	return b
}

func (i *Instance) offer(topic string, b batch) {
	switch {
	case b.ids.IsEmpty():
	case !b.listed:
		setOf(i.elsewhere, topic).Or(b.ids)
	default:
		i.sent.Or(b.ids)
	}
}

func (i *Instance) confirm(b batch, acks int16) {
	if !b.listed {
		return
	}
	i.endsEarly = i.endsEarly || i.passed.Intersects(b.ids)
	switch {
	case b.by != nil:
		i.transactional.Or(b.ids)
		setOf(i.open, *b.by).Or(b.ids)
		return
	case acks >= 0:
		setOf(i.weak, fmt.Sprint(acks)).Or(b.ids)
	default:
		i.durable.Or(b.ids)
	}
	i.written.Or(b.ids)
}

func setOf[K comparable](sets map[K]*roaring.Bitmap, key K) *roaring.Bitmap {
	if sets[key] == nil {
		sets[key] = roaring.New()
	}
	return sets[key]
}

func (i *Instance) seeEnd(r *kmsg.EndTxnRequest, answer *kmsg.EndTxnResponse) {
	if answer.ErrorCode != 0 {
		return
	}
	by := producer{r.ProducerID, r.ProducerEpoch}
	if r.Commit {
		i.states.Touch(faults.Committing)
		i.durable.Or(setOf(i.open, by))
		i.written.Or(i.open[by])
	}
	delete(i.open, by)
}

// seeCommit does not ask whose group it is: an app that commits on an input has been given it.
func (i *Instance) seeCommit(r *kmsg.OffsetCommitRequest, answer *kmsg.OffsetCommitResponse) {
	accepted := map[driver.Place]bool{}
	for _, t := range answer.Topics {
		for _, p := range t.Partitions {
			accepted[i.place(t.Topic, t.TopicID, p.Partition)] = p.ErrorCode == 0
		}
	}
	for _, t := range r.Topics {
		for _, p := range t.Partitions {
			if place := i.place(t.Topic, t.TopicID, p.Partition); accepted[place] {
				i.states.Touch(faults.Committing)
				i.committed[place] = true
				i.pass(place, p.Offset, i.finish)
			}
		}
	}
}

// seeCommitInTransaction finishes only the records whose output is in no transaction. For the others, output and commit take effect together or not at all.
func (i *Instance) seeCommitInTransaction(r *kmsg.TxnOffsetCommitRequest) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, t := range r.Topics {
		for _, p := range t.Partitions {
			place := i.place(t.Topic, t.TopicID, p.Partition)
			i.committed[place] = true
			i.pass(place, p.Offset, func(id uint32) {
				if !i.transactional.Contains(id) {
					i.finish(id)
				}
			})
		}
	}
}

// pass takes a partition's records below an offset off its list.
func (w *Watch) pass(place driver.Place, offset int64, visit func(id uint32)) {
	list := w.uncommitted[place]
	for ; len(list) > 0 && list[0].offset < offset; list = list[1:] {
		visit(list[0].id)
	}
	w.uncommitted[place] = list
}

func (i *Instance) seeJoin() {
	i.states.Touch(faults.Rebalance)
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.reading)
}

func (i *Instance) seeEnds(r *kmsg.ListOffsetsRequest, answer *kmsg.ListOffsetsResponse) {
	const latest = -1
	var asked []driver.Place
	for _, t := range r.Topics {
		for _, p := range t.Partitions {
			if p.Timestamp == latest {
				asked = append(asked, driver.Place{Topic: t.Topic, Partition: p.Partition})
			}
		}
	}
	for _, t := range answer.Topics {
		for _, p := range t.Partitions {
			if place := (driver.Place{Topic: t.Topic, Partition: p.Partition}); p.ErrorCode == 0 && slices.Contains(asked, place) {
				i.ends[place] = p.Offset
			}
		}
	}
}

// seeFetch finds a reader that begins at the end of a partition: nothing is committed, it has asked for the end, and its first fetch is from there.
func (i *Instance) seeFetch(r *kmsg.FetchRequest) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, t := range r.Topics {
		for _, p := range t.Partitions {
			place := i.place(t.Topic, t.TopicID, p.Partition)
			if end, asked := i.ends[place]; asked && end == p.FetchOffset && !i.committed[place] && !i.reading[place] {
				i.pass(place, end, func(id uint32) { i.skipped.add(i.now(), id, i.written) })
			}
			delete(i.ends, place)
			i.fetched[place], i.reading[place] = true, true
		}
	}
}
