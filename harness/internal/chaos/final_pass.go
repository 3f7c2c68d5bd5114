package chaos

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/topic"
)

// readInputs takes a final pass, to find what Kafka has lost. Trimmed means that retention may have taken some records.
func (r *trial) readInputs() (stored *roaring.Bitmap, trimmed bool) {
	r.t.Step("read the input again")
	stored = roaring.New()
	for i, input := range r.AllInputs() {
		if !input.Compacted() && r.readInput(r.inputs[i], stored) && r.mayExpire(r.inputs[i]) {
			trimmed = true
		}
	}
	return stored, trimmed
}

// readInput is true if a partition does not start at zero.
func (r *trial) readInput(input *topic.Topic, stored *roaring.Bitmap) (trimmed bool) {
	ranges, next := newRangeWriter(r.t), map[int32]int64{}
	r.t.Reach("the input is read to its end", func(context.Context) error {
		ctx := r.t.Context() // A long topic needs more time than one look has.
		partitions, err := r.env.Admin.Partitions(ctx, input.Name())
		for _, p := range partitions {
			w, errWindow := r.env.Admin.Readable(ctx, p)
			trimmed = trimmed || w.Next > 0
			// Another try goes on where the last one stopped, as a pass must not go back.
			for w.Next = max(w.Next, next[p.Number]); errWindow == nil && w.Next < w.End; {
				_, errWindow = r.env.Admin.Advance(ctx, &w, func(record driver.Record) {
					if id := r.records.InValue(record.Value); r.tracker.first <= id && id < r.tracker.last {
						stored.Add(uint32(id))
						ranges.add(history.Event{T: r.t.Now(), Type: history.Read, Name: fates.FinalPass, Topic: input.Label(), Partition: p.Number, Offset: record.Offset, ID: id})
					}
				})
			}
			next[p.Number], err = w.Next, errors.Join(err, errWindow)
		}
		return err
	})
	ranges.flush()
	for partition, end := range next {
		r.t.Record(history.Event{Type: history.ReadEnd, Name: fates.FinalPass, Topic: input.Label(), Partition: partition, Offset: end})
	}
	return trimmed
}

// mayExpire is false if no record of an input is old enough for retention, and its size has no limit.
func (r *trial) mayExpire(input *topic.Topic) bool {
	told, _ := r.env.TopicSettings(r.t.Context(), input.Name()) // What is not known may be short.
	settings := driver.Settings(told)
	kept := settings.Number("retention.ms")
	return settings["retention.bytes"] != "-1" || kept >= 0 && int64(kept) <= r.t.Now().Milliseconds()
}
