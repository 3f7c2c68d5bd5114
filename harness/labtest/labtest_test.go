package labtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

// usersEnvironment is from before TestMain chose kfake.
var usersEnvironment = os.Environ()

func TestMain(m *testing.M) {
	_ = os.Setenv(flagsVariable, "--backend 'kfake'")
	Main(m)
}

// ending is a test that notes how it ends.
type ending struct {
	testing.TB
	how string
}

func (e *ending) Fatal(args ...any)                 { e.end("fatal: " + fmt.Sprint(args...)) }
func (e *ending) Fatalf(format string, args ...any) { e.end("fatal: " + fmt.Sprintf(format, args...)) }
func (e *ending) Skip(args ...any)                  { e.end("skip: " + fmt.Sprint(args...)) }

func (e *ending) end(how string) {
	e.how = how
	runtime.Goexit()
}

func endOf(t *testing.T, test func(testing.TB)) string {
	t.Setenv("KAFKALAB_HOME", t.TempDir())
	e, done := &ending{TB: t, how: "passed"}, make(chan struct{})
	go func() {
		defer close(done)
		test(e)
	}()
	<-done
	return e.how
}

func delivers(expected int, bootstraps *[][]string) func(testing.TB) {
	return func(t testing.TB) {
		Run(t, &lab.Experiment{
			Needs: lab.Needs{Groups: true},
			Run: func(t *lab.T) {
				*bootstraps = append(*bootstraps, broker.Bootstrap(t))
				orders := topic.Create(t, topic.Spec{Partitions: 1})
				load.Send(t, orders, load.Spec{Count: 5})
				group := worker.NewGroup(t, orders, worker.Spec{Commit: worker.After(1)})
				group.Start("only")
				t.Within("the group catches up", group.CaughtUp)
				group.Stop()
			},
			Judge: func(e *check.Evidence, v *check.Verdict) {
				v.Expect("processed", len(check.Delivery(e).Processed()), expected)
			},
		})
	}
}

func TestTheVerdictDecidesTheTestOnOneSharedCluster(t *testing.T) {
	var bootstraps [][]string
	require.Equal(t, "passed", endOf(t, delivers(5, &bootstraps)))
	kept, _ := os.ReadDir(filepath.Join(os.Getenv("KAFKALAB_HOME"), "results"))
	require.Empty(t, kept)

	failure := endOf(t, delivers(6, &bootstraps))
	require.Regexp(t, `(?s)^fatal: .*processed: expected 6, observed 5`, failure)
	require.FileExists(t, regexp.MustCompile(`Report: (.*)`).FindStringSubmatch(failure)[1])
	require.Equal(t, bootstraps[0], bootstraps[1])
}

func TestWhatDoesNotRunDoesNotPass(t *testing.T) {
	run := func(needs lab.Needs, body func(*lab.T)) string {
		return endOf(t, func(t testing.TB) {
			Run(t, &lab.Experiment{Needs: needs, Run: body, Judge: func(_ *check.Evidence, v *check.Verdict) { v.Expect("one", 1, 1) }})
		})
	}
	require.Contains(t, run(lab.Needs{Faults: []lab.Fault{lab.Kill}}, func(*lab.T) {}), "skip: it needs to kill a broker")
	require.Regexp(t, `(?s)^fatal: .*ERROR.*no such table`, run(lab.Needs{}, func(t *lab.T) {
		t.Go(func() error { return fmt.Errorf("no such table") })
		<-t.Context().Done()
	}))
}

func TestAScenarioRunsAsATest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	require.NoError(t, os.WriteFile(path, []byte("duration: 1s\nload: {rate: 50}"), 0o600))
	require.Equal(t, "passed", endOf(t, func(tb testing.TB) { require.EqualValues(t, 50, Chaos(tb, path).Counts["arrived"]) }))
	require.NoError(t, os.WriteFile(path, []byte("faults: [{at: 1s, do: kill, who: leader}]"), 0o600))
	require.Contains(t, endOf(t, func(t testing.TB) { Chaos(t, path) }), "line 1: cannot kill leader")
}

func TestAnotherModuleCanUseIt(t *testing.T) {
	if testing.Short() {
		t.Skip("boots Kafka")
	}
	cmd := exec.Command("go", "test", "-count=1", "-v", ".")
	cmd.Dir, cmd.Env = "../../examples/labtest", usersEnvironment
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
	require.Contains(t, string(output), "--- PASS: TestNoOrderIsLostWhenTheLeaderDies")
}
