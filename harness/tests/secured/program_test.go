package secured

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/diagnose"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/tests/usertest"
)

// run is what a run of the program left behind.
type run struct {
	user   *usertest.User
	output bytes.Buffer
	// workers is the command line and the environment of each, by its id.
	workers map[int32]string
}

// kafkalab runs two experiments, one of them with worker processes, and requires an exit status and that no secret got out.
func (b *broker) kafkalab(t *testing.T, status int, env []string, flags ...string) *run {
	return b.command(t, status, env, append([]string{"run", "order/per-key", "delivery/commit-after"}, flags...)...)
}

func (b *broker) command(t *testing.T, status int, env []string, args ...string) *run {
	r := &run{user: usertest.New(t), workers: map[int32]string{}}
	r.user.Env = env
	program := r.user.Prepare(append(args, "--out", "run")...)
	program.Cmd.Stdout, program.Cmd.Stderr = &r.output, &r.output
	cmd := program.Start().Cmd
	running, exited := context.WithCancel(t.Context())
	go func() {
		_ = cmd.Wait()
		exited()
	}()
	for await.Sleep(running, 100*time.Millisecond) {
		r.noteWorkers(cmd)
	}
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s", &r.output)

	b.requireNoSecret(t, "the output", r.output.String())
	for _, worker := range r.workers {
		b.requireNoSecret(t, "a worker's command line or environment", worker)
	}
	for _, dir := range []string{r.user.Dir, r.user.Home} {
		require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				b.requireNoSecret(t, path, string(must(os.ReadFile(path))))
			}
			return err
		}))
	}
	return r
}

// noteWorkers passes over errors, since any process may end while it is looked at.
func (r *run) noteWorkers(program *exec.Cmd) {
	children, _ := (&ps.Process{Pid: int32(program.Process.Pid)}).Children()
	for _, child := range children {
		command, _ := child.Cmdline()
		executable, _ := child.Exe()
		// Between its fork and its exec, a child still shows its parent's command line.
		if executable == program.Path && command != "" && command != strings.Join(program.Args, " ") {
			environment, _ := child.Environ()
			r.workers[child.Pid] = fmt.Sprint(command, environment)
		}
	}
}

func (b *broker) requireNoSecret(t *testing.T, where, text string) {
	keyLine := strings.Split(b.client.KeyPEM(""), "\n")[2]
	basicAuth := base64.StdEncoding.EncodeToString([]byte("lab:" + password))
	for _, secret := range []string{marker, tokenStart, keyLine, basicAuth, "PRIVATE KEY-----"} {
		require.False(t, strings.Contains(text, secret), "%s holds %s", where, secret)
	}
}

func (r *run) requireAllPassed(t *testing.T) {
	stored := r.user.Stored("run")
	require.Len(t, stored.Results, 4)
	for _, result := range stored.Results {
		if _, err := setup.Linked[result.Client].Version(); err == nil {
			require.Equal(t, "pass", result.Outcome, result)
		}
	}
	require.NotEmpty(t, r.workers)
}

func TestARunWithATokenAndAKeyStoreLeaksNeither(t *testing.T) {
	b := secured(t)
	t.Parallel()
	file := b.file(t, "bootstrap.servers=@STRICT@\nsecurity.protocol=SASL_SSL\nbasic.auth.user.info=ann:"+marker+"\n"+javaTrust+javaKeys+javaOAuth)
	r := b.kafkalab(t, 0, nil, "--config", file)
	r.requireAllPassed(t)
	require.Contains(t, r.output.String(), "basic.auth.user.info")

	raw := b.command(t, 0, nil, "run", "protocol/produce-offsets", "protocol/group-join", "--config", file)
	require.Contains(t, raw.output.String(), "2 passed, 0 failed")

	bench := b.command(t, 0, nil, "bench", "--config", file, "--records", "1000", "--client", "batch,franz-go,librdkafka")
	require.Regexp(t, `PASS bench/load \(batch\)`, bench.output.String())
}

// This run also takes its password from -X and, on Linux, its trust from the system.
func TestTheAdvisedACLsAreEnoughForARun(t *testing.T) {
	b := secured(t)
	t.Parallel()
	settings := toCloud + "sasl.mechanisms=PLAIN\nsasl.username=granted\n"
	if runtime.GOOS != "linux" {
		settings += kcatTrust
	}
	env := []string{"SSL_CERT_FILE=" + filepath.Join(b.dir, "ca.pem")}
	flags := []string{"--config", b.file(t, settings), "-X", "sasl.password=" + password}
	require.Contains(t, b.kafkalab(t, 2, env, flags...).output.String(), "kafka-acls.sh")

	for _, refusal := range []error{kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed} {
		_, advice, _ := strings.Cut(diagnose.Denied(refusal, "kafkalab-").Error(), "kafka-acls.sh")
		advice = strings.NewReplacer("HOST:PORT", b.addresses["OPEN"], "NAME", "granted").Replace(advice)
		require.NoError(t, b.run(t.Context(), b.java(strings.Fields("org.apache.kafka.tools.AclCommand"+advice)...)))
	}
	require.NoError(t, await.Until(t.Context(), patience, func(ctx context.Context) error {
		found, err := b.admin.DescribeACLs(ctx, kadm.NewACLs().Groups().ResourcePatternType(kadm.ACLPatternAny).Allow("User:granted").AllowHosts().Operations(kadm.OpAny))
		if err == nil && len(found[0].Described) < 2 {
			err = fmt.Errorf("the broker does not have the last ACLs yet: %v", found)
		}
		return err
	}))
	b.kafkalab(t, 0, env, flags...).requireAllPassed(t)
}

func TestAFailedRunLeaksNoSecret(t *testing.T) {
	b := secured(t)
	for want, settings := range map[string]string{
		"refused the PLAIN login":     toLogin + wrongPassword + "sasl.mechanisms=PLAIN",
		"HTTP 401":                    toCloud + kcatTrust + kcatOAuth + "sasl.oauthbearer.client.secret=" + marker,
		"must end in a backslash":     toLogin + "sasl.jaas.config=@PLAIN@\n  username='lab'\n  password='@JAVA_PASSWORD@';",
		"not a valid properties file": toLogin + `sasl.jaas.config=@PLAIN@ username='lab' password='\u` + marker + "';",
		"check ssl.key.password":      toMutual + javaTrust + javaKeys + "ssl.key.password=" + marker,
		"not PEM text":                toMutual + "ssl.keystore.key=" + b.client.KeyPEM(""),
		"not a text file of settings": b.client.KeyPEM(""),
	} {
		t.Run(want, func(t *testing.T) {
			require.Contains(t, b.kafkalab(t, 2, nil, "--config", b.file(t, settings)).output.String(), want)
		})
	}
	t.Run("-X without its sign", func(t *testing.T) {
		b.kafkalab(t, 2, nil, "--bootstrap", b.addresses["LOGIN"], "-X", "sasl.password:"+marker)
	})
}
