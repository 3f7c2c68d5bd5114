package targets

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
)

func outcomesIn(u *usertest.User, folder string) map[string]string {
	outcomes := map[string]string{}
	for _, r := range u.Stored(folder).Results {
		outcomes[r.Experiment+" "+r.Client] = r.Outcome
	}
	return outcomes
}

func TestTheProtocolChecksRunOnceAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t)
	output := u.Run(1, d.Args("run", "protocol", "--out", "run")...).Stdout.String()
	require.Empty(t, d.Holds())

	outcomes := outcomesIn(u, "run")
	require.Len(t, outcomes, len(u.Stored("run").Results))
	require.Greater(t, len(outcomes), 40)
	for name, outcome := range outcomes {
		// kfake's own defects.
		fails := name == "protocol/offset-fetch-none none" || name == "protocol/produce-log-append-time none"
		require.Equal(t, map[bool]string{true: "fail", false: "pass"}[fails], outcome, name)
	}
	require.Contains(t, output, "PASS protocol/produce-null-key: differs from Kafka; error: no error, where Kafka gives INVALID_RECORD (87)\n")
	require.NotContains(t, u.Run(1, "verify", "run").Stdout.String(), "the history gives")
	require.Regexp(t, `\n\d+ checks of the protocol +none +\d+ `, u.Run(0, "run", "protocol", "--dry-run").Stdout.String())
}

func TestAFailedRequestIsShownAndBlocksWhatRestsOnIt(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t)
	usertest.On(d, kmsg.JoinGroup, func(request *kmsg.JoinGroupRequest) kmsg.Response {
		answer := request.ResponseKind().(*kmsg.JoinGroupResponse)
		answer.ErrorCode, answer.LeaderID = kerr.UnknownServerError.Code, "<script>\x1b[2J"
		return answer
	})
	run := u.Run(1, d.Args("run", "delivery/commit-after", "order/per-key", "protocol/group-join", "--client", "franz-go", "--out", "run")...)
	require.Equal(t, map[string]string{
		"protocol/group-join none": "fail", "delivery/commit-after franz-go": "skip", "order/per-key franz-go": "pass",
	}, outcomesIn(u, "run"))

	for _, shown := range []string{run.Stdout.String(), u.Read("run/report.md"), u.Read("run/report.html"), u.Read("run/junit.xml")} {
		for _, part := range []string{"blocked by protocol/group-join", "JoinGroup v5 {Group: ", "ErrorCode: -1 (UNKNOWN_SERVER_ERROR)", "kafkalab run protocol/group-join --bootstrap " + d.Hosts()} {
			require.Contains(t, shown, part)
		}
		require.NotContains(t, shown, "\x1b")
	}
	require.Contains(t, u.Read("run/report.html"), "&lt;script&gt;")
}

func TestABadAnswerIsAFailThatNamesTheRequest(t *testing.T) {
	t.Parallel()
	for observed, answer := range map[string]func() (kmsg.Response, error){
		"a closed connection":                        func() (kmsg.Response, error) { return nil, errors.New("hang up") },
		"an answer that cannot be read as version 1": func() (kmsg.Response, error) { return &kmsg.HeartbeatResponse{}, nil },
	} {
		u, d := usertest.New(t), usertest.NewDouble(t)
		d.ControlKey(kmsg.DeleteRecords.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			response, err := answer()
			return response, err, true
		})
		u.Run(1, d.Args("run", "protocol/delete-records", "--out", "run")...)
		require.Equal(t, "DeleteRecords v1, answer: expected one that is well-formed, observed "+observed, u.Stored("run").Results[0].Reason)
	}
}

func TestAnAnswerThatClientsRetryFailsNoCheck(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t)
	var answered atomic.Int32
	// The double drops a control once it has answered.
	d.ControlKey(kmsg.SyncGroup.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.SyncGroupResponse)
		response.ErrorCode = kerr.NotCoordinator.Code
		answered.Add(1)
		return response, nil, true
	})
	d.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{
			Topic: request.(*kmsg.FetchRequest).Topics[0].Topic, Partitions: []kmsg.FetchResponseTopicPartition{{HighWatermark: 4, LastStableOffset: 4}},
		}}
		answered.Add(1)
		return response, nil, true
	})
	u.Run(0, d.Args("run", "protocol/group-join", "protocol/produce-compressed")...)
	require.EqualValues(t, 2, answered.Load())
}
