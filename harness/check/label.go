package check

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
)

// commonLabels are for the names that mean the same in every experiment.
var commonLabels = map[string]string{
	"lost": "records lost", "duplicated": "records duplicated", "repeated": "records processed twice", "skipped": "records skipped",
	"unprocessed": "records never processed", "processed": "records processed", "acked": "records acknowledged",
	"reordered": "records out of order", "out_of_order": "records out of order", "misplaced": "records not at their acknowledged offset",
	"errors": "sends that failed", "error_code": "refused with", "refused_but_written": "records refused, yet written",
	"two_owners": "partitions with two owners at once", "unowned": "time with no owner", "resumed_at": "offset that the successor began at",
	"lost_records": "which records were lost", "duplicated_records": "which records were duplicated", "log": "records in the log, in order",
	"isr_shrink": "time until the ISR shrank", "slowest_send": "slowest send", "smallest_isr": "fewest replicas in sync",
	"timeout_after": "time until the send timed out", "acks_all_timed_out": "sends with acks=all that timed out",
	"acked_after_recovery": "records acknowledged after the recovery", "offsets_after": "committed offsets afterwards",
	"committed_records": "records that read_committed shows", "commit_refused": "the commit was refused", "committed": "committed offset",
	"remaining": "records left in the log", "partitions_used": "partitions that got records",
}

// labelOf looks a name up whole, and then after each underscore: what comes before is the case, as in "acks_1_lost".
func labelOf(name string, own map[string]string) string {
	for variant, rest, more := "", name, true; more; {
		if label := cmp.Or(own[rest], commonLabels[rest]); label != "" {
			return strings.TrimSuffix(label+" ("+strings.TrimSpace(variant)+")", " ()")
		}
		var word string
		word, rest, more = strings.Cut(rest, "_")
		variant += word + " "
	}
	return ""
}

// Label gives the checks an experiment's own labels. See lab.Experiment's Labels.
func (v *Verdict) Label(own map[string]string) {
	for i, c := range v.Checks {
		if c.Kind != Precondition && c.Label == "" {
			v.Checks[i].Label = labelOf(c.Name, own)
		}
	}
}

// Title is what to call a check for people.
func (c Check) Title() string {
	if c.Kind == Precondition || strings.Contains(c.Name, " ") {
		return cmp.Or(c.Label, c.Name)
	}
	return cmp.Or(c.Label, labelOf(c.Name, nil), c.Name)
}

// Spelled is the check with Kafka's name for each error code.
func (c Check) Spelled() Check {
	for _, value := range []*string{&c.Expected, &c.Observed} {
		code, err := strconv.ParseInt(*value, 10, 16)
		if err != nil || !strings.HasSuffix(c.Name, "error_code") {
			continue
		}
		if named := kerr.TypedErrorForCode(int16(code)); named == nil {
			*value = "no error"
		} else if named.Code == int16(code) {
			*value = named.Message
		}
	}
	return c
}
