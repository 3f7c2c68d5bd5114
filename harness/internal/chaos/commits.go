package chaos

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/evidence/fates"
)

const (
	commitInterval = 200 * time.Millisecond
	commitTimeout  = 5 * time.Second
)

// commitWatch commits for the lab's own reader. Before each commit it checks that the last is still there: the new one would hide its loss.
type commitWatch struct {
	*trial
	// mu is held from the question to the commit's answer.
	mu sync.Mutex
	// floor is the least that each partition's committed offset may be.
	floor map[int32]int64
}

func (w *commitWatch) run(client *kgo.Client) error {
	for await.Sleep(w.t.Context(), commitInterval) {
		w.commit(w.t.Context(), client)
	}
	return nil
}

func (w *commitWatch) onRevoked(_ context.Context, client *kgo.Client, _ map[string][]int32) {
	w.commit(w.t.Context(), client)
}

// commit asks through the reader's own client, and so asks the coordinator that acknowledged, or a later one.
func (w *commitWatch) commit(ctx context.Context, client *kgo.Client) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	if w.check(ctx, client) != nil {
		return
	}
	offsets := client.UncommittedOffsets()
	if len(offsets) == 0 {
		return
	}
	asked := offsets[w.inputs[0].Name()]
	for partition, at := range asked {
		// After a truncation the reader itself goes back, and even a commit that fails may take effect.
		w.floor[partition] = min(w.floor[partition], at.Offset)
	}
	client.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, answer *kmsg.OffsetCommitResponse, err error) {
		if err != nil {
			return
		}
		for _, topic := range answer.Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode == 0 {
					w.floor[p.Partition] = asked[p.Partition].Offset
				}
			}
		}
	})
}

// check records each committed offset that is below its floor. It fails while the coordinator does not answer. It needs the lock.
func (w *commitWatch) check(ctx context.Context, client *kgo.Client) error {
	wanted := kmsg.OffsetFetchRequestTopic{Topic: w.inputs[0].Name(), Partitions: slices.Sorted(maps.Keys(w.floor))}
	if len(wanted.Partitions) == 0 {
		return nil
	}
	// Without RequireStable, a new coordinator answers as of its high watermark, which may be behind a commit that it has.
	request := kmsg.OffsetFetchRequest{Group: w.group, Topics: []kmsg.OffsetFetchRequestTopic{wanted}, RequireStable: true}
	answer, err := request.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	err = kerr.ErrorForCode(answer.ErrorCode)
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			if floor := w.floor[p.Partition]; err == nil && max(p.Offset, 0) < floor {
				w.t.Mark(fates.LostCommitMark)
				w.tracker.example(fates.LostCommits, "partition %d was back at offset %d %s, after a commit of %d had been acknowledged", p.Partition, p.Offset, w.when(), floor)
				w.floor[p.Partition] = p.Offset
			}
		}
	}
	return err
}
