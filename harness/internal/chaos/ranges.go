package chaos

import (
	"slices"

	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

// mostWaiting bounds the records that a rangeWriter holds, and so the length of a line.
const mostWaiting = 1 << 16

// rangeWriter folds each partition's sends, reads or rows into ranges. As keys take turns, a partition's
// ids rise by strides that repeat, and a range needs only one round of them. It is not safe for concurrent use.
type rangeWriter struct {
	t       *lab.T
	open    map[stream]*openRange
	waiting int
	// partitionOf is where each subject of keepOrder was read since the last flush.
	partitionOf map[int64]int32
}

type stream struct {
	kind      history.Type
	status    history.Status
	topic     string
	partition int32
}

type openRange struct {
	history.Event
	lastID int64
}

func newRangeWriter(t *lab.T) *rangeWriter {
	return &rangeWriter{t: t, open: map[stream]*openRange{}, partitionOf: map[int64]int32{}}
}

// add dates a range by its last acknowledgement or its first read, so that no read seems to follow a send that it did not.
func (w *rangeWriter) add(e history.Event) {
	at := stream{e.Type, e.Status, e.Topic, e.Partition}
	if r := w.open[at]; r != nil && r.Name == e.Name && (r.Offset < 0 && e.Offset < 0 || r.Offset >= 0 && e.Offset == r.Offset+r.Records()) {
		r.Count, r.Strides, r.lastID = r.Records()+1, append(r.Strides, e.ID-r.lastID), e.ID
		if e.Type == history.Send {
			r.T = e.T
		}
	} else {
		w.write(r)
		w.open[at] = &openRange{e, e.ID}
	}
	if w.waiting++; w.waiting == mostWaiting {
		w.flush()
	}
}

// keepOrder comes before a read whose order against others of its subject counts, even in another partition.
func (w *rangeWriter) keepOrder(subject int64, partition int32) {
	if other, read := w.partitionOf[subject]; read && other != partition {
		w.flush()
	}
	w.partitionOf[subject] = partition
}

func (w *rangeWriter) flush() {
	for _, r := range w.open {
		w.write(r)
	}
	clear(w.open)
	w.waiting, w.partitionOf = 0, map[int64]int32{}
}

func (w *rangeWriter) write(r *openRange) {
	if r == nil {
		return
	}
	if r.Strides = shortestRound(r.Strides); slices.Equal(r.Strides, []int64{1}) {
		r.Strides = nil
	}
	w.t.Record(r.Event)
}

// shortestRound is the shortest prefix that gives s when repeated, by the failure function of Knuth, Morris and Pratt.
func shortestRound(s []int64) []int64 {
	border, n := make([]int, len(s)), 0
	for i := 1; i < len(s); i++ {
		for n > 0 && s[i] != s[n] {
			n = border[n-1]
		}
		if s[i] == s[n] {
			n++
		}
		border[i] = n
	}
	return s[:len(s)-n]
}
