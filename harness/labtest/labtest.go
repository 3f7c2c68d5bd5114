// Package labtest runs experiments and scenarios from your own `go test`, on a cluster that the tests share.
// docs/reference/labtest.md has an example.
//
// The variable KAFKALAB_FLAGS takes the flags of `kafkalab run` that choose a target and a client,
// such as "--backend kfake" or "--config client.properties --client librdkafka".
package labtest

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/chaos"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/internal/run/workerproc"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/lab"
)

// Main runs the tests, stops the cluster, and exits. Call it from TestMain: workers are the
// test binary, started again. List the experiments that have Handlers, for workers to find them.
func Main(m *testing.M, experiments ...*lab.Experiment) {
	if os.Getenv(workerproc.Variable) != "" {
		os.Exit(workerproc.Main(setup.Linked, experiments))
	}
	current = &suite{}
	status := m.Run()
	if err := current.close(); err != nil {
		fmt.Fprintln(os.Stderr, "labtest:", err)
		status = cmp.Or(status, 1)
	}
	os.Exit(status)
}

// Run runs an experiment, and ends the test unless it passes. If the target lacks what it needs,
// the test is skipped. An experiment without a Name or a Claim takes them from the test.
//
// It returns the verdict of the last client, for its counts and metrics.
func Run(t testing.TB, experiment *lab.Experiment) check.Verdict {
	t.Helper()
	e := *experiment
	e.Name, e.Claim = cmp.Or(e.Name, "test/"+slug(t.Name())), cmp.Or(e.Claim, t.Name())
	if err := (catalogue.Catalogue{&e}).Validate(); err != nil {
		t.Fatal(err)
	}
	return current.run(t, work{plan: func(u *suite) ([]run.Job, error) {
		return run.Plan([]*lab.Experiment{&e}, u.clients, u.options.Repeat, nil), nil
	}})
}

// Chaos is Run for a scenario file, as `kafkalab chaos` takes it.
func Chaos(t testing.TB, path string) check.Verdict {
	t.Helper()
	s, err := scenario.Read(path, scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return current.run(t, work{
		plan: func(u *suite) ([]run.Job, error) {
			s.Hide(u.options.Target.Secrets())
			target, err := chaos.DescribeCluster(t.Context(), u.shared.Backend, u.shared.target)
			if err := cmp.Or(err, s.Fit(target, u.options.Seed)); err != nil {
				return nil, err
			}
			return chaos.Jobs(s, u.clients, u.options.Repeat)
		},
		addFiles:  func(folder *runfolder.Folder) error { return chaos.Keep(s, folder) },
		summarise: chaos.Summarise,
	})
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

func slug(test string) string {
	return fmt.Sprintf("%.100s", cmp.Or(strings.Trim(notInNames.ReplaceAllString(strings.ToLower(test), "-"), "-"), "test"))
}
