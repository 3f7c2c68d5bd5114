package external

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/cluster"
)

func write(t *testing.T, dir, text string) string {
	path := filepath.Join(dir, "faults.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

const clean = `timeout: 90s
topology: combined
kill: [echo, kill, "{name}", -9, "${HOME}"]
start:
  - echo
  - start
  - kafka-{id}
nodes:
  1: {name: a}
  2: {name: b}
  3:
    kill: [echo, other]
`

func TestAFileGivesEachNodeItsCommands(t *testing.T) {
	for name, text := range map[string]string{
		"clean":           clean,
		"Windows":         "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"capitals":        strings.NewReplacer("kill:", "Kill:", "combined", "COMBINED", "name:", "Name:").Replace(clean),
		"document's ends": "# Staging\n---\n" + clean + "\n---\n",
	} {
		t.Run(name, func(t *testing.T) {
			f, err := ReadFaults(write(t, t.TempDir(), text))
			require.NoError(t, err)
			actions, err := f.actionsFor(cluster.Combined.Nodes())
			require.NoError(t, err)
			require.Equal(t, []cluster.Action{cluster.Kill, cluster.Start, cluster.Heal}, actions)
			require.Equal(t, "1m30s", f.timeout.String())
			require.Equal(t, cluster.Combined, f.topology)
			require.Equal(t, []string{"echo", "kill", "b", "-9", "${HOME}"}, f.commandFor(cluster.Kill, 2).args)
			require.Equal(t, []string{"echo", "other"}, f.commandFor(cluster.Kill, 3).args)
			require.Equal(t, []string{"echo", "start", "kafka-3"}, f.commandFor(cluster.Start, 3).args)
		})
	}
}

func TestMistakesAreReportedWithTheirLine(t *testing.T) {
	const start, kill = "start: [echo, '{id}']\n", "kill: [echo, '{id}']\n"
	for text, want := range map[string]string{
		"":                                      "has no kill, stop or pause command",
		start:                                   "has no kill, stop or pause command",
		"- kill":                                "line 1: expected lines of the form key: value",
		kill:                                    "line 1: there is no start command to undo kill with",
		start + "pause: [echo, '{id}']":         "line 2: there is no resume command to undo pause with",
		start + "kil: [echo]":                   `line 2: unknown key "kil"`,
		start + "kill: docker kill kafka-{id}":  "line 2: kill must be a list of arguments",
		start + "kill: []":                      "line 2: kill must be a list of arguments",
		start + "kill: [echo, kafka-{id}]":      "quote each argument that has braces",
		start + "kill: [echo, {id}]":            "line 2: an argument of kill is not text",
		start + "kill: [echo, '{node}']":        "line 2: unknown placeholder {node}",
		start + "kill: [echo, '{{id}}']":        "line 2: unknown placeholder {{id}}",
		start + "kill: [echo, all]":             "line 2: kill would be the same for every node",
		start + "kill: [echo, '{name}']":        "line 2: cannot kill node 1: the command has {name}, but the node has no name",
		start + "kill: [no-such-tool, '{id}']":  `line 2: cannot kill node 1: exec: "no-such-tool"`,
		start + "kill: ['echo {id}']":           "line 2: cannot kill node 1: the program was not found, and has a space in it",
		start + "nodes: {1: {kill: [echo]}}":    "line 2: node 2 has no kill command",
		start + kill + kill:                     "line 3: kill is already on line 2",
		start + kill + "timeout: 30":            "line 3: the timeout must be a time with its unit",
		start + kill + "topology: ring":         "line 3: the topology must be combined or split",
		start + kill + "nodes: {1: {}, 01: {}}": "line 3: broker 1 is already on line 3",
		start + kill + "nodes: {one: {}}":       `line 3: "one" is not a broker's id`,
		start + kill + "nodes: {7: {name: g}}":  "line 3: there is no node 7; the nodes are [1 2 3]",
		start + "---\n" + kill:                  "line 2: a second YAML document",
	} {
		f, err := ReadFaults(write(t, t.TempDir(), text))
		if err == nil {
			_, err = f.actionsFor(cluster.Combined.Nodes())
		}
		require.ErrorContains(t, err, want, text)
		require.ErrorContains(t, err, "faults.yaml")
	}
	_, err := ReadFaults(write(t, t.TempDir(), strings.Repeat("#", 1<<20+1)))
	require.ErrorContains(t, err, "over the limit of 1 MiB")
}

func TestTheExamplesCanBeRead(t *testing.T) {
	for name, want := range map[string]string{"compose": "kafka-2", "kubectl": "statefulset/kafka-2", "ssh": "kafka-b.example.com"} {
		f, err := ReadFaults("../../../../examples/faults/" + name + ".yaml")
		require.NoError(t, err)
		require.Contains(t, f.commandFor(cluster.Stop, 2).args, want)
	}
}
