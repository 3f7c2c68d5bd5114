package judge

import (
	"fmt"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func keyOf(e history.Event) string {
	if e.Key == nil {
		return "none"
	}
	return fmt.Sprintf("%.40q", *e.Key)
}

// unsent describes each place in the log that was read with a record that was not sent so.
func unsent(e *check.Evidence) (cases []string) {
	keys := map[int64]string{}
	for send := range e.Events(history.Send) {
		keys[send.ID] = keyOf(send)
	}
	told := map[[2]int64]bool{}
	for read := range e.Events(history.Process, history.Read) {
		for id, offset := range read.Positions() {
			key, sent := keys[id]
			why := read.Text
			if !sent {
				why = "no send has its number"
			} else if key != keyOf(read) {
				why = fmt.Sprintf("its key is %s, and was sent as %s", keyOf(read), key)
			}
			if at := [2]int64{int64(read.Partition), offset}; why != "" && !told[at] {
				told[at], cases = true, append(cases, fmt.Sprintf("record %d at offset %d of partition %d: %s", id, offset, read.Partition, why))
			}
		}
	}
	return cases
}

// processing describes the records that the group's last offsets cover, and that no member
// processed, or none in a transaction that may have committed; and those that two committed transactions processed.
func processing(e *check.Evidence) (skipped, repeated []string) {
	ends := map[string]history.Event{}
	for end := range e.Events(history.Transaction) {
		ends[end.Txn] = end
	}
	processed, committedIn := map[int64]bool{}, map[int64]string{}
	for p := range e.Events(history.Process) {
		end := ends[p.Txn]
		if p.Group == "" || p.Txn != "" && (end.Name != "commit" || end.Status == history.Rejected) {
			continue
		}
		if processed[p.ID] = true; end.Status != history.Acked {
			continue
		}
		if first, twice := committedIn[p.ID]; twice {
			repeated = append(repeated, fmt.Sprintf("record %d, in %s and %s", p.ID, first, p.Txn))
		}
		committedIn[p.ID] = p.Txn
	}

	committed := map[int32]int64{}
	for offset := range e.Events(history.Committed) {
		if offset.Name == Final {
			committed[offset.Partition] = offset.Offset
		}
	}
	for read := range e.Events(history.Read) {
		for id, offset := range read.Positions() {
			if read.Name == Final && read.ReadCommitted == (len(ends) > 0) && offset < committed[read.Partition] && !processed[id] {
				skipped = append(skipped, fmt.Sprintf("record %d at offset %d of partition %d", id, offset, read.Partition))
			}
		}
	}
	return skipped, repeated
}
