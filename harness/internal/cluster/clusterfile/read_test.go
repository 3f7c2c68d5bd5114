package clusterfile

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/local"
)

const least = "start: [sh, '{port}']\n"

const whole = `name: my-broker
version: 1.10
nodes: [0, 5]
ports: [admin]
peer_ports: [raft]
prepare: [sh, "{dir}", "{cluster_id}"]
start: [sh, "{id}", "{port}", "{advertised}", "{port.admin}", "{node.6.port}", "{file.Broker.conf}", "${HOME} {{id}} {2} {}"]
env:
  Seeds: "{list.seeds}"
lists:
  seeds: "{id}@{advertised.raft}"
files:
  Broker.conf: |
    id={id}
  copied: {from: template.txt}
controller:
  start: [sh, "{id}"]
timers:
  broker.session.timeout.ms: 3s
  log.cleaner.backoff.ms: 500
durable: false
replicates: no
`

func write(t testing.TB, dir, text string) string {
	path := filepath.Join(dir, "broker.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "template.txt"), []byte("first\nport={port}\n"), 0o600))
	return path
}

// placed gives node N the folder /N, and its listeners the ports N0, N1 and so on, with the proxy 100 above.
func placed(f *File) (all []*local.Node) {
	for _, described := range f.nodes() {
		n := &local.Node{Node: described, Dir: "/" + string('0'+described.ID), Ports: map[string]local.Ports{}}
		for i, listener := range f.listeners(described) {
			n.Ports[listener.Name] = local.Ports{Bound: 10*int(n.ID) + i, Advertised: 100 + 10*int(n.ID) + i}
		}
		all = append(all, n)
	}
	return all
}

func TestEveryKeyHoweverItIsSaved(t *testing.T) {
	for name, text := range map[string]string{
		"clean":         whole,
		"from Windows":  "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"),
		"in other case": strings.NewReplacer("peer_ports", "Peer-Ports", "{port}", "{PORT}", "[admin]", "[Admin]", "false", "FALSE").Replace(whole),
		"with an empty": "---\n" + whole + "topology:\n",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			f, err := Read(write(t, dir, text))
			require.NoError(t, err)
			all := placed(f)
			p, err := scope{file: f, clusterID: "ID", node: all[1], all: all}.fillProgram()
			require.NoError(t, err)
			env := []string{"Seeds=0@102,5@152"}
			require.Equal(t, local.Command{Args: []string{"sh", "/5/data", "ID"}, Dir: dir, Env: env}, p.prepare)
			require.Equal(t, local.Command{Args: []string{"sh", "5", "50", "150", "51", "60", "/5/files/Broker.conf", "${HOME} {id} {2} {}"}, Dir: dir, Env: env}, p.start)
			require.Equal(t, map[string]string{"Broker.conf": "id=5\n", "copied": "first\nport=50\n"}, p.files)
			p, err = scope{file: f, node: all[2], all: all}.fillProgram()
			require.NoError(t, err)
			require.Equal(t, local.Command{Args: []string{"sh", "6"}, Dir: dir}, p.start)

			target := f.target()
			require.Equal(t, "my-broker 1.10 (cluster file)", target.String())
			require.Equal(t, []cluster.Node{{ID: 0, Broker: true}, {ID: 5, Broker: true}, {ID: 6, Controller: true}}, target.Nodes)
			require.Equal(t, map[string]string{"broker.session.timeout.ms": "3000", "log.cleaner.backoff.ms": "500"}, target.DeclaredTimers)
			require.True(t, target.NoReplication && target.PeerProxy && target.Can(cluster.Pause) && target.Can(cluster.Isolate))
			require.False(t, target.Can(cluster.Kill) || target.Can(cluster.Stop))
			require.Contains(t, target.NoFaults, "durable: false")
		})
	}
}

func TestTheDefaults(t *testing.T) {
	f, err := Read(write(t, t.TempDir(), least))
	require.NoError(t, err)
	var warning string
	target, err := New(f, func(line string) { warning = line }).Prepare(context.Background())
	require.NoError(t, err)
	require.Contains(t, warning, "never gives a broker {dir}")
	require.Equal(t, "broker (cluster file)", target.String())
	require.Equal(t, []cluster.Node{{ID: 1, Broker: true}}, target.Nodes)
	require.True(t, target.Can(cluster.Kill) && target.Timers == cluster.Stock)
	require.False(t, target.NoReplication || target.PeerProxy || target.Can(cluster.Isolate))
}

func TestAMistakeNamesItsLineAndRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                              "broker.yaml: there is no start command; add one",
		"start: ./broker --port {port}":                 "line 1: start must be a list of arguments",
		"start: [sh, {port}]":                           "line 1: an argument of start is not text; put quotes around it",
		"start: [sh --port, '{port}']":                  "line 1: the program was not found, and has a space in it",
		"start: [./nothing, '{port}']":                  "line 1: there is no program",
		"start: [./template.txt, '{port}']":             "template.txt is not executable; run chmod +x",
		"start: [sh, '9092', '{node.1.port}']":          "line 1: the broker is never told its port",
		"start:\n- sh\n- '{prot}'":                      "line 3: {prot}: unknown placeholder",
		"start: [sh, '{port.raft}']":                    "{port.raft}: there is no port of that name; add it, as in ports: [raft]",
		"start: [sh, '{node.2.port}']":                  "there is no such node; write it as in {node.1.port}, with one of the ids [1]",
		"start: [sh, '{file.x}']":                       "{file.x}: files has no such entry",
		least + "launch: [sh]":                          `line 2: unknown key "launch"; the keys here are name,`,
		least + "Start: [sh]":                           "line 2: start is already on line 1",
		least + "name: [a]":                             "line 2: the name must be one line",
		least + "nodes: 0":                              "line 2: nodes must be the number of brokers, from 1 to 20",
		least + "nodes: 4294967297":                     "line 2: nodes must be the number of brokers",
		least + "nodes: [1, 1]":                         "line 2: each id under nodes",
		least + "ports: [9093]":                         "line 2: ports takes names",
		least + "ports: [a]\npeer_ports: [A]":           "line 3: there is already a port a",
		least + "peer_ports: [a]":                       "line 2: with peer_ports, the proxy may be in front of the broker",
		least + "env: [TOKEN=hunter2]":                  "line 2: expected lines of the form key: value",
		least + "env: {TOKEN=hunter2}":                  "line 2: a name under env must be one plain word",
		least + "env: {TOKEN: 'a{hunter2}'}":            "line 2: the value of TOKEN has a word in braces that is not a placeholder",
		least + "files: {../x: a}":                      "line 2: a name under files must be one plain word",
		least + "files: {x: template.txt}":              "write {from: template.txt}",
		least + "files: {x: {from: nothing}}":           "line 2: cannot read",
		least + "files:\n x: |\n  a\n  %d{ISO}":         "line 5: {ISO}: unknown placeholder",
		least + "lists: {a: '{list.a}'}":                "line 2: {list.a}: a list cannot contain a list",
		least + "timers: {session: 3s}":                 `line 2: the lab does not use the timer "session"`,
		least + "timers: {log.cleaner.backoff.ms: 1.5}": "line 2: log.cleaner.backoff.ms must be whole milliseconds",
		least + "durable: never":                        "line 2: durable must be true or false",
		least + "topology: combined":                    "line 2: combined means three nodes",
		least + "nodes: 3\ntopology: split":             "line 3: split means three brokers, and a controller",
		least + "controller: {env: {A: b}}":             "line 2: the controller has no start command",
	} {
		_, err := Read(write(t, t.TempDir(), text))
		require.ErrorContains(t, err, want, text)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzClusterFile(f *testing.F) {
	for _, seed := range []string{"", least, whole, "&a {controller: *a}", "lists: {a: '{node.1.list.a}'}\n" + least, "start: ['{node.}', '{port.}']"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(write(t, dir, text))
		if err != nil {
			return
		}
		all := placed(file)
		for _, n := range all {
			p, err := scope{file: file, node: n, all: all}.fillProgram()
			require.NoError(t, err, "what reads well must not fail at boot")
			require.NotEmpty(t, p.start.Args)
			for name := range p.files {
				require.True(t, filepath.IsLocal(name))
			}
		}
	})
}
