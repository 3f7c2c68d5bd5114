package partition

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"kafkalab/harness/internal/report/terminal"
)

// WriteTable prints the report for a person.
func (r *TopicReport) WriteTable(out io.Writer, style terminal.Style) error {
	p := newPage(out, style)
	p.line("Topic %s: %s on %s, with %s; %s nil and %s empty", showKey(r.Topic), counted(r.Records, "record"),
		counted(r.Partitions, "partition"), counted(r.DistinctKeys, "distinct key"), number(r.NilKeys), number(r.EmptyKeys))
	if r.UnreadOffsets > 0 {
		p.line("This is a sample from the end of each partition: %s stayed unread, and may hold more split keys. Raise --max-records or --max-read to see them.",
			counted(r.UnreadOffsets, "offset"))
	}
	if r.Keyed == 0 {
		p.line("No record that was read has a key to go by.")
		return p.close()
	}
	r.writeExplanations(p)
	r.writeSplits(p)
	writeAgreements(p, r.Agreements)

	p.heading("Records read from each partition")
	rows, most := rowsFor(r.Counts), slices.Max(r.Counts)
	for _, n := range rows {
		p.row(fmt.Sprint(n), bar(r.Counts[n], most)+" "+number(r.Counts[n]))
	}
	noteHiddenRows(p, len(rows), r.Partitions)
	return p.close()
}

func (r *TopicReport) writeExplanations(p *page) {
	if r.Partitions == 1 {
		p.line("With one partition, every partitioner fits.")
		return
	}
	p.heading("What explains the records with keys")
	for _, fit := range r.Explanations {
		when := "at " + counted(fit.Partitions, "partition")
		if fit.Partitions < r.Partitions {
			when += ", before the topic grew"
		}
		p.row(fit.Hash, when, share(fit.Records, r.Keyed), listOf(fit.Clients, 3))
	}
	switch {
	case len(r.Explanations) == 0 && len(r.Fits) > 0 && r.Fits[0].Records == r.Keyed:
		p.line("  %s fits every record, but with so few keys that may be chance.", r.Fits[0].Hash)
	case r.Unexplained > 0:
		p.line("  No partitioner explains %s better than chance. A producer may choose partitions itself, or the keys are too few to tell.", share(r.Unexplained, r.Keyed))
	}
	p.heading("Records that are where each hash puts them today; chance gives %s", percent(1, int64(r.Partitions)))
	for _, fit := range r.Fits {
		p.row(fit.Hash, share(fit.Records, r.Keyed), listOf(fit.Clients, 3))
	}
}

func (r *TopicReport) writeSplits(p *page) {
	if r.SplitKeys == 0 {
		p.heading("No key that was read is split across partitions")
		return
	}
	p.heading("Keys that are split across partitions, and so have no order: %s", share(r.SplitKeys, r.DistinctKeys))
	for _, split := range r.Splits {
		var places []string
		for _, place := range split.Places {
			places = append(places, fmt.Sprintf("%s on %d (%s)", number(place.Records), place.Partition, cmp.Or(strings.Join(place.Fits, " or "), "unexplained")))
		}
		p.row(showKey(split.Key), listOf(places, 4))
	}
	if hidden := r.SplitKeys - int64(len(r.Splits)); hidden > 0 {
		p.line("  and %s more, with no more records than these", number(hidden))
	}
}
