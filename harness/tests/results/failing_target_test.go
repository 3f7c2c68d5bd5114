package results

// The scripts on a target that fails, whose exit status of 1 hides whatever else happened.

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
)

const oneResult = "order/per-key --client franz-go"

// losingRecordsAndKeepingTopics fails the claim, and then the cleanup of its topic. A probe's topics it deletes.
func losingRecordsAndKeepingTopics(t *testing.T, u *usertest.User, runFile string) *usertest.Double {
	d := usertest.NewDouble(t).LosingRecords()
	usertest.On(d, kmsg.DeleteTopics, func(request *kmsg.DeleteTopicsRequest) kmsg.Response {
		if _, err := os.Stat(u.Path(runFile)); err != nil {
			return nil
		}
		response := request.ResponseKind().(*kmsg.DeleteTopicsResponse)
		response.Topics = []kmsg.DeleteTopicsResponseTopic{{Topic: request.Topics[0].Topic, ErrorCode: kerr.TopicDeletionDisabled.Code}}
		return response
	})
	return d
}

func TestLabScriptSeesTheLabBreakBesideAFailure(t *testing.T) {
	u := usertest.New(t)
	lab := func(status int, d *usertest.Double, out string) {
		runScript(u, status, "lab.sh", "TARGET="+d.Hosts(), "ARGS="+oneResult, "BUNDLED_ARGS=--backend kfake", "OUT="+out)
		require.Equal(t, "fail", u.Stored(out + "/target").Results[0].Outcome)
	}
	lab(0, usertest.NewDouble(t).LosingRecords(), "fails")
	lab(2, losingRecordsAndKeepingTopics(t, u, "breaks/target/run.json"), "breaks")
}

func TestNightlyScriptPassesOnAnAcceptedFailure(t *testing.T) {
	u, failing := usertest.New(t), usertest.NewDouble(t).LosingRecords()
	night := func(status int, d *usertest.Double, out string, more ...string) {
		runScript(u, status, "nightly.sh", append(more, "ARGS="+oneResult+" --bootstrap "+d.Hosts(), "REPEAT=1", "OUT="+out)...)
	}
	u.Run(0, strings.Fields("run "+oneResult+" --backend kfake --out results/baseline")...)
	night(1, failing, "unknown")
	u.Write("results/baseline/known.yaml", "- {experiment: order/per-key, reason: it loses records}")
	night(0, failing, "accepted")
	night(2, losingRecordsAndKeepingTopics(t, u, "breaks/run.json"), "breaks")
	night(1, failing, "on both sides", "BASELINE=unknown")
}

func TestBrokeSeesAnErrorAmongTheResults(t *testing.T) {
	u := usertest.New(t)
	u.Run(0, strings.Fields("run "+oneResult+" --backend kfake --out fine")...)
	edited(u, "fine", "error", `"outcome": "pass"`, `"outcome": "error"`)
	edited(u, "fine", "fact", `"lost": 0`, `"outcome": "error"`)
	for run, want := range map[string]string{"fine": "0\n", "error": "2\n", "fact": "0\n"} {
		broke := exec.Command("bash", "-c", `source ../../../scripts/common.sh; broke "$0"`, u.Path(run))
		said, err := broke.Output()
		require.NoError(t, err)
		require.Equal(t, want, string(said), run)
	}
}
