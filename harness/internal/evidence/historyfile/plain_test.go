package historyfile

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/history"
)

var plainEvent = history.Event{
	T: 12, Type: history.Send, Case: "c", Actor: "a", Name: "n", Topic: "t", Group: "g", Partition: 3, Offset: -1, ID: 7,
	Count: 2, Key: new(""), Txn: "x", ReadCommitted: true, Start: 5, Status: history.Acked,
}

func TestARecordsLineIsPlain(t *testing.T) {
	line, err := json.Marshal(plainEvent)
	require.NoError(t, err)
	var got history.Event
	require.True(t, new(plainParser).parse(line, &got))
	require.Equal(t, plainEvent, got)
}

func FuzzPlainParserAgreesWithJSON(f *testing.F) {
	whole, err := json.Marshal(plainEvent)
	require.NoError(f, err)
	for _, line := range []string{
		string(whole), ``, `{}`, `{"t":1,}`, `{"t":01}`, `{"t":-}`, `{"t":1.5}`, `{"t":1}}`, `{"t":1,"t":2}`, `{"id":9223372036854775808}`,
		`{"partition":2147483648}`, `{"key":"a\"b"}`, `{"key":"a\\"}`, `{"key":null}`, "{\"key\":\"\xff\"}", `{"read_committed":false}`,
	} {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var got, want history.Event
		if new(plainParser).parse(line, &got) {
			require.NoError(t, json.Unmarshal(line, &want))
			require.Equal(t, want, got)
		}
	})
}
