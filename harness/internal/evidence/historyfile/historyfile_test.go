package historyfile

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/history"
)

func TestRoundTrip(t *testing.T) {
	events := []history.Event{
		{T: 1, Type: history.Process},
		{T: 2, Type: history.Send, Key: new(""), Partition: 3, Offset: -1, ID: 9, Error: "<a>\n\"é\""},
		{T: 3, Type: history.Assign, Partitions: []int32{0, 2}},
		{T: 4, Type: "from a later release"},
	}
	path := filepath.Join(t.TempDir(), "history.jsonl")
	w, err := Create(path)
	require.NoError(t, err)
	for _, e := range events {
		require.NoError(t, w.Write(e))
	}
	require.NoError(t, w.Close())

	var got []history.Event
	for e, err := range Read(path) {
		require.NoError(t, err)
		got = append(got, e)
	}
	require.Equal(t, events, got)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(text), `{"t":1,"type":"process","partition":0,"offset":0,"id":0}`+"\n")
}

func TestDamageNamesItsLine(t *testing.T) {
	lastError := func(text string) (last error) {
		for _, err := range Decode(strings.NewReader(text)) {
			last = err
		}
		return last
	}
	require.NoError(t, lastError("{\"t\":1}\r\n"))
	require.ErrorIs(t, lastError("{\"t\":1}\n{\"t\":2"), ErrTorn)
	require.ErrorContains(t, lastError("{\"t\":1}\nnonsense\n{}\n"), "line 2")
	require.ErrorContains(t, lastError(strings.Repeat("x", maxLine+1)), "too long")
}

func TestRangesLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	var sent, unfolded []history.Event
	lines := 0
	ranges := Ranges{Emit: func(e history.Event) {
		lines++
		for i := range e.Records() {
			unfolded = append(unfolded, history.Event{Type: e.Type, ID: e.ID + i, Offset: e.Offset + i, Partition: e.Partition, Txn: e.Txn, Error: e.Error})
		}
	}}
	var e history.Event
	for range 2000 {
		e = history.Event{Type: history.Send, ID: e.ID + 1, Offset: e.Offset + 1, Partition: e.Partition, Txn: e.Txn}
		switch random.IntN(40) {
		case 0:
			e.ID++
		case 1:
			e.Offset++
		case 2:
			e.Partition++
		case 3:
			e.Error = "timed out"
		case 4:
			e.Txn += "x"
		}
		sent = append(sent, e)
		ranges.Add(e)
	}
	ranges.Flush()
	require.Equal(t, sent, unfolded)
	require.Less(t, lines, len(sent)/4)
}
