package hunt

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func TestAStoryShowsADuplicateHoweverOftenTheFirstCopyWasRead(t *testing.T) {
	reads := check.NewEvidence(func(yield func(history.Event, error) bool) {
		for _, offset := range []int64{11, 11, 11, 17} {
			if !yield(history.Event{Type: history.Process, ID: 5, Offset: offset}, nil) {
				return
			}
		}
	}, nil)
	operations, _ := operationsOf(reads, []check.Finding{{Text: "record 5 at offset 11 is also at offset 17"}})
	var offsets []int64
	for _, read := range operations {
		offsets = append(offsets, read.Offset)
	}
	require.Equal(t, []int64{11, 11, 17}, offsets)
}
