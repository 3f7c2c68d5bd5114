package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/kafka/driver"
)

// lag is nil once the app has shown that it is done with all of its input. Commits is false for an app that has never committed, whose lag proves nothing.
func (r *trial) lag(ctx context.Context) (commits bool, lag error) {
	switch {
	case r.App == nil:
		return false, nil
	case r.Load.Direct():
		return false, cmp.Or(r.flowsAgain(ctx), r.innerLag(ctx))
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
		commits = commits || anyPastStart(committed)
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
	return true, r.innerLag(ctx)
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

// flowsAgain takes the place of commits where the load goes to the app. It holds when records sent after the load have come through every instance.
func (r *trial) flowsAgain(ctx context.Context) error {
	if !r.awaitsMore() {
		return nil
	}
	if err := r.tracker.everyPartitionArrived(); err != nil && r.FollowsIDs() {
		r.feed.sendRound()
		return fmt.Errorf("since the load ended, %w; raise drain, or look at the app's log", err)
	}
	return r.groupHasFormed(ctx)
}

// awaitsMore says whether further output could change the verdict.
func (r *trial) awaitsMore() bool {
	return r.tracker.totals().missing > 0 || r.Expects(fates.Duplicated) || r.rules != nil
}

// innerLag is the lag on topics through which an app passes records to itself. It commits such records on its input before it is done with them.
func (r *trial) innerLag(ctx context.Context) error {
	if !r.awaitsMore() {
		return nil
	}
	topics, _ := r.env.Admin.Topics(ctx) // The lab knows no other way to find them.
	for _, name := range topics {
		if group := r.readerOf(ctx, name); group != "" {
			if err := r.unreadIn(ctx, name, group); err != nil {
				return err
			}
		}
	}
	return nil
}

// readerOf is the group with which the app reads a topic that it passes records through, and empty for any other topic.
func (r *trial) readerOf(ctx context.Context, topic string) string {
	if strings.HasPrefix(topic, r.group+"-") && strings.HasSuffix(topic, repartitionEnding) {
		return r.group // Kafka Streams.
	}
	for _, input := range r.inputs {
		ending, derived := strings.CutPrefix(topic, input.Name())
		if !derived || r.outputs[topic] != nil || ending == "" && !r.Load.Direct() || ending != "" && unicode.IsDigit(rune(ending[0])) {
			continue
		}
		// Spring gives a retry topic and its group the same ending.
		if exists, _ := r.env.Admin.GroupExists(ctx, r.group+ending); exists && ending != "" {
			return r.group + ending
		}
		if committed, _ := r.env.Admin.Committed(ctx, r.group, topic); len(committed) > 0 {
			return r.group
		}
	}
	return ""
}

// unreadIn fails if a record lies past the group's commit. Offsets alone cannot tell: a commit rightly stays behind a transaction's marker and aborted records.
func (r *trial) unreadIn(ctx context.Context, topic, group string) error {
	committed, errCommitted := r.env.Admin.Committed(ctx, group, topic)
	partitions, errPartitions := r.env.Admin.Partitions(ctx, topic)
	if err := errors.Join(errCommitted, errPartitions); err != nil {
		return err
	}
	for _, p := range partitions {
		p.Committed = true
		w, err := r.env.Admin.Readable(ctx, p)
		unread := false
		for w.Next = max(w.Next, committed[p.Number]); err == nil && !unread && w.Next < w.End; {
			_, err = r.env.Admin.Advance(ctx, &w, func(driver.Record) { unread = true })
		}
		if unread {
			err = fmt.Errorf("the app still has lag on %s; raise drain, or look at its log", r.withPlaceholder(topic))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hasCommitted says whether the group's offsets have moved from the start.
func (r *trial) hasCommitted(ctx context.Context) bool {
	committed, _ := r.env.Admin.Committed(ctx, r.group, r.inputs[0].Name())
	return anyPastStart(committed)
}

func anyPastStart(committed map[int32]int64) bool {
	for _, offset := range committed {
		if offset > 0 {
			return true
		}
	}
	return false
}
