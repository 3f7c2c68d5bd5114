package leaks

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"kafkalab/experiments/compaction"
	"kafkalab/experiments/delivery"
	"kafkalab/experiments/group"
	"kafkalab/experiments/order"
	"kafkalab/experiments/replication"
	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/internal/run/workerproc"
	"kafkalab/harness/internal/setup"
)

var (
	all = catalogue.Catalogue(slices.Concat(order.All, group.All, replication.All, delivery.All, compaction.All))

	patterns = flag.String("experiments", "delivery/commit-after delivery/idempotent-producer replication/follower-stop", "patterns, as `kafkalab run` takes them")
)

func TestMain(m *testing.M) {
	if os.Getenv(workerproc.Variable) != "" {
		os.Exit(workerproc.Main(setup.Linked, all))
	}
	os.Exit(m.Run())
}

// openFiles has sockets and pipes too. Go's poller is opened on first use, and stays.
func openFiles(t *testing.T) (files []string) {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Skip("needs Linux")
	}
	for _, entry := range entries {
		if file, err := os.Readlink("/proc/self/fd/" + entry.Name()); err == nil && !strings.HasPrefix(file, "anon_inode:[event") {
			files = append(files, file)
		}
	}
	return files
}

func TestARunLeavesNoGoroutineAndNoOpenFile(t *testing.T) {
	if testing.Short() {
		t.Skip("boots Kafka")
	}
	goroutines, files := goleak.IgnoreCurrent(), openFiles(t)
	runOnce(t)
	// What was told to end may take a moment to do so.
	require.NoError(t, await.Until(t.Context(), 10*time.Second, func(context.Context) error {
		if left := slices.DeleteFunc(openFiles(t), func(file string) bool { return slices.Contains(files, file) }); len(left) > 0 {
			return fmt.Errorf("still open: %v", left)
		}
		return goleak.Find(goroutines)
	}))
}

func runOnce(t *testing.T) {
	options := setup.Options{Target: setup.TargetOptions{Backend: "jvm", Log: func(text string) { t.Log(text) }}, Parent: t.TempDir(), Parallel: 6}
	experiments, err := all.Match(strings.Fields(*patterns))
	require.NoError(t, err)

	plan := setup.Plan{Jobs: run.Plan(experiments, setup.DefaultClients, 1, nil), Started: time.Now()}
	plan.Backend, err = options.Target.Choose(t.Context())
	require.NoError(t, err)
	plan.Target, err = plan.Backend.Prepare(t.Context())
	require.NoError(t, err)
	progress := terminal.NewProgress(os.Stderr, len(plan.Jobs))
	defer progress.Close()
	plan.Progress = func(*runfolder.Folder) run.Progress { return progress }
	folder, err := options.Start(t.Context(), plan)
	require.NoError(t, err)
	defer folder.Close()

	var verdicts strings.Builder
	terminal.Verdicts(&verdicts, terminal.Style{}, &folder.Run)
	require.Equal(t, check.Pass, folder.Outcome(), verdicts.String())
}
