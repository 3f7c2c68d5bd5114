package chaos

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalab/harness/tests/usertest"
)

const overHTTP = `load: {rate: 100, template: {order: {id}}, headers: {Authorization: Bearer t0ken-word}, http: {url: "http://127.0.0.1:{port}/orders"}}` + "\n"

func TestServicesOfEveryShapeGetTheirTrueVerdict(t *testing.T) {
	const (
		kill        = "faults: [{at: 500ms, do: kill, who: app, for: 500ms}]\n"
		killUnheard = "faults: [{at: 200ms, do: kill, who: app, for: 200ms, when: produce}]\n"
		tables      = "inputs: {refunds: {rate: 20, template: 'refund-{id}'}, prices: {rate: 5, compacted: true}}\n"
		counts      = "state: {rule: count, value: long}"
		deadLetters = `outputs: [{topic: "{output}", id: {json: order}}, {topic: "{input}-dlt", id: value}]`
	)
	run, wait := sideBySide(t)
	defer wait()
	for name, c := range map[string]struct {
		scenario string
		status   int
		counts   map[string]int
		said     string
	}{
		"a filter":             {"load: {rate: 100, keys: 10, template: {order: {id}, n: {n}}}\n" + app(t, "drops", "drops: {json: n, equals: 0}"), 0, map[string]int{"exempt": 20, "arrived": 180}, ""},
		"a filter, unsaid":     {orders + app(t, "drops", ""), 1, map[string]int{"lost": 20}, "looks like a filter or an aggregate. Describe a filter with app.drops"},
		"dead letters":         {orders + app(t, "has dead letters", deadLetters), 0, map[string]int{"arrived": 200}, ""},
		"dead letters, unsaid": {orders + app(t, "has dead letters", ""), 1, map[string]int{"lost": 20}, "app-1 wrote 20 to {input}-dlt"},
		"idle gaps":            {"load: {rate: 100, idle: {every: 500ms, for: 1s}}\n" + app(t, "relays", ""), 0, map[string]int{"acked": 100}, ""},
		"binary, with headers": {`load: {rate: 100, hex: "00 ff {id} 80", headers: {trace: "t-{id}"}}` + "\n" + app(t, "copies headers", "output: key"), 0, map[string]int{"arrived": 200}, ""},
		"a join":               {orders + tables + app(t, "join that works", ""), 0, map[string]int{"acked": 250, "exempt": 10, "arrived": 240}, ""},
		"a join that loses":    {orders + tables + app(t, "join that loses refunds", ""), 1, nil, "the input topic has them all"},

		"a count":                           {orders + app(t, "counter that counts", counts), 0, map[string]int{"wrong_totals": 0, "lost": 0}, ""},
		"a sum by a field":                  {"load: {template: {id: {id}, user: 'u{n}', amount: 3}}\n" + app(t, "counter that sums", "state: {rule: sum, of: amount, by: user, value: {json: total}}"), 0, nil, ""},
		"a count that is lost":              {"load: {rate: 100, keys: 5}\n" + kill + app(t, "counter that counts", counts), 1, map[string]int{"wrong_totals": 5}, "so the app lost its state"},
		"a count that is high":              {orders + app(t, "counter that counts twice", counts), 1, map[string]int{"wrong_totals": 1}, "0 too low and 1 too high"},
		"a count, unsaid":                   {orders + app(t, "counter that counts", "startup: 10s"), 3, nil, "describe it with app.state or app.check"},
		"a count, read as text":             {orders + app(t, "counter that counts", "startup: 10s, state: {rule: count}"), 3, nil, "Give text, long, int, double"},
		"a new group's count, read as text": {orders + app(t, "counter that counts", "offsets: none, state: {rule: count}"), 3, nil, "Give text, long, int, double"},
		"a retry that is late":              {"load: {rate: 100, keys: 1, template: {order: {id}}}\ntopic: {partitions: 1}\n" + app(t, "retrier that waits", "watch: false"), 0, map[string]int{"lost": 0}, ""},
		"a check that passes":               {orders + app(t, "relays", `output: none, check: [sh, -c, 'test $(grep -c acked $KAFKALAB_SENT) = $(grep -c offset $KAFKALAB_RECEIVED)']`), 0, nil, ""},
		"a check that fails":                {orders + app(t, "counter that counts", `output: none, check: [sh, -c, 'head -1 $KAFKALAB_RECEIVED; exit 1']`), 1, nil, `"value_base64":"AAAAAAAAAAE="`},
		"a check that breaks":               {orders + app(t, "relays", `check: [sh, -c, 'exit 9']`), 2, nil, "it exited with 9"},

		"a server":                    {overHTTP + killUnheard + app(t, "server that waits", "instances: 2"), 0, map[string]int{"lost": 0}, ""},
		"a server that refuses":       {overHTTP + app(t, "server that refuses", ""), 0, map[string]int{"acked": 170, "failed": 20, "unknown": 10}, "not with [hidden]"},
		"a server that answers first": {overHTTP + killUnheard + app(t, "server that answers first", ""), 1, nil, "app-1 answered for"},
		"a command":                   {`load: {rate: 10, template: '{id}', command: [sh, -c, 'echo $(cat) >> "{dir}/store"']}` + "\n" + `app: {command: [sleep, 600], output: {command: [cat, "{dir}/store"]}}`, 0, map[string]int{"arrived": 20}, ""},

		"a new group":              {orders + kill + app(t, "relay that begins at the start", "offsets: none"), 0, map[string]int{"lost": 0}, ""},
		"a new group, at the end":  {orders + kill + app(t, "relay that begins at the end", "offsets: none"), 1, nil, "its group had no commit, so it began at the end"},
		"a commit before a write":  {orders + killUnheard + app(t, "relay that does not wait", ""), 1, nil, "before their output was written"},
		"a write before a commit":  {orders + killUnheard + app(t, "relay that waits", ""), 0, map[string]int{"lost": 0}, ""},
		"an aborted write":         {orders + app(t, "relay that aborts", ""), 1, nil, "in a transaction that was aborted"},
		"output that is not sent":  {orders + "faults: [{at: 1s, do: pause, who: app, for: 100ms}]\n" + app(t, "drops", ""), 1, nil, "their output was never sent"},
		"a moment that never came": {orders + "faults: [{at: 0s, do: kill, who: app, when: open-transaction}]\n" + app(t, "relays", ""), 3, nil, "faults that struck"},
	} {
		run(name, func(t *testing.T) {
			u := usertest.New(t)
			// What loses its last records takes its whole drain.
			drain := map[bool]string{true: "drain: 15s\n"}[c.status == 1]
			result := runChaos(u, c.status, "duration: 2s\n"+drain+c.scenario, "--backend", "kfake")
			assert.Contains(t, result.Reason, c.said)
			for count, want := range c.counts {
				assert.Contains(t, result.Counts, count)
				assert.Equal(t, want, result.Counts[count], count)
			}
			for _, file := range []string{"scenario.yaml", "run.json", "report.html", result.History} {
				assert.NotContains(t, u.Read("out/"+file), "t0ken", file)
			}
			assert.Contains(t, u.Run(c.status, "verify", "out").Stdout.String(), "Every stored verdict follows")
		})
	}
}

func TestASearchShrinksItsFaultsAndShowsTheLog(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	u.Write("s.yaml", "drain: 15s\n"+orders+app(t, "relay that does not wait", ""))
	said := u.Run(1, "chaos", "s.yaml", "--backend", "kfake", "--random", "--seed", "1", "--duration", "15s", "--shrink-for", "90s", "--out", "out").Stdout.String()
	require.Regexp(t, `Why: app-1 committed \d+ before their output was written \(.*the fault was kill app, on app-1.*\n +app-1.log, up to line \d+:\n( +.*\n)*? +polled`, said)
	require.Greater(t, strings.Count(u.Read("out/scenario.yaml"), "- {at: "), 1)
	require.Equal(t, 1, strings.Count(u.Read("out/repro.yaml"), "- {at: "), said)
	u.Run(0, "chaos", "out/repro.yaml", "--backend", "kfake", "--dry-run")
}

func TestAnOutputThatWasThereBeforeIsReadFromItsEndAndKept(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t, kfake.SeedTopics(1, "audit"), kfake.GroupMinSessionTimeout(time.Second))
	writes := func(behaviour, topic string) string {
		return "duration: 2s\ndrain: 4s\n" + orders + strings.Replace(app(t, behaviour, "outputs: [{topic: "+topic+"}]"), "env: {", "env: {KAFKALAB_OUTPUT: "+topic+", ", 1)
	}
	runChaos(u, 0, writes("relays", "audit"), d.Args()...)
	assert.Equal(t, 20, runChaos(usertest.New(t), 1, writes("drops", "audit"), d.Args()...).Counts["lost"])
	assert.Contains(t, runChaos(usertest.New(t), 2, writes("relays", "other"), d.Args()...).Reason, "the output topic other is not there")
	assert.Equal(t, []string{"audit"}, d.Holds())
}

func TestInitWritesAScenarioAndOverwritesNone(t *testing.T) {
	u := usertest.New(t)
	u.Run(0, "chaos", "--init")
	u.Write("scenario.yaml", strings.Replace(u.Read("scenario.yaml"), "./my-service", "sh", 1))
	assert.Contains(t, u.Run(2, "chaos", "--init").Stderr.String(), "is there already")
	assert.Contains(t, u.Run(2, "chaos", "scenario.yaml", "--dry-run", "--backend", "kfake").Stderr.String(), "cannot kill leader")
}
