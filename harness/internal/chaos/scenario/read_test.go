package scenario

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
)

func readText(t testing.TB, text string, overrides Overrides) (*Scenario, error) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Read(path, overrides)
}

func mustRead(t testing.TB, text string) *Scenario {
	s, err := readText(t, text, Overrides{})
	require.NoError(t, err)
	return s
}

var (
	onJava   = Cluster{Target: cluster.Target{Backend: "jvm", PeerProxy: true, Actions: cluster.Actions}, Nodes: cluster.Combined.Nodes()}
	onDocker = Cluster{Target: cluster.Target{Backend: "docker", Actions: cluster.Actions}, Nodes: cluster.Combined.Nodes()}
	readOnly = Cluster{Target: cluster.Target{Attached: true, NoFaults: "pass --faults FILE", Protocol: "SASL_SSL"}, Nodes: []cluster.Node{{ID: 7, Broker: true}}}
	killable = Cluster{Target: cluster.Target{Attached: true, Actions: []cluster.Action{cluster.Kill}}, Nodes: readOnly.Nodes}
)

const whole = `duration: 30s
drain: 60s
topic: {partitions: 6, replicas: 3, config: {min.insync.replicas: 2}}
load: {rate: 500, acks: all}
app:
  command: [sh, relay.sh]
  instances: 2
faults:
  - {at: 18s, do: kill, who: app, for: 1s}
  - {at: 5s, do: kill, who: leader, for: 8s}
expect: {lost: 0, reordered: 0, longest_outage: 15s}
`

func TestAScenarioIsRead(t *testing.T) {
	s := mustRead(t, whole)
	assert.Equal(t, Topic{6, 3, map[string]string{"min.insync.replicas": "2"}}, s.Topic)
	assert.Equal(t, client.AcksAll, s.Load.Producer.Acks)
	assert.EqualValues(t, 15000, s.Records())
	assert.Equal(t, 2, s.App.Instances)
	assert.Equal(t, filepath.Dir(s.file.Path), s.App.Dir)
	assert.Equal(t, []faults.Fault{
		{At: 5 * time.Second, Do: faults.Kill, Who: faults.Leader, For: 8 * time.Second, Line: 10},
		{At: 18 * time.Second, Do: faults.Kill, Who: faults.App, For: time.Second, Line: 9},
	}, s.Faults)
	assert.Equal(t, []Limit{{"lost", 0, 11}, {"reordered", 0, 11}, {"longest_outage", 15, 11}}, s.Expect)
	assert.NoError(t, s.Fit(onJava, 1))
}

func TestAScenarioAsPeopleTypeItMeansTheSame(t *testing.T) {
	typed := strings.NewReplacer("\n", "\r\n", "duration: 30s", "\ufeff---\r\nDuration: 30 S", "500", "0.5k", "acks: all", "ACKS: -1",
		"kill", "Kill", "leader", "'Leader'", "longest_outage", "longest-outage").Replace(whole)
	clean, messy := mustRead(t, whole), mustRead(t, typed)
	assert.Equal(t, clean.Params(), messy.Params())
	assert.Equal(t, clean.Load, messy.Load)
	assert.Equal(t, clean.Faults[0].String(), messy.Faults[0].String())
	assert.Equal(t, clean.Expect[2].Name, messy.Expect[2].Name)
}

func TestVariablesMayDifferInLetterCaseAlone(t *testing.T) {
	s := mustRead(t, "app: {command: [sh], env: {no_proxy: a, NO_PROXY: b}}")
	assert.Equal(t, map[string]string{"no_proxy": "a", "NO_PROXY": "b"}, s.App.Env)
}

func TestWithoutExpectNothingMayBeLost(t *testing.T) {
	assert.Equal(t, []Limit{{Name: "lost"}}, mustRead(t, "duration: 1s").Expect)
}

// mistakes each stand on line 2. The schema finds those that need no second key.
var mistakes = []struct {
	text, message string
	inSchema      bool
}{
	{"durration: 5s", `unknown key "durration"; did you mean duration?`, true},
	{"duration: 5", "duration: 5 has no unit; write 5s", true},
	{"faults: [{at: 1s, do: upgrade}]", "such as to: 4.", true},
	{"faults: [{to: 4.1, at: 1s, do: upgrade}]", "with all three numbers", true},
	{"faults: [{at: 1s, do: finalize}]", "put an upgrade before it", false},
	{"faults: [{at: 1s, do: skew-clock, who: 1}]", "such as by: 2h", true},
	{"faults: [{at: 1s, do: power-cut, who: app}]", "power-cut cannot strike", true},
	{"faults: [{at: 1s, do: kill, who: [leader, 2]}]", "a list must have nodes' ids", true},
	{"faults: [{at: 1s, do: remove-broker, who: [1, 2]}]", "remove-broker cannot strike", true},
	{"faults: [{at: 1s, do: delay-request, request: EndTxn}]", "such as by: 200ms", true},
	{"faults: [{at: 1s, do: refuse-request}]", "such as code: 6", true},
	{"faults: [{at: 1s, do: drop-response, request: EndTx}]", "the name of one of Kafka's APIs", false},
	{"faults: [{at: 1s, do: drop-response, who: brokers}]", "name the request between brokers", false},
	{"faults: [{at: 1s, do: kill, who: 1, times: 2}]", "kill takes no times", true},
	{"faults: [{at: 1s, do: kill, who: 1, when: election}]", "only a hunt can aim", false},
	{"hunt: {workload: ledger}", "use one of queue, transactions", true},
	{"hunt: {kafka: 4.1}", "give all three numbers", true},
	{"duration: 0s", "from 1s to 24h", false},
	{"drain: 2s", "drain is already on line 1", false},
	{"expect: {e2e-p99: 1s, e2e_p99: 2s}", "e2e_p99 is already on line 2", false},
	{"load: {rate: max}", "give records a second", true},
	{"load: {rate: 100k}\nduration: 24h", "lower the rate or the duration", false},
	{"load: {acks: 2}", "use one of -1, 0, 1, all", true},
	{"load: {acks: 1, idempotence: true}", "idempotence needs acks: all", false},
	{"load: {size: '1,5KB'}", "give a size", false},
	{"load: {template: {order: 1}}", "it has no {id}", false},
	{"load: {template: {order: '{idd}'}}", "unknown placeholder {idd}", false},
	{`load: {template: '{"order": {id},}'}`, "not valid JSON", false},
	{"load: {template: '{id}', size: 5}", "the template decides", false},
	{"topic: {partitions: 0}", "from 1 to 1000", true},
	{"topic: {config: {cleanup.policy: compact}}", "would count as lost", false},
	{"topic: 6", "key: value", true},
	{"app: {instances: 2}", "it has no command", true},
	{"app: {command: python3 relay.py}", "give a list of arguments", true},
	{"app: {command: [sh, {bootstrap}]}", "quote each one that has braces", true},
	{"app: {command: [sh, '{print}', '{output}', '{inptu}']}", "unknown placeholder {inptu}; did you mean {input}?", false},
	{"app: {command: [./missing]}", "the app cannot start", false},
	{"app: {command: [sh], dir: missing}", "there is no folder", false},
	{"app: {command: [sh], output: {json: a, header: b}}", "only one of them", true},
	{"app: {command: [sh], output: order.id}", "give value, key, {json: PATH}", true},
	{"faults: {at: 1s}", "give a list", true},
	{"faults: [{at: 5, do: kill, who: leader}]", "at: 5 has no unit", true},
	{"faults: [{at: 30s, do: kill, who: leader}]", "the load ends at 30s", false},
	{"faults: [{at: 1s, do: pauze, who: leader}]", "did you mean pause?", true},
	{"faults: [{at: 1s, do: kill}]", "has no who", true},
	{"faults: [{do: kill, who: leader}]", "has no at", true},
	{"faults: [{at: 1s, do: kill, who: leeder}]", "did you mean leader?", true},
	{"faults: [{at: 1s, do: kill, who: leader, by: 1s}]", "kill takes no by", true},
	{"faults: [{at: 1s, do: delay, who: leader}]", "has no by", true},
	{"faults: [{at: 1s, do: kill, who: app}]", "the scenario has none", false},
	{"faults: [{at: 1s, do: drop-response, who: leader}]", "use one of app, load", true},
	{"faults: [{at: 1s, do: drop-response}]\nload: {acks: 0}", "no response to drop", false},
	{"faults: [{at: 1s, do: kill, who: follower}]\ntopic: {replicas: 1}", "has no follower", false},
	{"faults: [{at: 2s, do: add-partitions, to: 8}, {at: 1s, do: add-partitions, to: 9}]", "has 9 partitions by then", false},
	{"load: {template: '{id}', hex: '00 {id}'}", "the template decides", false},
	{"load: {hex: '0 {id}'}", "two digits for each byte", false},
	{"load: {samples: missing.jsonl}", "no such file", false},
	{"load: {schema: order.txt}", "must end in .avsc", false},
	{"load: {idle: {for: 3s}}", "it has no every", true},
	{"load: {http: 'http://127.0.0.1:{port}'}", "write it as {url:", true},
	{"load: {http: {url: '127.0.0.1:{port}'}}", "begins with http://", true},
	{"load: {http: {url: 'http://127.0.0.1:{port}'}}", "the scenario has none", false},
	{"load: {command: [sh], acks: 1}\napp: {command: [sh]}", "is for the lab's producer", false},
	{"inputs: {refunds: {rate: 20}}", "the scenario has none", false},
	{"inputs: {a b: {rate: 20}}", "an input cannot be called", true},
	{"inputs: {prices: {compacted: true, keys: none}}\napp: {command: [sh]}", "needs keys that come again", false},
	{"inputs: {a: &table {compacted: true, keys: 100000}, b: *table, c: *table}\napp: {command: [sh]}", "may have 250000 keys in all", false},
	{"app: {command: [sh, '{input.refunds}']}", "add that name under inputs", false},
	{"app: {command: [sh], output: none}", "nothing would judge the app", false},
	{"app: {command: [sh], output: key, outputs: [{topic: a}]}", "takes the place of output", false},
	{"app: {command: [sh], outputs: [{id: key}]}", "has no topic", false},
	{"app: {command: [sh], outputs: [{topic: '{inptu}-dlt'}]}", "did you mean {input}?", false},
	{"app: {command: [sh], outputs: [{topic: '{input}'}]}", "is an input", false},
	{"app: {command: [sh], drops: {json: amount}}", "say which records", false},
	{"app: {command: [sh], drops: {json: amount, below: '1,5'}}", "a point before its decimals", true},
	{"app: {command: [sh], drops: {json: amount, below: 3}}", "which no record of the load has", false},
	{"app: {command: [sh], state: {rule: sum}}", "a sum needs the input's field", false},
	{"app: {command: [sh], state: {rule: sum, of: amount}}", "it has no number at amount", false},
	{"app: {command: [sh], offsets: latest}", "use one of none, start", true},
	{"expect: {duplicated: 0}\napp: {command: [sh], state: {rule: count}}", "no ids are looked for", false},
	{"expect: {wrong_totals: 0}", "the app has no state", false},
	{"app: {command: [sh], state: {rule: count}, outputs: [{topic: '{input}-dlt'}]}", "describe the dead letters with drops", false},
	{"expect: {}", "could not fail", true},
	{"expect: {lost: none}", "give a whole number", true},
	{"expect: {longest_outage: 15}", "has no unit", true},
	{"expect: {crashed: 0}", "the scenario has no app", false},
	{"expect: {reordered: 0}\nload: {keys: none}", "share none", false},
	{"expect: {reordered: 0}\napp: {command: [sh], output: {command: [sh]}}", "not when or in what order", false},
}

func TestEachMistakeIsReportedWithItsLine(t *testing.T) {
	for _, m := range mistakes {
		_, err := readText(t, "drain: 1s\n"+m.text, Overrides{})
		assert.ErrorContains(t, err, "s.yaml, line 2: ", m.text)
		assert.ErrorContains(t, err, m.message, m.text)
	}
	_, err := readText(t, "# nothing yet\n", Overrides{})
	assert.ErrorContains(t, err, "it is empty")
	_, err = readText(t, whole, Overrides{Duration: 10 * time.Second})
	assert.ErrorContains(t, err, "line 9: this fault is at 18s")
}

var alterable = Cluster{Target: cluster.Target{Version: "3.9.1", Actions: slices.Concat(cluster.Actions, cluster.Alterations)}, Nodes: cluster.Combined.Nodes()}

func TestAPartFromAnotherFileIsCheckedLikeOnesOwn(t *testing.T) {
	other := filepath.Join(t.TempDir(), "other.yaml")
	require.NoError(t, os.WriteFile(other, []byte("duration: 5s\nload:\n  acks: 1\n  idempotence: true\n"), 0o600))
	_, err := readText(t, "load: {from: "+other+"}", Overrides{})
	require.ErrorContains(t, err, "idempotence needs acks: all")
	require.Regexp(t, `other\.yaml\D+4\b`, err.Error())
}

func TestAnOperatorsFaultsAreSavedWhole(t *testing.T) {
	s := mustRead(t, `faults:
  - {at: 1s, do: add-broker}
  - {at: 2s, do: wipe-disk, who: [1, 4], for: 1s}
  - {at: 3s, do: kill, who: all}
  - {at: 4s, do: Upgrade, to: 4.1.2}
  - {at: 5s, do: finalize}
  - {at: 6s, do: remove-broker, who: 4}`)
	require.NoError(t, s.Fit(alterable, 1))
	text, again := saved(t, s)
	require.NoError(t, validator(t)(text))
	require.Equal(t, "[add-broker wipe-disk 1,4 kill all upgrade all to 4.1.2 finalize remove-broker 4]", fmt.Sprint(again.Faults))
	require.Equal(t, -10*time.Minute, mustRead(t, "faults: [{by: -10m, at: 1s, do: skew-clock, who: 1}]").Faults[0].By)
}

func TestWhatTheTargetLacksIsReportedWithItsLine(t *testing.T) {
	for _, c := range []struct {
		text    string
		target  Cluster
		message string
	}{
		{"topic: {replicas: 4}", onJava, "the target has 3 brokers"},
		{"faults: [{at: 1s, do: kill, who: 4}]", onJava, "there is no node 4; the nodes are [1 2 3]"},
		{"faults: [{at: 1s, do: add-broker}, {at: 2s, do: remove-broker, who: 1}, {at: 3s, do: kill, who: 1}]", alterable, "there is no node 1"},
		{"faults: [{at: 1s, do: add-broker}, {at: 1s, do: add-broker}, {at: 2s, do: remove-broker, who: 1}, {at: 3s, do: remove-broker, who: 2}]", alterable, "the quorum needs it"},
		{"faults: [{at: 1s, do: upgrade, to: 3.9.1}]", alterable, "boot the old one"},
		{"faults: [{at: 1s, do: upgrade, to: 4.1.2, who: 1}, {at: 2s, do: finalize}]", alterable, "upgrade every node first"},
		{"faults: [{at: 1s, do: kill, who: [1, 4]}]", onJava, "there is no node 4"},
		{"faults: [{at: 1s, do: power-cut, who: all}]", onDocker, "use --backend jvm"},
		{"faults: [{at: 1s, do: wipe-disk, who: 7}]", killable, "a cluster that it did not start"},
		{"faults: [{at: 1s, do: reassign}]", killable, "two brokers or more"},
		{"faults: [{at: 1s, do: remove-broker, who: 1}]", alterable, "put an add-broker before it"},
		{"faults: [{at: 1s, do: delay, who: leader, by: 1s}]", onDocker, "use --backend jvm"},
		{"faults: [{at: 1s, do: rolling-restart}]", readOnly, "pass --faults FILE"},
		{"faults: [{at: 1s, do: drop-response}]", readOnly, "under TLS"},
		{"faults: [{at: 1s, do: isolate, who: leader}]", killable, "someone else's brokers"},
		{"faults: [{at: 1s, do: kill, who: controller}]", killable, "none of them is a controller"},
		{"faults: [{at: 1s, do: kill, who: follower}]", killable, "has no follower"},
	} {
		err := mustRead(t, "drain: 1s\n"+c.text).Fit(c.target, 1)
		assert.ErrorContains(t, err, "line 2: ", c.text)
		assert.ErrorContains(t, err, c.message, c.text)
	}
	assert.NoError(t, mustRead(t, "faults: [{at: 1s, do: kill, who: 7}]").Fit(killable, 1))
}

func FuzzRead(f *testing.F) {
	f.Add(whole)
	for _, m := range mistakes {
		f.Add(m.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := readText(t, text, Overrides{})
		if err != nil {
			require.ErrorContains(t, err, "s.yaml")
			return
		}
		records := NewRecords(s, 1)
		require.EqualValues(t, FirstID, records.InValue(records.Make(FirstID).Value))
		_, err = s.Text(".", 7)
		require.NoError(t, err)
	})
}

func FuzzAnAppsOutput(f *testing.F) {
	for _, seed := range []string{`{"order":1000000,"n":0}`, "got 1000001 and 1000002", `{"order":"1e6"}`, "\x00\x00\x00\x00\x01", "99999999999999999999"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		records := NewRecords(mustRead(t, "load: {template: {order: {id}, n: {n}}}\napp: {command: [sh]}"), 1)
		for _, id := range []int64{records.InValue(output), records.InText(output), records.InJSON(output, "order")} {
			require.GreaterOrEqual(t, id, int64(NoID))
			if !bytes.ContainsAny(output, "0123456789") {
				require.EqualValues(t, NoID, id)
			}
		}
	})
}
