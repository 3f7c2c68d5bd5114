package properties

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFrameworksFileGivesThePlainFilesConnection(t *testing.T) {
	const login = `org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password="p";`
	want, _ := load(t, Sources{File: folder(t, "bootstrap.servers=a:1,b:1\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config="+login, nil)})
	for name, content := range map[string]string{
		"spring.properties": "server.ssl.enabled=true\nspring.kafka.bootstrap-servers=a:1,b:1\nspring.kafka.security.protocol=SASL_PLAINTEXT\n" +
			"spring.kafka.properties.sasl.mechanism=PLAIN\nspring.kafka.properties[sasl.jaas.config]=" + login,
		"quarkus.properties": "kafka.bootstrap.servers=a:1,b:1\nkafka.security.protocol=SASL_PLAINTEXT\nkafka.sasl.mechanism=PLAIN\nkafka.sasl.jaas.config=" + login,
		"connect.properties": "bootstrap.servers=a:1,b:1\nproducer.bootstrap.servers=c:1\nproducer.security.protocol=SASL_PLAINTEXT\n" +
			"producer.sasl.mechanism=PLAIN\nproducer.sasl.jaas.config=" + login,
		"application.yml": "spring:\n  kafka:\n    bootstrap-servers: [a:1, b:1]\n    consumer: {bootstrap-servers: c:1}\n    properties:\n" +
			"      security.protocol: SASL_PLAINTEXT\n      sasl: {mechanism: PLAIN}\n      \"[sasl.jaas.config]\": " + login,
	} {
		got, _ := load(t, Sources{File: filepath.Join(filepath.Dir(folder(t, "", map[string]string{name: content})), name)})
		require.Equal(t, want, got, name)
	}
}

func TestTwoClientsOfAFrameworkMustAgree(t *testing.T) {
	_, _, err := Load(Sources{File: folder(t, "spring.kafka.producer.bootstrap-servers=a:1\nspring.kafka.consumer.bootstrap-servers=b:1", nil)})
	require.ErrorContains(t, err, "spring.kafka.consumer.bootstrap-servers and spring.kafka.producer.bootstrap-servers in ")
}

func TestStrimzisNamesGiveKafkasLogin(t *testing.T) {
	const start = "bootstrap.servers=b:1\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\n"
	const module = "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
	want, _ := load(t, Sources{File: folder(t, start+"sasl.oauthbearer.token.endpoint.url=https://idp.invalid/t\n"+module+`clientId="a" clientSecret="b" scope="c";`, nil)})
	got, _ := load(t, Sources{File: folder(t, start+module+`oauth.token.endpoint.uri="https://idp.invalid/t" oauth.client.id="a" oauth.client.secret="b" oauth.scope="c";`, nil)})
	require.Equal(t, want, got)
}
