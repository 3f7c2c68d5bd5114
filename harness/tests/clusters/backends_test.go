package clusters

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

func TestKfakeIsNeverTakenForApacheKafka(t *testing.T) {
	const label = "kfake (not Apache Kafka)"
	u := usertest.New(t)
	require.Contains(t, u.Run(0, "run", "order/per-key", "--backend", "kfake", "--client", "franz-go", "--out", "run").Stdout.String(), label)
	for _, file := range []string{"run.json", "report.html", "report.md", "junit.xml"} {
		require.Contains(t, u.Read("run/"+file), "not Apache Kafka", file)
	}
	u.BringUp("--backend", "kfake")
	require.Contains(t, u.Run(0, "status").Stdout.String(), label)
	require.Contains(t, u.Run(2, "fault", "kill", "1").Stderr.String(), "use --backend jvm or docker")
}

// withoutDocker also keeps a test away from the engine of whoever runs it.
func withoutDocker(u *usertest.User) {
	u.Env = append(u.Env, "DOCKER_HOST=unix:///nonexistent/docker.sock")
}

func TestFlagsThatCannotBeHonouredAreRefused(t *testing.T) {
	u := usertest.New(t)
	withoutDocker(u)
	for want, flags := range map[string][]string{
		"--broker-set is for a cluster that the lab boots, and --bootstrap": {"--bootstrap", "127.0.0.1:1", "--broker-set", "a=b"},
		"--backend is for a cluster that the lab boots, and -X":             {"--backend", "jvm", "-X", "a=b"},
		"--timers is for a cluster that the lab boots, and --faults":        {"--timers", "fast", "--faults", "f.yaml"},
		"--bootstrap": {"--faults", "f.yaml"},
		"--kafka does not apply to --backend kfake":        {"--backend", "kfake", "--kafka", "4.2.1"},
		"--image does not apply to --backend jvm":          {"--backend", "jvm", "--image", "x"},
		"--kafka-home does not apply to --backend docker":  {"--backend", "docker", "--kafka-home", "x"},
		"--kafka-home is for the jvm backend, and --image": {"--image", "x", "--kafka-home", "x"},
		"kfake would ignore num.io.threads":                {"--backend", "kfake", "--broker-set", "num.io.threads=4"},
		"log.cleaner.backoff.ms must be a whole number":    {"--backend", "kfake", "--broker-set", "log.cleaner.backoff.ms=0"},
		"--broker-set cannot change listeners":             {"--backend", "docker", "--broker-set", "listeners=x"},
		`"latest" is not a Kafka version`:                  {"--backend", "docker", "--kafka", "latest"},
		"no Docker engine answers":                         {"--image", "x"},
	} {
		require.Contains(t, u.Run(2, append([]string{"run", "order"}, flags...)...).Stderr.String(), want)
	}
}

func TestAutoSaysHowToGetEitherBackend(t *testing.T) {
	for want, java := range map[string]string{
		"there is no Java on the PATH": "",
		"too old for Kafka 4":          "11.0.2",
		"there is no Maven":            "21.0.1",
	} {
		u := usertest.New(t)
		if java != "" {
			u.Write("bin/java", "#!/bin/sh\necho 'openjdk version \""+java+"\"'\n")
		}
		u.Env = []string{"PATH=" + u.Path("bin"), "JAVA_HOME=", "KAFKALAB_HOME=" + t.TempDir()}
		withoutDocker(u)
		said := u.Run(2, "run", "order").Stderr.String()
		require.Contains(t, said, want)
		require.Contains(t, said, "Docker would do too, but no Docker engine answers")
		require.NotContains(t, u.Run(2, "run", "order", "--backend", "jvm").Stderr.String(), "Docker")
		if want == "there is no Maven" {
			require.NotContains(t, u.Run(2, "run", "order", "--kafka", "4").Stderr.String(), "Docker", "Docker would not mend that")
		}
	}
}

func TestAnEngineThatHangsIsGivenUp(t *testing.T) {
	dir, err := os.MkdirTemp("", "") // A socket's path must be short.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	silent, err := net.Listen("unix", filepath.Join(dir, "docker.sock"))
	require.NoError(t, err)
	defer silent.Close()
	u := usertest.New(t)
	u.Env = []string{"DOCKER_HOST=unix://" + silent.Addr().String()}
	require.Contains(t, u.Run(2, "run", "order", "--backend", "docker").Stderr.String(), "no Docker engine answers")
}
