package chaos

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"kafkalab/harness/tests/usertest"
)

const orders = "load: {rate: 100, template: {order: {id}}}\n"

// app is a scenario's line for the test's own service. More is further keys.
func app(t testing.TB, behaviour, more string) string {
	self, err := os.Executable()
	require.NoError(t, err)
	return fmt.Sprintf("app: {command: [%q], env: {%s: %s, DB_PASSWORD: s3cret-word}, settle: 1s, %s}\n", self, asApp, behaviour, more)
}

// runChaos runs a scenario into the folder "out".
func runChaos(u *usertest.User, status int, scenario string, flags ...string) usertest.StoredResult {
	u.T.Helper()
	u.Write("scenarios/s.yaml", scenario)
	u.Run(status, append([]string{"chaos", "scenarios/s.yaml", "--out", "out"}, flags...)...)
	return u.Stored("out").Results[0]
}

func appLog(u *usertest.User, r usertest.StoredResult) string {
	return u.Read(path.Join("out", path.Dir(r.History), "app-1.log"))
}

// sideBySide is for subtests on kfake, which mostly wait. T.Parallel would run only one for each core, which suits those that boot Kafka.
func sideBySide(t *testing.T) (run func(name string, test func(*testing.T)), wait func()) {
	var running errgroup.Group
	running.SetLimit(5)
	return func(name string, test func(*testing.T)) {
		running.Go(func() error { t.Run(name, test); return nil })
	}, func() { _ = running.Wait() }
}

func TestChaosTellsLossFromAllElse(t *testing.T) {
	run, wait := sideBySide(t)
	defer wait()
	for name, c := range map[string]struct {
		scenario string
		status   int
		counts   map[string]int
		reason   string
	}{
		"no app":           {"", 0, map[string]int{"acked": 200, "lost": 0, "duplicated": 0}, ""},
		"a relay":          {app(t, "relays", "instances: 2"), 0, map[string]int{"acked": 200, "lost": 0, "unmatched": 0}, ""},
		"by a JSON path":   {app(t, "relays", "output: {json: $.order}"), 0, map[string]int{"arrived": 200}, ""},
		"by a header":      {app(t, "header", "output: {header: order-id}"), 0, map[string]int{"arrived": 200}, ""},
		"by the key":       {app(t, "key", "output: key"), 0, map[string]int{"arrived": 200}, ""},
		"loss":             {app(t, "drops", ""), 1, map[string]int{"lost": 20}, "the input topic has them all"},
		"loss in a store":  {app(t, "stores", `output: {command: [cat, "{dir}/store"]}`), 1, map[string]int{"lost": 20, "duplicated": 20}, "lost: expected 0"},
		"unasked repeats":  {app(t, "repeats", ""), 0, map[string]int{"duplicated": 20}, "Not judged: 20 duplicated"},
		"repeats":          {app(t, "repeats", "") + "expect: {duplicated: 19}", 1, map[string]int{"duplicated": 20}, "expected at most 19"},
		"a crash":          {app(t, "crashes once", "") + "expect: {lost: 0, crashed: 0}", 1, map[string]int{"lost": 0, "crashed": 1}, "app-1 exited (exit status 2)"},
		"lag":              {app(t, "hangs", ""), 3, map[string]int{"acked": 200}, "the app still has lag"},
		"no commits":       {app(t, "never commits", ""), 3, map[string]int{"lag": 20}, "has committed nothing"},
		"copies to come":   {app(t, "commits one short", "") + "expect: {duplicated: 0}", 3, map[string]int{"arrived": 200}, "more copies may follow"},
		"a wrong path":     {app(t, "relays", "startup: 8s, output: {json: id}"), 3, nil, "Say where the id is"},
		"never reads":      {"app: {command: [sleep, 600], startup: 1s}", 3, nil, "the app never read"},
		"never starts":     {`app: {command: [sh, -c, "echo no such module; exit 7"]}`, 2, nil, "did not start: it exited (exit status 7)"},
		"ids that are old": {app(t, "stores", "output: {command: [echo, 1000005]}"), 2, nil, "would hide a loss"},
	} {
		run(name, func(t *testing.T) {
			u := usertest.New(t)
			// What proves no loss, or loses its last records, takes its whole drain.
			drain := map[bool]string{true: "drain: 4s\n"}[c.status == 3 || strings.HasPrefix(name, "loss")]
			result := runChaos(u, c.status, "duration: 2s\n"+drain+orders+c.scenario, "--backend", "kfake")
			assert.Contains(t, result.Reason, c.reason)
			for count, want := range c.counts {
				assert.Contains(t, result.Counts, count)
				assert.Equal(t, want, result.Counts[count], count)
			}
			if c.status > 1 {
				assert.NotContains(t, result.Counts, "lost")
			}
			assert.Contains(t, u.Run(c.status, "verify", "out").Stdout.String(), "Every stored verdict follows")
		})
	}
}

// patientApp is app with more time to settle than a test ever takes.
func patientApp(t testing.TB, behaviour string) string {
	return strings.Replace(app(t, behaviour, ""), "settle: 1s", "settle: 1m", 1)
}

// A coordinator that has just taken over answers as of its high watermark, unless it is asked for stable offsets.
func TestAnOldOffsetFromANewCoordinatorIsNoLostCommit(t *testing.T) {
	t.Parallel()
	d, asked := usertest.NewDouble(t), atomic.Int64{}
	usertest.On(d, kmsg.OffsetFetch, func(request *kmsg.OffsetFetchRequest) kmsg.Response {
		if asked.Add(1); request.RequireStable {
			return nil
		}
		response := request.ResponseKind().(*kmsg.OffsetFetchResponse)
		for _, group := range request.Groups {
			response.Groups = append(response.Groups, kmsg.OffsetFetchResponseGroup{Group: group.Group})
			for _, topic := range group.Topics {
				response.Groups[0].Topics = append(response.Groups[0].Topics, kmsg.OffsetFetchResponseGroupTopic{
					Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.OffsetFetchResponseGroupTopicPartition{{Offset: -1}},
				})
			}
		}
		return response
	})
	runChaos(usertest.New(t), 0, "duration: 2s\ntopic: {partitions: 1}\nexpect: {lost_commits: 0}", d.Args()...)
	assert.Greater(t, asked.Load(), int64(2))
}

func TestTheLoadWaitsForTheWholeWarmUp(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	result := runChaos(u, 0, "duration: 1s\n"+orders+patientApp(t, "starts slowly"), "--backend", "kfake")
	assert.Contains(t, appLog(u, result), "the load began before the warm-up ended: false")
}

func TestAShortDrainDoesNotCutTheSettlingShort(t *testing.T) {
	t.Parallel()
	result := runChaos(usertest.New(t), 0, "duration: 2s\ndrain: 4s\n"+orders+patientApp(t, "commits and writes later"), "--backend", "kfake")
	assert.Equal(t, 200, result.Counts["arrived"])
}

func TestChaosEndsTheAppsWholeGroupAndKeepsItsOutput(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	result := runChaos(u, 0, "duration: 2s\n"+orders+app(t, "forks", "")+"faults: [{at: 500ms, do: kill, who: app, for: 200ms}]", "--backend", "kfake")
	log := appLog(u, result)
	require.Equal(t, 2, strings.Count(log, "instance 1 logs in with [hidden]"), log)
	children := regexp.MustCompile(`child (\d+)`).FindAllStringSubmatch(log, -1)
	require.Len(t, children, 2)
	for _, child := range children {
		requireGone(t, child[1])
	}
	for _, file := range []string{"scenario.yaml", "run.json", "report.html", result.History} {
		assert.NotContains(t, u.Read("out/"+file), "s3cret", file)
	}
	assert.Contains(t, u.Read("out/report.html"), "<td>kill app<td>app-1")
	assert.Contains(t, result.Metrics, "fault_1.e2e_p99_during")
}

// requireGone accepts a zombie: in a container, nothing may reap an orphan.
func requireGone(t *testing.T, pid string) {
	id, err := strconv.Atoi(pid)
	require.NoError(t, err)
	usertest.Eventually(t, "process "+pid+" is gone", func() bool {
		status, err := (&process.Process{Pid: int32(id)}).Status()
		return err != nil || status[0] == process.Zombie
	})
}

func TestTheAppDoesNotOutliveTheLab(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t)
			u.Write("s.yaml", "duration: 10m\n"+app(t, "forks", "")+"faults: [{at: 0s, do: pause, who: app}]")
			run := u.Start("chaos", "s.yaml", "--backend", "kfake", "--out", "out")
			usertest.Eventually(t, "the app is paused", func() bool { return strings.Contains(run.Stderr.String(), "1 s  acked") })
			require.NoError(t, run.Cmd.Process.Signal(signal))
			_ = run.Cmd.Wait()
			log := appLog(u, usertest.StoredResult{History: "chaos/scenario/franz-go-1/history.jsonl"})
			requireGone(t, regexp.MustCompile(`child (\d+)`).FindStringSubmatch(log)[1])
		})
	}
}

func TestARandomScheduleIsSavedAndRunsAgain(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	runChaos(u, 0, orders+app(t, "relays", ""), "--backend", "kfake", "--random", "--seed", "3", "--duration", "3s")
	u.Run(0, "chaos", "out/scenario.yaml", "--backend", "kfake", "--out", "again")
	require.Contains(t, u.Read("out/scenario.yaml"), "- {at: ")
	require.Equal(t, u.Read("out/scenario.yaml"), u.Read("again/scenario.yaml"))
	planned := regexp.MustCompile(`"type":"scheduled","case":"[^"]*","actor":"[^"]*","name":"[^"]+"`)
	history := "/" + u.Stored("out").Results[0].History
	require.NotEmpty(t, planned.FindAllString(u.Read("out"+history), -1))
	require.Equal(t, planned.FindAllString(u.Read("out"+history), -1), planned.FindAllString(u.Read("again"+history), -1))
	require.EqualValues(t, 3, u.Stored("again").Seed)
}

func TestAKillReachesAnAppBehindTimeout(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	wrapped := strings.Replace(app(t, "forks", ""), "command: [", "command: [timeout, 600, ", 1)
	result := runChaos(u, 0, "duration: 2s\n"+orders+wrapped+"faults: [{at: 500ms, do: kill, who: app, for: 200ms}]", "--backend", "kfake")
	children := regexp.MustCompile(`child (\d+)`).FindAllStringSubmatch(appLog(u, result), -1)
	require.Len(t, children, 2)
	for _, child := range children {
		requireGone(t, child[1])
	}
}

func TestAFaultThatAProcessSurvivesIsInconclusive(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	// It has no parent, group or variable to be known by, and ends by itself once nobody reads it.
	u.Write("scenarios/hide.sh", "#!/bin/sh\n(env -i setsid sh -c 'while echo; do sleep 1; done' &)\nexec \"$@\"\n")
	hidden := strings.Replace(app(t, "relays", ""), "command: [", "command: [./hide.sh, ", 1)
	result := runChaos(u, 3, "duration: 2s\n"+orders+hidden+"faults: [{at: 500ms, do: kill, who: app}]", "--backend", "kfake")
	require.Contains(t, result.Reason, "a process that app-1 started survived the fault")
}

func TestAFaultLastsAsLongAsItsFileSays(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	result := runChaos(u, 0, "duration: 1s\n"+orders+app(t, "relays", "")+"faults: [{at: 500ms, do: kill, who: app, for: 3s}]", "--backend", "kfake")
	restarted := regexp.MustCompile(`start, ([\d.]+) s into the load`).FindStringSubmatch(appLog(u, result))
	require.NotNil(t, restarted)
	seconds, err := strconv.ParseFloat(restarted[1], 64)
	require.NoError(t, err)
	require.GreaterOrEqual(t, seconds, 3.5)
}

func TestAVerdictNamesTheScenarioTheServiceAndItsLog(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	u.Write("billing.yaml", "duration: 2s\ndrain: 4s\n"+orders+app(t, "stores", `output: {command: [sh, -c, 'test -n "$0" && cat "$1"', "{output}", "{dir}/store"]}`))
	said := u.Run(1, "chaos", "billing.yaml", "--backend", "kfake").Stdout.String()
	require.Contains(t, said, "FAIL chaos/scenario (billing: chaos.test)")
	require.Contains(t, said, "app's log: chaos/scenario/franz-go-1/app-1.log")
	require.Regexp(t, `Findings\n.*With no fault near, 20 records never arrived, though acknowledged.* To blame: the app\.`, said)
}

func TestTheTopicsThatAnAppNamesAfterTheRunsAreDeleted(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t, kfake.SeedTopics(1, "orders-dlt"), kfake.GroupMinSessionTimeout(time.Second))
	result := runChaos(u, 0, "duration: 1s\n"+orders+app(t, "makes topics", ""), d.Args()...)
	require.Contains(t, appLog(u, result), "made its topics")
	require.Equal(t, []string{"orders-dlt"}, d.Holds())
}

func TestAMistakeInAScenarioStopsItBeforeAnythingBoots(t *testing.T) {
	u := usertest.New(t)
	for scenario, message := range map[string]string{
		"duration: 30s\nfaults:\n- {at: 5, do: kill, who: leader}": "s.yaml, line 3: at: 5 has no unit",
		"faults:\n- {at: 5s, do: kill, who: leader}":               "s.yaml, line 2: cannot kill leader: kfake's brokers are not processes",
	} {
		u.Write("s.yaml", scenario)
		require.Contains(t, u.Run(2, "chaos", "s.yaml", "--backend", "kfake", "--out", "out").Stderr.String(), message)
		require.NoDirExists(t, u.Path("out"))
	}
	require.Contains(t, u.Run(2, "chaos").Stderr.String(), "name one scenario file")
	require.Contains(t, u.Run(0, "chaos", "--schema").Stdout.String(), `"title": "kafkalab scenario"`)
}
