package chaos

import (
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/internal/chaos/app"
)

// query is the source for a store outside Kafka, whose ids the user's command prints.
type query struct {
	*trial
	setting app.Setting
}

func (r *trial) newQuery() *query {
	q := &query{trial: r, setting: r.setting()}
	// This may fail: the app has yet to make its table.
	if stale, _ := q.ask(); !stale.IsEmpty() {
		r.t.Must(fmt.Errorf("the output command prints %s before any was sent, and they would hide a loss; empty the store before each run, or keep it in {dir}",
			english.Plural(int(stale.GetCardinality()), "id", "")))
	}
	return q
}

// each runs under the attempt's context, and not a look's: a large table may need longer than one look has.
func (q *query) each(visit func(arrival)) error {
	return q.program.Query(q.t.Context(), q.setting, func(line []byte) { visit(arrival{id: q.records.InText(line), text: line}) })
}

func (q *query) ask() (*roaring.Bitmap, error) {
	ids := roaring.New()
	err := q.each(func(s arrival) {
		switch {
		case s.id >= 0 && s.id < roaring.MaxUint32:
			ids.Add(uint32(s.id))
		case !q.ready.Load():
			q.tracker.arrive(s) // For the message, if the app never gets ready.
		}
	})
	return ids, err
}

func (q *query) look(context.Context) error {
	ids, err := q.ask()
	if err == nil {
		q.tracker.setQueried(ids)
	}
	return err
}

// close asks once more, and only this answer goes into the history.
func (q *query) close() {
	q.tracker.setQueried(roaring.New())
	q.t.Must(q.each(q.tracker.arrive))
}
