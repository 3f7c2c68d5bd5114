package usage

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

func TestBadUsageNamesTheRemedy(t *testing.T) {
	u := usertest.New(t)
	u.Write("full/notes.txt", "mine")
	for want, args := range map[string][]string{
		"did you mean group/kill?":            {"run", "group/kil"},
		"did you mean replication?":           {"run", "order", "replicaton"},
		"did you mean delivery/commit-after?": {"explain", "commit-after"},
		"not a valid glob":                    {"list", "group/["},
		"it must be franz-go, librdkafka":     {"run", "--client", "sarama"},
		"not one of fast, stock":              {"run", "--timers", "slow"},
		"order/per-key has no parameter":      {"run", "order/per-key", "--set", "colour=3"},
		"--repeat must be":                    {"run", "--repeat", "0"},
		"give all three numbers":              {"run", "--backend", "jvm", "--kafka", "4.1"},
		"3.9 and later, not 3.8.1":            {"run", "--backend", "jvm", "--kafka", "3.8.1"},
		"3.9 and later, not 2.8.2":            {"run", "--kafka", "2.8.2", "--dry-run"},
		"--label must be one line":            {"run", "--label", "two\nlines", "--dry-run"},
		"--kafka does not apply to --cluster": {"run", "--cluster", "broker.yaml", "--kafka", "4.1.2"},
		"folder that holds bin and libs":      {"run", "--kafka-home", "full"},
		"not of the form key=value":           {"run", "--broker-set", "x"},
		"cannot change listeners":             {"run", "--broker-set", "listeners=PLAINTEXT://0.0.0.0:9092"},
		"never overwrites":                    {"run", "--out", "full"},
		"such as 500MB":                       {"run", "--max-bytes", "1,5GB"},
		"raise --max-bytes":                   {"run", "--backend", "kfake", "--max-bytes", "1MB"},
		"its limit is 1.0 kB":                 {"run", "--dry-run", "--max-bytes", "1kB"},
		"cannot start a topic's name":         {"run", "--topic-prefix", "my team"},
		"kafkalab up":                         {"fault", "kill", "1"},
		"not one of kill, stop":               {"fault", "nuke", "1"},
		"name the one to clean":               {"clean"},
		"does not exist":                      {"verify", "full"},
	} {
		require.Contains(t, u.Run(2, args...).Stderr.String(), want)
	}
	require.Equal(t, "mine", u.Read("full/notes.txt"))
	require.NoDirExists(t, u.Path("results"))
}

func TestMissingToolsNameTheRemedy(t *testing.T) {
	usertest.NeedsKafka(t)
	java, err := exec.LookPath("java")
	require.NoError(t, err)
	tools := func(t *testing.T, scripts map[string]string) *usertest.User {
		u := usertest.New(t)
		u.Env = []string{"PATH=" + u.Path("bin"), "JAVA_HOME=", "KAFKALAB_HOME=" + t.TempDir()}
		for name, script := range scripts {
			u.Write(filepath.Join("bin", name), "#!/bin/sh\n"+script+"\n")
		}
		return u
	}
	realJava := "exec '" + java + `' "$@"`
	for want, scripts := range map[string]map[string]string{
		"there is no Java":            {},
		"Java 1.8.0_392, which is to": {"java": `echo 'openjdk version "1.8.0_392"' >&2`},
		"Java 11.0.2, which is too":   {"java": `echo 'openjdk version "11.0.2" 2019-01-15' >&2`},
		"there is no Maven":           {"java": realJava},
	} {
		require.Contains(t, tools(t, scripts).Run(2, "run", "--backend", "jvm").Stderr.String(), want)
	}
	require.Contains(t, usertest.New(t).Run(2, "run", "--kafka", "4.99.9").Stderr.String(), "check that this version was released")
}

// A script's unset variable must not send the run to another cluster.
func TestAFlagCountsEvenIfItIsEmptyOrItsDefault(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t)
	for want, flags := range map[string][]string{
		"--backend is for a cluster that the lab boots, and --bootstrap": {"--backend", "kfake", "--bootstrap", ""},
		"--backend is for a cluster that the lab boots, and --config":    {"--backend", "auto", "--config", ""},
		"--topology is for a cluster that the lab boots":                 d.Args("--topology", "combined"),
		"--kafka does not apply to --backend kfake":                      {"--backend", "kfake", "--kafka", ""},
		"--faults takes": d.Args("--faults", ""),
	} {
		require.Contains(t, u.Run(2, append([]string{"run", "order/per-key"}, flags...)...).Stderr.String(), want)
	}
}

func TestASeedIsRandomUnlessItIsGiven(t *testing.T) {
	u := usertest.New(t)
	seed := func(out string, flags ...string) int64 {
		u.Run(0, append([]string{"run", "order/per-key", "--backend", "kfake", "--client", "franz-go", "--out", out}, flags...)...)
		return u.Stored(out).Seed
	}
	require.Zero(t, seed("zero", "--seed", "0"))
	require.NotEqual(t, seed("first"), seed("second"))
}

func TestADryRunRefusesWhatTheRunWould(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	for _, args := range []string{
		"--broker-set listeners=PLAINTEXT://0.0.0.0:9092", "--backend jvm --kafka 4.1", "--kafka-home nowhere", "--config nowhere", "--cluster nowhere.yaml",
		"--bootstrap 127.0.0.1:1 --faults nowhere.yaml", "replication/leader-kill --backend kfake",
	} {
		u.Run(2, strings.Fields("run --dry-run "+args)...)
	}
}

func TestADryRunFetchesAndBootsNothing(t *testing.T) {
	usertest.NeedsKafka(t)
	u, home := usertest.New(t), t.TempDir()
	u.Env = []string{"KAFKALAB_HOME=" + home}
	u.Write("s.yaml", "faults: [{at: 1s, do: kill, who: leader}]")
	for _, command := range []string{"run --suite all", "chaos s.yaml", "chaos s.yaml --random", "bench"} {
		u.Run(0, strings.Fields(command+" --dry-run --backend jvm")...)
	}
	require.NoDirExists(t, filepath.Join(home, "kafka"))
	require.NoDirExists(t, filepath.Join(home, "clusters"))
}
