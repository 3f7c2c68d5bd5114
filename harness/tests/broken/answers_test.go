package broken

// Wrong answers to the lab's own requests. Each is the target's defect, and none may become loss, an error or a long wait.

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/check"
	"kafkalab/harness/tests/usertest"
)

func onListed(change func(*kmsg.ListOffsetsRequest, *int64)) []rewrite {
	return onExchange(func(request *kmsg.ListOffsetsRequest) func(*kmsg.ListOffsetsResponse) {
		return func(response *kmsg.ListOffsetsResponse) {
			for _, topic := range response.Topics {
				for i := range topic.Partitions {
					change(request, &topic.Partitions[i].Offset)
				}
			}
		}
	})
}

func TestAWrongEndIsAFindingAndNoLoss(t *testing.T) {
	t.Parallel()
	for name, wrong := range map[string]func(int64) int64{"too low": func(end int64) int64 { return min(end, 1) }, "too high": func(end int64) int64 { return end + 5 }} {
		rewrites := onListed(func(request *kmsg.ListOffsetsRequest, offset *int64) {
			if request.Topics[0].Partitions[0].Timestamp == -1 {
				*offset = wrong(*offset)
			}
		})
		result := startKfake(t).run(t, 0, rewrites, "order/per-key", "--client", "franz-go")[0]
		require.Len(t, result.Findings, 1, name)
		require.Equal(t, check.Protocol, result.Findings[0].Kind)
		require.Contains(t, result.Findings[0].Text, "ListOffsets says that partition")
		require.EqualValues(t, 0, result.Facts["lost"])
	}
}

func TestAGroupWithNoAssignorIsStillTested(t *testing.T) {
	t.Parallel()
	noAssignor := onResponse(func(response *kmsg.DescribeGroupsResponse) {
		for i := range response.Groups {
			response.Groups[i].Protocol = ""
		}
	})
	require.Equal(t, check.Pass, startKfake(t).run(t, 0, noAssignor, "group/fan-out", "--client", "franz-go")[0].Outcome)
}

func TestAnAPIWithNoVersionsIsNotListed(t *testing.T) {
	t.Parallel()
	noRange := onResponse(func(response *kmsg.ApiVersionsResponse) {
		for i, api := range response.ApiKeys {
			if api.ApiKey == kmsg.CreatePartitions.Int16() {
				response.ApiKeys[i].MinVersion, response.ApiKeys[i].MaxVersion = -1, -1
			}
		}
	})
	require.Contains(t, startKfake(t).run(t, 2, noRange, "order/repartition", "--client", "franz-go")[0].Reason, "does not list CreatePartitions")
}

func TestAHangingTransactionIsAFail(t *testing.T) {
	if testing.Short() {
		t.Skip("waits a minute for the transaction's end")
	}
	t.Parallel()
	neverStable := slices.Concat(
		onListed(func(request *kmsg.ListOffsetsRequest, offset *int64) { *offset *= int64(1 - request.IsolationLevel) }),
		onExchange(func(request *kmsg.FetchRequest) func(*kmsg.FetchResponse) {
			return func(response *kmsg.FetchResponse) {
				if request.IsolationLevel == 1 {
					response.Topics[0].Partitions[0].LastStableOffset, response.Topics[0].Partitions[0].RecordBatches = 0, nil
				}
			}
		}))
	impatient := kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "500"}) // Each wait allows for two rounds of the cleaner.
	result := startKfakeWith(t, impatient).run(t, 1, neverStable, "delivery/fencing", "--client", "franz-go")[0]
	require.Equal(t, 1, result.Attempt)
	require.Equal(t, []any{check.Stuck, check.BlameBroker}, []any{result.Findings[0].Kind, result.Findings[0].Blame})
	require.Contains(t, result.Reason, "a transaction hangs in topic-1")
}

func hangingUpOn(t *testing.T, key kmsg.Key, when func(kmsg.Request) bool) backing {
	d := usertest.NewDouble(t)
	d.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		d.KeepControl()
		return nil, errors.New("hang up"), when(request)
	})
	return backing{bootstrap: d.ListenAddrs(), user: usertest.New(t)}
}

func TestTheHandshakeFallsBack(t *testing.T) {
	t.Parallel()
	for name, when := range map[string]func(kmsg.Request) bool{
		"a new version":          func(r kmsg.Request) bool { return r.GetVersion() > 3 },
		"a request that has ids": func(r kmsg.Request) bool { return r.(*kmsg.ApiVersionsRequest).ClusterID != nil },
	} {
		for _, result := range hangingUpOn(t, kmsg.ApiVersions, when).run(t, 0, nil, "delivery/commit-after") {
			require.Equal(t, check.Pass, result.Outcome, "%s: %s", name, result.Reason)
		}
	}
}

func TestARequestThatIsAlwaysHungUpOnEndsTheAttempt(t *testing.T) {
	t.Parallel()
	for _, key := range []kmsg.Key{kmsg.JoinGroup, kmsg.CreateTopics} {
		result := hangingUpOn(t, key, func(kmsg.Request) bool { return true }).run(t, 1, nil, "delivery/commit-after", "--client", "franz-go")[0]
		require.Contains(t, result.Reason, "the target's "+key.Name()+" closes the connection")
		require.NotContains(t, result.Reason, "waited")
	}
}
