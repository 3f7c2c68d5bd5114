package historyfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/history"
)

func TestOldEventsAreReadAsTodays(t *testing.T) {
	for fields, want := range map[string]history.Event{
		`"mark","name":"load began","id":7,"value":20`:                                 {Type: history.Load, ID: 7, Value: 20},
		`"mark","name":"workers","count":2`:                                            {Type: history.Workers, Count: 2},
		`"mark","name":"acked records","key":"p","count":2`:                            {Type: history.Confirmed, Name: "p", Count: 2},
		`"mark","name":"read records","key":"p","group":"g"`:                           {Type: history.Received, Name: "p", Group: "g"},
		`"mark","name":"drained","error":"lag"`:                                        {Type: history.Unproven, Text: "lag"},
		`"mark","name":"loss unproven","error":"lag"`:                                  {Type: history.Unproven, Text: "lag"},
		`"mark","name":"caveat","actor":"w","error":"Slow."`:                           {Type: history.Caveat, Actor: "w", Text: "Slow."},
		`"mark","name":"example","actor":"failed","error":"big"`:                       {Type: history.Example, Name: "failed", Text: "big"},
		`"fate","name":"failed","id":7,"count":2`:                                      {Type: history.Send, Status: history.Rejected, ID: 7, Count: 2, Offset: -1},
		`"fate","name":"arrived","id":7`:                                               {Type: history.Row, Name: "arrived", ID: 7, Offset: -1},
		`"fate","name":"stored","id":7`:                                                {Type: history.Row, Name: "final", ID: 7, Offset: -1},
		`"fate","name":"late","id":7`:                                                  {Type: history.Fate, Name: "late", ID: 7, Offset: -1},
		`"mark","name":"fault over","actor":"app-1","settings":{"planned":"kill app"}`: {Type: history.Scheduled, Name: "kill app", Actor: "app-1"},
		`"mark","name":"workers"`:                                                      {Type: history.Mark, Name: "workers"},
		`"mark","name":"caveat"`:                                                       {Type: history.Mark, Name: "caveat"},
	} {
		var got []history.Event
		for e, err := range Decode(strings.NewReader(`{"type":` + fields + "}\n")) {
			require.NoError(t, err)
			got = append(got, e)
		}
		assert.Equal(t, []history.Event{want}, got, fields)
	}
}
