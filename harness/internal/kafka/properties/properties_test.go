package properties

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

// marker is in every secret that an error must not show.
const marker = "zq7marker"

const (
	plainJava = "bootstrap.servers=b:1\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "
	plainKcat = "metadata.broker.list=b:1\nsecurity.protocol=sasl_plaintext\nsasl.mechanisms=plain\n"
	oauthKcat = plainKcat + "sasl.mechanisms=OAUTHBEARER\nsasl.oauthbearer.client.id=id\nsasl.oauthbearer.client.secret=" + marker + "\nsasl.oauthbearer.token.endpoint.url=https://idp.invalid/token\n"
)

// folder writes files, and returns the path of the settings beside them.
func folder(t testing.TB, settings string, files map[string]string) string {
	path := filepath.Join(t.TempDir(), "client.properties")
	require.NoError(t, os.WriteFile(path, []byte(settings), 0o600))
	for name, content := range files {
		name = filepath.Join(filepath.Dir(path), name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return path
}

func load(t *testing.T, sources Sources) (driver.Connection, []string) {
	connection, ignored, err := Load(sources)
	require.NoError(t, err)
	return connection, ignored
}

func TestCredentialsInEachDialect(t *testing.T) {
	for name, c := range map[string]struct{ settings, user, password string }{
		"single quotes":       {plainJava + `  username='K1'   password='x+y/z==';`, "K1", "x+y/z=="},
		"no quotes":           {plainJava + `username=ann password=p-1$;`, "ann", "p-1$"},
		"spaces around signs": {plainJava + `username = "ann" password = " p " ;`, "ann", " p "},
		"connection string": {plainJava + "\\\n\tusername=\"$ConnectionString\" \\\n\tpassword=\"Endpoint=sb://hub.invalid/;Name=a;Key=b#c=\";",
			"$ConnectionString", "Endpoint=sb://hub.invalid/;Name=a;Key=b#c="},
		"Java unescapes twice":       {plainJava + `username="\u00e9" password="a\\\\b\\"c\\td\e";`, "é", "a\\b\"c\tde"},
		"the other quote":            {plainJava + `username="o'neil" password='say "hi"';`, "o'neil", `say "hi"`},
		"comments in JAAS":           {plainJava + `/* who */ username="a" password="/*b*/"; // why`, "a", "/*b*/"},
		"kcat's backslash":           {plainKcat + "sasl.username=dom\\ann\nsasl.password=q\\u${y}#2\\\nacks=1", `dom\ann`, `q\u${y}#2\`},
		"kcat's # is not a comment":  {plainKcat + "sasl.username = ann \nsasl.password==p # q", "ann", "=p # q"},
		"both dialects in one file":  {plainKcat + "ssl.truststore.type=JKS\nsasl.username=ann\nsasl.password=a\\nb", "ann", `a\nb`},
		"a variable inside a secret": {plainJava + `username="a" password="${HOME}x";`, "a", "${HOME}x"},
	} {
		t.Run(name, func(t *testing.T) {
			connection, _ := load(t, Sources{File: folder(t, c.settings, nil)})
			require.Equal(t, driver.Connection{
				Bootstrap: []string{"b:1"}, SASL: &driver.SASL{Mechanism: driver.Plain, User: c.user, Password: secret.Text(c.password)},
			}, connection)
		})
	}
}

func TestHowAFileWasSavedDoesNotMatter(t *testing.T) {
	for _, clean := range []string{plainJava + "\\\n username=\"é\" \\\n password=\"p\";\n", plainKcat + "sasl.username=é\nsasl.password=p\n"} {
		want, _ := load(t, Sources{File: folder(t, clean, nil)})
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		for _, saved := range []string{
			strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), "\ufeff" + clean, utf16, strings.TrimSpace(clean),
			"Staging cluster\n\n[default]\n" + clean + "\n\n", strings.Replace(clean, "security.protocol=", "  Security.Protocol : ", 1),
		} {
			got, _ := load(t, Sources{File: folder(t, saved, nil)})
			require.Equal(t, want, got, "%q", saved)
		}
	}
}

func TestAddresses(t *testing.T) {
	connection, _ := load(t, Sources{File: folder(t, `bootstrap.servers=a\:1, PLAINTEXT://b:2,[::1]:3,kafka_1,`, nil)})
	require.Equal(t, driver.Connection{Bootstrap: []string{"a:1", "b:2", "[::1]:3", "kafka_1:9092"}}, connection)

	connection, _ = load(t, Sources{Bootstrap: "SSL://a:1"})
	require.Equal(t, "SSL", connection.Protocol())
	connection, _ = load(t, Sources{Bootstrap: "SSL://a:1", Settings: map[string]string{"security.protocol": "plaintext"}})
	require.Equal(t, "PLAINTEXT", connection.Protocol())
}

func TestTheCommandLineWinsInEitherDialect(t *testing.T) {
	sources := Sources{
		File:     folder(t, plainJava+`username="ann" password="{{ SECRET }}";`, nil),
		Settings: map[string]string{"metadata.broker.list": "x:2", "sasl.mechanisms": "SCRAM-SHA-512", "sasl.password": `a\b`},
	}
	connection, ignored := load(t, sources)
	require.Equal(t, driver.Connection{Bootstrap: []string{"x:2"}, SASL: &driver.SASL{Mechanism: driver.Scram512, User: "ann", Password: `a\b`}}, connection)
	require.Empty(t, ignored)

	sources.Bootstrap = "y:3"
	connection, _ = load(t, sources)
	require.Equal(t, []string{"y:3"}, connection.Bootstrap)
}

func TestOtherSettingsAreNamedButStrayTextIsNot(t *testing.T) {
	_, ignored := load(t, Sources{File: folder(t, "bootstrap.servers=b:1\nacks=0\nschema.registry.url=https://{{ SR }}\nsasl.password=x\n"+
		marker+"==\nlost."+marker+"\nssl.ca.location=missing.pem", nil)})
	require.Equal(t, []string{"acks", "sasl.password", "schema.registry.url", "ssl.ca.location", "text that is not a setting"}, ignored)
}

func TestOAuthInEachDialect(t *testing.T) {
	const java = "bootstrap.servers=b:1\nsecurity.protocol=SASL_PLAINTEXT\nsasl.oauthbearer.token.endpoint.url=https://idp.invalid/token\n" +
		"sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required extension_logicalCluster='c1' extension_pool='p' "
	want := &driver.SASL{Mechanism: driver.OAuthBearer, User: "id", Password: marker, OAuth: driver.OAuth{
		Endpoint: "https://idp.invalid/token", Scope: "a b", Extensions: map[string]string{"logicalCluster": "c1", "pool": "p"},
	}}
	for _, settings := range []string{
		oauthKcat + "sasl.oauthbearer.method=OIDC\nsasl.oauthbearer.scope=a b\nsasl.oauthbearer.extensions=logicalCluster=c1, pool=p",
		java + "clientId='id' clientSecret='" + marker + "' scope='a b';",
		java + ";\nsasl.oauthbearer.client.credentials.client.id=id\nsasl.oauthbearer.client.credentials.client.secret=" + marker + "\nsasl.oauthbearer.scope=a b",
	} {
		connection, ignored := load(t, Sources{File: folder(t, settings, nil)})
		require.Equal(t, want, connection.SASL)
		require.Empty(t, ignored)
	}
	connection, _ := load(t, Sources{File: folder(t, java+"clientId='a:b' clientSecret='c+d';\nsasl.oauthbearer.header.urlencode=true", nil)})
	require.Equal(t, "a%3Ab c%2Bd", connection.SASL.User+" "+string(connection.SASL.Password))
}

func TestMistakesAreNamedWithoutSecrets(t *testing.T) {
	const secured = "bootstrap.servers=b:1\nsecurity.protocol=SSL\n"
	for _, c := range [][2]string{
		{"", "pass --bootstrap"},
		{"bootstrap.servers=,", "names no broker"},
		{"bootstrap.servers=b:1 # staging", "does not start a comment"},
		{"bootstrap.servers=b:1\nsecurity.protocol=SSL # yes", "does not start a comment"},
		{"bootstrap.servers=b:70000", "port is not from 1 to 65535"},
		{`bootstrap.servers="b:1"`, "no quotes"},
		{"bootstrap.servers=::1:9092", "[IPv6]:PORT"},
		{"bootstrap.servers=b:1 sasl.password=" + marker, "`b:1…`"},
		{"bootstrap.servers=b:1\\\nssl.key.password:" + marker, "not an address"},
		{"bootstrap.servers=b:1\nsecurity.protocol=SSL\\\nssl.key.password:" + marker, "it must be PLAINTEXT"},
		{"bootstrap.servers=ann:" + marker + "@b:1", "a value with an @"},
		{"bootstrap.servers={{ BROKER_ENDPOINT }}", "unfilled placeholder {{ BROKER_ENDPOINT }}"},
		{plainJava + `username="${kafka.user}" password="` + marker + `";`, "is an unfilled placeholder"},
		{"kafka.bootstrap.servers=localhost:9092\n%prod.kafka.security.protocol=SSL", "without the prefix %prod"},
		{"bootstrap.servers=<host>:9092", "unfilled placeholder <host>"},
		{"bootstrap.servers=a:1\nmetadata.broker.list=b:1", "disagrees with bootstrap.servers"},
		{"bootstrap.servers=b:1\nsecurity.protocol=TLS", "PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL"},
		{"bootstrap.servers=b:1\nsecurity.protocol=SASL_SSL", "sasl.mechanism is not set"},
		{plainKcat + "sasl.mechanisms=GSSAPI", "does not support the SASL mechanism GSSAPI"},
		{"bootstrap.servers=b:1\nsecurity.protocol=SASL_SSL\nsasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true;", "GSSAPI"},
		{plainKcat + "sasl.mechanisms=SCRAM", "SCRAM-SHA-256, SCRAM-SHA-512"},
		{plainKcat + "sasl.username=a\nsasl.password=caf\xe9" + marker, "save it as UTF-8"},
		{plainKcat + "sasl.password=" + marker, "needs a user name and a password"},
		{plainKcat + "sasl.username=a\nsasl.password=${KAFKA_PASSWORD}", "sasl.password in"},
		{plainJava + "username='{{ CLUSTER_API_KEY }}' password='" + marker + "';", "unfilled placeholder {{ CLUSTER_API_KEY }}"},
		{plainJava + "username={{ CLUSTER_API_KEY }} password=" + marker + ";", "unfilled placeholder {{ CLUSTER_API_KEY }}"},
		{plainJava + "username='a' password='${file:/" + marker + ":key}';", "config providers are not expanded"},
		{plainJava + "username='a' password='" + marker + ";", "quote that is not closed"},
		{plainJava + "username='a' password='" + marker + "'", "does not end with a semicolon"},
		{plainJava + "username='a' password=x;" + marker + ";", "needs quotes"},
		{plainJava + "\\ \n username='a' \\\n password='" + marker + "';", "must end in a backslash, with nothing after it"},
		{plainJava + "\nsasl.jaas.config=" + marker, "does not start with a login module"},
		{plainJava + `username='a' password='\u` + marker + "';", "near line 4"},
		{oauthKcat + "sasl.oauthbearer.client.id=", "client credentials"},
		{oauthKcat + "sasl.oauthbearer.method=default", "must be oidc"},
		{oauthKcat + "sasl.oauthbearer.token.endpoint.url=file:///token", "an https or http URL"},
		{oauthKcat + "sasl.oauthbearer.token.endpoint.url=https://a:" + marker + "@idp.invalid", "without a password in it"},
		{oauthKcat + "sasl.oauthbearer.extensions=" + marker, "name=value pairs"},
		{secured + "enable.ssl.certificate.verification=maybe", "true or false"},
		{secured + "ssl.endpoint.identification.algorithm=off", "https, or none"},
		{"\x00\x01" + marker, "not a text file of settings"},
		{"-----BEGIN PRIVATE KEY-----\n" + marker, "not a text file of settings"},
		{strings.Repeat("#", maxBytes+1), "limit of 4 MiB"},
	} {
		t.Run(c[1], func(t *testing.T) {
			_, _, err := Load(Sources{File: folder(t, c[0], nil)})
			require.ErrorContains(t, err, c[1])
			require.NotContains(t, err.Error(), marker)
		})
	}
	_, _, err := Load(Sources{File: filepath.Join(t.TempDir(), "absent")})
	require.ErrorIs(t, err, os.ErrNotExist)
}

func BenchmarkLoad(b *testing.B) {
	for _, lines := range []int{20, 200, 2000, 20000, 150000} {
		var text strings.Builder
		for i := range lines {
			fmt.Fprintf(&text, "some.setting%d=value\n", i)
		}
		sources := Sources{File: folder(b, text.String()+plainJava+"username=a password=b;", nil)}
		b.Run(fmt.Sprint(lines, " lines"), func(b *testing.B) {
			for b.Loop() {
				_, _, err := Load(sources)
				require.NoError(b, err)
			}
		})
	}
}
