package chaos

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/kafka/driver"
)

// lag is nil once the app has shown that it is done with all of its input. An app that has never committed has lag that means nothing.
func (r *trial) lag(ctx context.Context) (commits bool, lag error) {
	switch {
	case r.App == nil:
		return false, nil
	case r.Load.Direct():
		return false, r.flowsAgain(ctx)
	}
	for i, input := range r.AllInputs() {
		if input.Compacted() {
			continue // A global table is read by no group.
		}
		name := r.inputs[i].Name()
		committed, err := r.env.Admin.Committed(ctx, r.group, name)
		if err != nil {
			return true, fmt.Errorf("the group's offsets are not known: %w", err)
		}
		commits = commits || moved(committed)
		if err := r.env.Admin.Reached(ctx, name, committed); err != nil && lag == nil {
			lag = fmt.Errorf("the app still has lag on {%s}: %w; raise drain, or look at its log", input.Placeholder(), err)
		}
		if r.App.NewGroup && r.hasUncommitted(ctx, name, committed) {
			r.feed.sendRound()
		}
	}
	switch {
	case !commits:
		return false, errors.New("the app has committed nothing as $KAFKALAB_GROUP, and only commits show that it is done with a record")
	case lag != nil:
		return true, lag
	}
	return true, r.repartitionLag(ctx)
}

// hasUncommitted says whether a partition has records and no commit. An app that began at its end has nothing to commit there, until more come.
func (r *trial) hasUncommitted(ctx context.Context, topic string, committed map[int32]int64) bool {
	ends, _ := r.env.Admin.ListedHighWatermarks(ctx, topic) // The next look asks again.
	for partition, end := range ends[topic] {
		if _, has := committed[partition]; !has && end > 0 {
			return true
		}
	}
	return false
}

// flowsAgain stands for commits where the load goes to the app: records that are sent after it have come through every instance.
func (r *trial) flowsAgain(ctx context.Context) error {
	if !r.FollowsIDs() {
		return nil
	}
	if err := r.tracker.everyPartitionArrived(); err != nil {
		if r.tracker.totals().missing > 0 || r.Expects(fates.Duplicated) || r.rules != nil {
			r.feed.sendRound()
			return fmt.Errorf("since the load ended, %w; raise drain, or look at the app's log", err)
		}
		return nil
	}
	return r.groupHasFormed(ctx)
}

// repartitionLag is for Kafka Streams, which commits its input once that is in a topic of its own, and may still have to process it from there.
func (r *trial) repartitionLag(ctx context.Context) error {
	topics, _ := r.env.Admin.Topics(ctx) // A login that may not list them has no such topics.
	for _, name := range topics {
		if !strings.HasPrefix(name, r.group+"-") || !strings.HasSuffix(name, repartitionEnding) {
			continue
		}
		committed, errCommitted := r.env.Admin.Committed(ctx, r.group, name)
		partitions, errPartitions := r.env.Admin.Partitions(ctx, name)
		if err := errors.Join(errCommitted, errPartitions); err != nil {
			return err
		}
		// A commit stays behind the end where that is a transaction's marker, or was aborted. Only a record is lag.
		for _, p := range partitions {
			p.Committed = true
			w, err := r.env.Admin.Readable(ctx, p)
			unread := false
			for w.Next = max(w.Next, committed[p.Number]); err == nil && !unread && w.Next < w.End; {
				_, err = r.env.Admin.Advance(ctx, &w, func(driver.Record) { unread = true })
			}
			if unread {
				err = fmt.Errorf("the app still has lag on %s; raise drain, or look at its log", r.unfilled(name))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// hasCommitted says whether the group's offsets have moved from the start.
func (r *trial) hasCommitted(ctx context.Context) bool {
	committed, _ := r.env.Admin.Committed(ctx, r.group, r.inputs[0].Name())
	return moved(committed)
}

func moved(committed map[int32]int64) bool {
	for _, offset := range committed {
		if offset > 0 {
			return true
		}
	}
	return false
}
