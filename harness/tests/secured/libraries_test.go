package secured

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/diagnose"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/confluent"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/driver/java"
	"kafkalab/harness/internal/kafka/driver/program"
)

// Pieces of clients' files.
const (
	toTLS      = "bootstrap.servers=@TLS@\nsecurity.protocol=SSL\n"
	toMutual   = "bootstrap.servers=@MUTUAL@\nsecurity.protocol=SSL\n"
	toMisnamed = "bootstrap.servers=@MISNAMED@\nsecurity.protocol=SSL\n"
	toLogin    = "bootstrap.servers=@LOGIN@\nsecurity.protocol=SASL_PLAINTEXT\n"
	toCloud    = "bootstrap.servers=@CLOUD@\nsecurity.protocol=SASL_SSL\n"

	kcatTrust = "ssl.ca.location=ca.pem\n"
	kcatLogin = "sasl.username=lab\nsasl.password=@PASSWORD@\n"
	kcatOAuth = "sasl.mechanisms=OAUTHBEARER\nsasl.oauthbearer.method=oidc\nsasl.oauthbearer.token.endpoint.url=@TOKENS@\nhttps.ca.location=ca.pem\n" +
		"sasl.oauthbearer.client.id=lab\nsasl.oauthbearer.client.secret=@PASSWORD@\nsasl.oauthbearer.scope=" + audience + "\nsasl.oauthbearer.extensions=pool=a,zone=b\n"

	javaTrust = "ssl.truststore.location=trust.jks\nssl.truststore.password=@STORE_PASSWORD@\n"
	javaKeys  = "ssl.keystore.location=client.jks\nssl.keystore.password=@STORE_PASSWORD@\nssl.key.password=@KEY_PASSWORD@\n"
	javaLogin = " \\\n  username=\"lab\" \\\n  password=\"@JAVA_PASSWORD@\";\n"
	javaOAuth = "sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=@TOKENS@\n" +
		"sasl.jaas.config=@OAUTH@ clientId='lab' clientSecret='@JAVA_PASSWORD@' scope=" + audience + " extension_pool='a' ssl.truststore.location='trust.jks';\n"
)

var workingFiles = map[string]string{
	"TLS, PEM bundle":           toTLS + "ssl.ca.location=bundle.pem",
	"TLS, JKS":                  toTLS + javaTrust,
	"TLS, JKS without password": toTLS + "ssl.truststore.location=trust.jks",
	"TLS, PKCS12":               toTLS + "ssl.truststore.type=PKCS12\nssl.truststore.location=trust.p12\nssl.truststore.password=@STORE_PASSWORD@",
	"TLS, no host check":        toMisnamed + javaTrust + "ssl.endpoint.identification.algorithm=",
	"TLS, no verification":      toMisnamed + "enable.ssl.certificate.verification=false",
	"mutual, PEM":               toMutual + kcatTrust + "ssl.certificate.location=client.crt\nssl.key.location=client.key",
	"mutual, encrypted PEM":     toMutual + kcatTrust + "ssl.certificate.location=client.crt\nssl.key.location=encrypted.key\nssl.key.password=@KEY_PASSWORD@",
	"mutual, one PEM file":      toMutual + "ssl.truststore.type=PEM\nssl.truststore.location=ca.pem\nssl.keystore.type=PEM\nssl.keystore.location=client.pem",
	"mutual, inline PEM":        toMutual + "ssl.truststore.certificates=@CA_TEXT@\nssl.keystore.certificate.chain=@CHAIN_TEXT@\nssl.keystore.key=@KEY_TEXT@\nssl.key.password=@KEY_PASSWORD@",
	"mutual, JKS":               toMutual + javaTrust + javaKeys,
	"mutual, PKCS12 for Java":   toMutual + javaTrust + "ssl.keystore.type=PKCS12\nssl.keystore.location=keytool.p12\nssl.keystore.password=@STORE_PASSWORD@",
	"mutual, PKCS12 for kcat":   toMutual + kcatTrust + "ssl.keystore.location=client.p12\nssl.keystore.password=@STORE_PASSWORD@",
	"PLAIN, kcat":               toLogin + kcatLogin + "sasl.mechanisms=PLAIN",
	"PLAIN, Java, TLS":          toCloud + javaTrust + "sasl.mechanism=PLAIN\nsasl.jaas.config=@PLAIN@" + javaLogin,
	"SCRAM-SHA-256, kcat":       toLogin + kcatLogin + "sasl.mechanisms=SCRAM-SHA-256",
	"SCRAM-SHA-256, Java":       toLogin + "sasl.mechanism=SCRAM-SHA-256\nsasl.jaas.config=@SCRAM@" + javaLogin,
	"SCRAM-SHA-512, kcat, TLS":  toCloud + kcatTrust + kcatLogin + "sasl.mechanisms=SCRAM-SHA-512",
	"SCRAM-SHA-512, Java":       toLogin + "sasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config=@SCRAM@" + javaLogin,
	"OAUTHBEARER, kcat, TLS":    toCloud + kcatTrust + kcatOAuth,
	"OAUTHBEARER, Java, TLS":    toCloud + javaTrust + javaOAuth,
}

var javaClient = sync.OnceValues(func() (*program.Library, error) {
	return java.Install(context.Background(), cluster.DefaultVersion, func(string) {})
})

// eachLibrary leaves librdkafka out of a build without cgo.
func eachLibrary(t *testing.T, test func(*testing.T, driver.Library)) {
	installed, err := javaClient()
	require.NoError(t, err)
	for _, library := range []driver.Library{franz.Library{}, confluent.Library{}, installed} {
		if _, err := library.Version(); err == nil {
			t.Run(library.Name(), func(t *testing.T) { test(t, library) })
		}
	}
}

func TestEachFileDrivesEachLibrary(t *testing.T) {
	b := secured(t)
	for name, settings := range workingFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			connection := b.load(t, settings)
			require.NoError(t, diagnose.Check(t.Context(), connection))
			eachLibrary(t, func(t *testing.T, library driver.Library) { b.roundTrip(t, library, connection) })
		})
	}
}

func (b *broker) newTopic(t *testing.T) string {
	topic := rand.Text()
	_, err := b.admin.CreateTopic(t.Context(), 1, 1, nil, topic)
	require.NoError(t, err)
	require.NoError(t, await.Until(t.Context(), patience, func(ctx context.Context) error {
		ends, err := b.admin.ListEndOffsets(ctx, topic)
		if end, listed := ends.Lookup(topic, 0); err != nil || !listed || end.Err != nil {
			return fmt.Errorf("the topic has no leader yet: %v", []error{err, end.Err})
		}
		return nil
	}))
	return topic
}

func send(t *testing.T, producer driver.Producer, topic string) error {
	defer producer.Close()
	require.NotContains(t, fmt.Sprint(producer.Settings()), marker)
	receipts := make(chan driver.Receipt, 1)
	producer.Send(t.Context(), driver.Record{Topic: topic, Value: []byte("hello")}, func(r driver.Receipt) { receipts <- r })
	return (<-receipts).Err
}

func (b *broker) roundTrip(t *testing.T, library driver.Library, connection driver.Connection) {
	topic := b.newTopic(t)
	producer, err := library.NewProducer(connection, client.Producer{NoIdempotence: true, DeliveryTimeout: patience})
	require.NoError(t, err)
	require.NoError(t, send(t, producer, topic))

	membership := driver.Membership{Group: topic, Topics: []string{topic}, Consumer: client.Consumer{
		Assignor: client.Range, SessionTimeout: 30 * time.Second, Heartbeat: time.Second, MaxPollInterval: time.Minute,
	}}
	consumer, err := library.NewConsumer(connection, membership, driver.NoListener{})
	require.NoError(t, err)
	defer consumer.Close()
	require.NotContains(t, fmt.Sprint(consumer.Settings()), marker)
	var records []driver.Record
	for deadline := time.Now().Add(patience); len(records) == 0; {
		require.True(t, time.Now().Before(deadline), "no record came; the last error was %v", err)
		records, err = consumer.Poll(100 * time.Millisecond)
	}
	require.Equal(t, "hello", string(records[0].Value))
	require.NoError(t, consumer.Commit(map[driver.Place]int64{{Topic: topic}: 1}))
}

// No library may be laxer than the file asks.
func TestEachLibraryRefusesABadCertificate(t *testing.T) {
	b := secured(t)
	for name, settings := range map[string]string{
		"untrusted":                    toTLS + "ssl.ca.location=another-ca.pem",
		"not in the system's store":    toTLS,
		"wrong host":                   toMisnamed + kcatTrust,
		"untrusted with no host check": toMisnamed + "ssl.ca.location=another-ca.pem\nssl.endpoint.identification.algorithm=none",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachLibrary(t, func(t *testing.T, library driver.Library) {
				producer, err := library.NewProducer(b.load(t, settings), client.Producer{NoIdempotence: true, DeliveryTimeout: time.Second})
				require.NoError(t, err)
				require.Error(t, send(t, producer, b.newTopic(t)))
			})
		})
	}
}
