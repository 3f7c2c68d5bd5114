package broken

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

func TestTheCatalogueFailsOnBrokenKfake(t *testing.T) {
	t.Parallel()
	// Most of the time is waiting, so -parallel, which follows the cores, would be too few.
	var running sync.WaitGroup
	for _, trial := range onKfake {
		running.Go(func() { trial.requireFails(t, startKfake) })
		running.Go(func() { trial.requireControlPasses(t, startKfake) })
	}
	running.Wait()
}

func TestTheCatalogueFailsOnBrokenKafka(t *testing.T) {
	t.Parallel()
	kafka := startKafka(t)
	shared := func(*testing.T) backing { return kafka }
	for _, trial := range onKafka {
		trial.requireControlPasses(t, shared)
		trial.requireFails(t, shared)
	}
}

func (tr trial) args() []string {
	if tr.oneClient {
		return []string{tr.experiment, "--client", "franz-go"}
	}
	return []string{tr.experiment}
}

func (tr trial) requireFails(t *testing.T, start func(*testing.T) backing) {
	for _, d := range tr.defects {
		t.Run(d.name, func(t *testing.T) {
			for _, result := range start(t).run(t, 1, d.rewrites(), tr.args()...) {
				d.requireNamedBy(t, result)
			}
		})
	}
}

// requireControlPasses shows that neither the cluster nor the proxy is why the experiment fails.
func (tr trial) requireControlPasses(t *testing.T, start func(*testing.T) backing) {
	var off []rewrite
	for _, d := range tr.defects {
		for _, r := range d.rewrites() {
			off = append(off, r.off())
		}
	}
	t.Run("control for "+tr.experiment, func(t *testing.T) {
		for _, result := range start(t).run(t, 0, off, tr.args()...) {
			require.Equal(t, check.Pass, result.Outcome, "%s: %s", result.Title(), result.Reason)
		}
	})
}

func (d defect) requireNamedBy(t *testing.T, result runfolder.Result) {
	require.Equal(t, check.Fail, result.Outcome, "%s: %s", result.Title(), result.Reason)
	at := slices.IndexFunc(result.Checks, func(c check.Check) bool { return c.Name == d.check && !c.Held })
	require.NotEqual(t, -1, at, "%s does not name %s: %s", result.Title(), d.check, result.Reason)
	require.Regexp(t, "^"+strings.ReplaceAll(regexp.QuoteMeta(d.observed), "…", ".*")+"$", result.Checks[at].Observed, result.Title())
	require.Contains(t, result.Reason, result.Checks[at].String())
}

// kfake has this defect of its own. Nothing can be tested on such a target, so it is no fail.
func TestATargetThatIgnoresAMoveIsSkipped(t *testing.T) {
	t.Parallel()
	result := startKfake(t).run(t, 2, nil, "delivery/first-batch", "--client", "franz-go")[0]
	require.Equal(t, check.Skip, result.Outcome)
	require.Contains(t, result.Reason, "accepts a move of a partition, and ignores it")
}
