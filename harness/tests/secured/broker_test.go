package secured

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/jvm"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/diagnose"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/properties"
)

const (
	// marker is in every password here, right or wrong, so one search finds any of them however it is escaped.
	marker = "Zq7marker"
	// password has each sign that some parser treats specially.
	password = marker + `\n;=#//$x+%41 y`
	// javaPassword is the same, in a JAAS string in a properties file.
	javaPassword  = marker + `\\\\n;=#//$x+%41 y`
	storePassword = marker + "-store"
	keyPassword   = marker + "-key"
)

// listeners gives each listener's protocol. MUTUAL and STRICT require a client
// certificate, MISNAMED has another host's, and ASTRAY advertises a closed port.
var listeners = map[string]string{
	"OPEN": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", "ASTRAY": "PLAINTEXT", "TLS": "SSL", "MUTUAL": "SSL", "MISNAMED": "SSL",
	"LOGIN": "SASL_PLAINTEXT", "CLOUD": "SASL_SSL", "STRICT": "SASL_SSL",
}

// The user lab may do anything. The users nobody and granted start with no rights.
const brokerSettings = `
node.id=1
process.roles=broker,controller
controller.listener.names=CONTROLLER
controller.quorum.voters=1@@CONTROLLER@
inter.broker.listener.name=OPEN
log.dirs=data
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
num.network.threads=1
log.cleaner.dedupe.buffer.size=4194304
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:lab;User:CN=lab
ssl.keystore.type=PEM
ssl.keystore.location=broker.pem
ssl.truststore.type=PEM
ssl.truststore.location=ca.pem
listener.name.mutual.ssl.client.auth=required
listener.name.misnamed.ssl.keystore.location=misnamed.pem
listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.login.plain.sasl.jaas.config=@PLAIN@ user_lab="@JAVA_PASSWORD@" user_nobody="@JAVA_PASSWORD@";
listener.name.login.scram-sha-256.sasl.jaas.config=@SCRAM@;
listener.name.login.scram-sha-512.sasl.jaas.config=@SCRAM@;
listener.name.cloud.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512,OAUTHBEARER
listener.name.cloud.plain.sasl.jaas.config=@PLAIN@ user_lab="@JAVA_PASSWORD@" user_granted="@JAVA_PASSWORD@";
listener.name.cloud.scram-sha-512.sasl.jaas.config=@SCRAM@;
listener.name.cloud.oauthbearer.sasl.jaas.config=@OAUTH@;
listener.name.cloud.oauthbearer.sasl.server.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler
listener.name.strict.ssl.client.auth=required
listener.name.strict.sasl.enabled.mechanisms=OAUTHBEARER
listener.name.strict.oauthbearer.sasl.jaas.config=@OAUTH@;
listener.name.strict.oauthbearer.sasl.server.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler
sasl.oauthbearer.jwks.endpoint.url=@JWKS@
sasl.oauthbearer.expected.audience=kafka
`

// broker is one Kafka node on loopback. Its folder also holds the clients' stores.
type broker struct {
	dir, libs  string
	addresses  map[string]string
	ca, client Identity
	tokens     *tokenServer
	ports      cluster.Ports
	family     *process.Family
	admin      *kadm.Client
}

var (
	shared   broker
	bootOnce = sync.OnceValue(func() error { return shared.boot(context.Background()) })
)

func secured(t *testing.T) *broker {
	if testing.Short() {
		t.Skip("boots Kafka")
	}
	require.NoError(t, bootOnce())
	return &shared
}

func (b *broker) boot(ctx context.Context) (err error) {
	if _, err := jvm.New(jvm.Options{Timers: cluster.Fast, Log: func(string) {}}).Prepare(ctx); err != nil {
		return err
	}
	b.libs, b.dir = must(home.Dir("kafka", cluster.DefaultVersion, "libs")), must(os.MkdirTemp("", "secured"))
	b.family = must(process.NewFamily(b.dir))
	b.ca = NewAuthority("lab CA")
	b.client = b.ca.Intermediate("clients' CA").Issue("lab")
	b.tokens = startTokenServer(b.ca.Issue(cluster.Loopback))
	b.writeFiles()
	if err := b.run(ctx, b.java("kafka.tools.StorageTool", "format", "--cluster-id", "c2VjdXJlZC1icm9rZXItMQ", "--config", "server.properties")); err != nil {
		return err
	}
	cmd := b.java("-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+b.tokens.jwks.URL, "kafka.Kafka", "server.properties")
	log := must(os.Create(filepath.Join(b.dir, "broker.log")))
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	node := must(b.family.Start(cmd))
	if err := b.writeJavaStores(ctx); err != nil {
		return err
	}
	open := driver.Connection{Bootstrap: []string{b.addresses["OPEN"]}}
	err = admin.AwaitBoot(ctx, open, func(context.Context) error {
		if node.Exited() {
			return fmt.Errorf("the broker exited:\n%s", must(os.ReadFile(log.Name())))
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.admin = kadm.NewClient(must(franz.NewClient(open)))
	return errors.Join(b.addScramUser(ctx, kadm.ScramSha256), b.addScramUser(ctx, kadm.ScramSha512))
}

func (b *broker) writeFiles() {
	b.addresses = map[string]string{}
	var bound, advertised, protocols []string
	for name, protocol := range listeners {
		b.addresses[name] = cluster.Address(must(b.ports.Reserve()))
		public := b.addresses[name]
		if name == "ASTRAY" {
			public = cluster.Address(must(b.ports.Reserve()))
			b.addresses["CLOSED"] = public
		}
		bound, advertised, protocols = append(bound, name+"://"+b.addresses[name]), append(advertised, name+"://"+public), append(protocols, name+":"+protocol)
	}
	own, misnamed := b.ca.Issue(cluster.Loopback), b.ca.Issue("elsewhere.invalid")
	stranger := NewAuthority("another CA")
	outsider := stranger.Issue("lab")
	for name, content := range map[string]string{
		"server.properties": b.fill(brokerSettings) + fmt.Sprintf("listeners=%s\nadvertised.listeners=%s\nlistener.security.protocol.map=%s\n",
			strings.Join(bound, ","), strings.Join(advertised, ","), strings.Join(protocols, ",")),
		"broker.pem":     own.KeyPEM("") + own.CertificatePEM(),
		"misnamed.pem":   misnamed.KeyPEM("") + misnamed.CertificatePEM(),
		"outsider.pem":   outsider.KeyPEM("") + outsider.CertificatePEM(),
		"ca.pem":         b.ca.CertificatePEM(),
		"another-ca.pem": stranger.CertificatePEM(),
		"bundle.pem":     stranger.CertificatePEM() + b.ca.CertificatePEM(),
		"client.crt":     b.client.CertificatePEM(),
		"client.key":     b.client.KeyPEM(""),
		"client.pem":     b.client.KeyPEM("") + b.client.CertificatePEM(),
		"encrypted.key":  b.client.KeyPEM(keyPassword),
		"client.p12":     b.client.PKCS12(storePassword),
	} {
		must(0, os.WriteFile(filepath.Join(b.dir, name), []byte(content), 0o600))
	}
}

// writeJavaStores uses Java's own tool, so that the stores do not come from the libraries that read them.
func (b *broker) writeJavaStores(ctx context.Context) (err error) {
	trust := "-importcert -noprompt -alias ca -file ca.pem -storepass " + storePassword
	convert := "-importkeystore -srckeystore client.p12 -srcalias 1 -srcstorepass " + storePassword + " -deststorepass " + storePassword
	for _, arguments := range []string{
		trust + " -storetype JKS -keystore trust.jks",
		trust + " -storetype PKCS12 -keystore trust.p12",
		convert + " -deststoretype JKS -destkeystore client.jks -destkeypass " + keyPassword,
		convert + " -deststoretype PKCS12 -destkeystore keytool.p12",
	} {
		err = errors.Join(err, b.run(ctx, b.tool("keytool", strings.Fields("-J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData "+arguments)...)))
	}
	return err
}

func (b *broker) addScramUser(ctx context.Context, mechanism kadm.ScramMechanism) error {
	altered, err := b.admin.AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{{User: "lab", Mechanism: mechanism, Iterations: 4096, Password: password}})
	if err := errors.Join(err, altered.Error()); err != nil {
		return err
	}
	// The controller answers before the broker has the user.
	return await.Until(ctx, patience, func(ctx context.Context) error {
		return diagnose.Check(ctx, driver.Connection{
			Bootstrap: []string{b.addresses["LOGIN"]}, SASL: &driver.SASL{Mechanism: mechanism.String(), User: "lab", Password: password},
		})
	})
}

func (b *broker) tool(name string, args ...string) *exec.Cmd {
	if javaHome := os.Getenv("JAVA_HOME"); javaHome != "" {
		name = filepath.Join(javaHome, "bin", name)
	}
	cmd := exec.Command(name, args...)
	cmd.Dir = b.dir
	return cmd
}

func (b *broker) java(args ...string) *exec.Cmd {
	flags := []string{"-cp", filepath.Join(b.libs, "*"), "-Xmx512m", "-XX:-UsePerfData", "-Djava.io.tmpdir=.", "-Djava.net.preferIPv4Stack=true"}
	return b.tool("java", append(append(flags, cluster.JavaFlags...), args...)...)
}

func (b *broker) run(ctx context.Context, cmd *exec.Cmd) error {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	child, err := b.family.Start(cmd)
	if err == nil {
		err = child.Wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd.Args, err, &output)
	}
	return nil
}

// fill replaces each @NAME@ in a file of settings. A listener's name stands for its address.
func (b *broker) fill(text string) string {
	const modules = "org.apache.kafka.common.security."
	continued := func(pem string) string { return strings.ReplaceAll(strings.TrimSpace(pem), "\n", " \\\n  ") }
	pairs := []string{
		"@PLAIN@", modules + "plain.PlainLoginModule required", "@SCRAM@", modules + "scram.ScramLoginModule required",
		"@OAUTH@", modules + "oauthbearer.OAuthBearerLoginModule required",
		"@PASSWORD@", password, "@JAVA_PASSWORD@", javaPassword, "@STORE_PASSWORD@", storePassword, "@KEY_PASSWORD@", keyPassword,
		"@JWKS@", b.tokens.jwks.URL, "@TOKENS@", b.tokens.tokens.URL, "@CA_TEXT@", continued(b.ca.CertificatePEM()),
		"@CHAIN_TEXT@", continued(b.client.CertificatePEM()), "@KEY_TEXT@", continued(b.client.KeyPEM(keyPassword)),
	}
	for name, address := range b.addresses {
		pairs = append(pairs, "@"+name+"@", address)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// file writes a client's settings beside the stores.
func (b *broker) file(t *testing.T, settings string) string {
	file, err := os.CreateTemp(b.dir, "*.properties")
	require.NoError(t, err)
	_, err = file.WriteString(b.fill(settings))
	require.NoError(t, errors.Join(err, file.Close()))
	return file.Name()
}

func (b *broker) load(t *testing.T, settings string) driver.Connection {
	connection, _, err := properties.Load(properties.Sources{File: b.file(t, settings)})
	require.NoError(t, err)
	return connection
}

func (b *broker) close() error {
	if b.family == nil {
		return nil
	}
	b.tokens.close()
	return b.family.Close()
}
