//go:build targets

package targets

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/jvm"
	"kafkalab/harness/internal/kafka/diagnose"
	"kafkalab/harness/tests/usertest"
)

var aclExperiments = flag.String("experiments", "protocol group/share group/protocols delivery/exactly-once replication/leader-kill",
	"what to run under the advised ACLs; the default has one that needs each right")

// The nodes log in to each other as a super user. The lab does not log in, and so has only what is granted to ANONYMOUS.
const authorizing = `
    listener.security.protocol.map=CLIENT:PLAINTEXT,PEER:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT
    sasl.enabled.mechanisms=PLAIN
    sasl.mechanism.inter.broker.protocol=PLAIN
    sasl.mechanism.controller.protocol=PLAIN
    listener.name.peer.plain.sasl.jaas.config=` + nodeLogin + `
    listener.name.controller.plain.sasl.jaas.config=` + nodeLogin + `
    authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
    super.users=User:node
    unstable.api.versions.enable=true
    group.coordinator.rebalance.protocols=classic,consumer,share
    offsets.retention.check.interval.ms=500
`

const nodeLogin = `org.apache.kafka.common.security.plain.PlainLoginModule required username="node" password="node" user_node="node";`

func TestRealACLsAreEnough(t *testing.T) {
	_, err := jvm.New(jvm.Options{Timers: cluster.Fast, Log: func(string) {}}).Prepare(context.Background())
	require.NoError(t, err)
	kafkaHome, err := home.Dir("kafka", cluster.DefaultVersion)
	require.NoError(t, err)
	examples, err := filepath.Abs("../../../examples/clusters")
	require.NoError(t, err)
	u := usertest.New(t)
	u.Env = []string{"KAFKA_HOME=" + kafkaHome}
	example := &usertest.User{T: t, Dir: examples}
	u.Write("kafka.yaml", strings.NewReplacer(
		"--config,", "--feature, share.version=1, --config,",
		`  NODE_DIR: "{dir}"`, `  NODE_DIR: "{dir}"`+"\n"+`  PEER: "127.0.0.1:{advertised.peer}"`,
	).Replace(example.Read("kafka.yaml"))+authorizing)
	u.Write("kafka.sh", strings.Replace(example.Read("kafka.sh"), "\n", "\necho \"$PEER\" >peer\n", 1))
	u.BringUp("--cluster", "kafka.yaml")
	require.Contains(t, u.Run(2, "run", "order/per-key").Stdout.String(), "lacks rights")

	u.Write("node.properties", "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config="+nodeLogin)
	grants := []string{"--add --allow-principal User:NAME --operation Describe --topic __consumer_offsets"}
	for _, refusal := range []error{kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed, kerr.ClusterAuthorizationFailed} {
		_, advice, _ := strings.Cut(diagnose.Denied(refusal, "kafkalab-").Error(), "HOST:PORT")
		grants = append(grants, advice)
	}
	for _, grant := range grants {
		args := []string{"-cp", kafkaHome + "/libs/*", "-XX:TieredStopAtLevel=1", "org.apache.kafka.tools.AclCommand", "--bootstrap-server", strings.TrimSpace(u.Read("peer")), "--command-config", u.Path("node.properties")}
		said, err := exec.Command("java", append(args, strings.Fields(strings.Replace(grant, "NAME", "ANONYMOUS", 1))...)...).CombinedOutput()
		require.NoError(t, err, "%s", said)
	}

	// Attached, or the experiments that measure speed would get a new cluster, which has no ACLs.
	var faults strings.Builder
	for _, action := range []string{"kill", "stop", "start", "pause", "resume"} {
		fmt.Fprintf(&faults, "%s: [%q, fault, %[1]s, '{id}']\n", action, usertest.Program(t))
	}
	u.Write("faults.yaml", "topology: combined\n"+faults.String())
	bootstrap := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(u.Run(0, "status").Stdout.String())
	ran := u.Run(0, append([]string{"run", "--client", "franz-go", "--bootstrap", bootstrap, "--faults", "faults.yaml", "--out", "out"}, strings.Fields(*aclExperiments)...)...)
	forWantOfRights := regexp.MustCompile(`(?i)authoriz|refuses|not allow`)
	for _, r := range u.Stored("out").Results {
		if r.Outcome == "skip" {
			t.Log(r.Experiment, r.Reason)
			assert.NotRegexp(t, forWantOfRights, r.Reason, r.Experiment)
		}
	}
	t.Log(regexp.MustCompile(`\d+ passed.*`).FindString(ran.Stdout.String()))
}
