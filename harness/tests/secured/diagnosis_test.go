package secured

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/diagnose"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

const (
	wrongPassword = "sasl.username=lab\nsasl.password=" + marker + "-wrong\n"
	asNobody      = toLogin + "sasl.mechanisms=PLAIN\nsasl.username=nobody\nsasl.password=@PASSWORD@\n"
)

func TestEachMistakeIsToldApart(t *testing.T) {
	b := secured(t)
	for name, c := range map[string]struct {
		settings        string
		stage           diagnose.Stage
		problem, remedy string
	}{
		"closed port":              {"bootstrap.servers=@CLOSED@", diagnose.TCP, "refused the connection", "check the port"},
		"controller's port":        {"bootstrap.servers=@CONTROLLER@", diagnose.Protocol, "did not describe its cluster", "not a controller's"},
		"plaintext to TLS":         {"bootstrap.servers=@TLS@", diagnose.TLS, "expects TLS", "set it to SSL"},
		"plaintext to mutual TLS":  {"bootstrap.servers=@MUTUAL@", diagnose.TLS, "expects TLS", "set it to SSL"},
		"plaintext login to TLS":   {asNobody + "bootstrap.servers=@CLOUD@", diagnose.TLS, "expects TLS", "set it to SASL_SSL"},
		"TLS to plaintext":         {toTLS + "bootstrap.servers=@OPEN@", diagnose.TLS, "speaks plaintext", "set it to PLAINTEXT"},
		"TLS to a plaintext login": {asNobody + "security.protocol=SASL_SSL", diagnose.TLS, "speaks plaintext", "set it to SASL_PLAINTEXT"},
		"no CA":                    {toTLS, diagnose.TLS, "not trusted", "ssl.ca.location"},
		"another CA":               {toTLS + "ssl.ca.location=another-ca.pem", diagnose.TLS, `not trusted, "CN=lab CA"`, "ssl.ca.location"},
		"another CA, any host":     {toTLS + "ssl.ca.location=another-ca.pem\nssl.endpoint.identification.algorithm=none", diagnose.TLS, "not trusted", "ssl.ca.location"},
		"wrong host":               {toMisnamed + kcatTrust, diagnose.TLS, "it is for elsewhere.invalid", "ssl.endpoint.identification.algorithm"},
		"no client certificate":    {toMutual + kcatTrust, diagnose.TLS, "requires a client certificate", "ssl.keystore.location"},
		"outsider's certificate":   {toMutual + kcatTrust + "ssl.key.location=outsider.pem", diagnose.TLS, "refused the client certificate", "trust store"},
		"no login":                 {"bootstrap.servers=@LOGIN@", diagnose.SASL, "requires a login", "SASL_PLAINTEXT"},
		"no login, TLS":            {toCloud + kcatTrust + "security.protocol=SSL", diagnose.SASL, "requires a login", "OAUTHBEARER"},
		"unwanted login":           {asNobody + "bootstrap.servers=@OPEN@", diagnose.SASL, "takes no login", "set it to PLAINTEXT"},
		"wrong mechanism":          {toCloud + kcatTrust + kcatLogin + "sasl.mechanisms=SCRAM-SHA-256", diagnose.SASL, "does not offer the mechanism SCRAM-SHA-256", "SCRAM-SHA-512"},
		"wrong PLAIN password":     {toLogin + wrongPassword + "sasl.mechanisms=PLAIN", diagnose.SASL, "Invalid username or password", "check the user name and password"},
		"wrong SCRAM password":     {toLogin + wrongPassword + "sasl.mechanisms=SCRAM-SHA-512", diagnose.SASL, "invalid credentials", "check the user name and password"},
		"wrong client secret":      {toCloud + kcatTrust + kcatOAuth + "sasl.oauthbearer.client.secret=" + marker, diagnose.SASL, "HTTP 401 invalid_client", "id, secret and scope"},
		"token endpoint is down":   {toCloud + kcatTrust + kcatOAuth + "sasl.oauthbearer.token.endpoint.url=http://@CLOSED@/token?key=" + marker, diagnose.SASL, "connection refused", "token.endpoint.url"},
		"token endpoint untrusted": {toCloud + kcatTrust + kcatOAuth + "https.ca.location=another-ca.pem", diagnose.SASL, "unknown authority", "https.ca.location"},
		"token for someone else":   {toCloud + kcatTrust + kcatOAuth + "sasl.oauthbearer.scope=billing", diagnose.SASL, "invalid_token", "audience"},
		"advertised listener":      {"bootstrap.servers=@ASTRAY@", diagnose.Advertised, b.addresses["CLOSED"] + " refused the connection", "advertised.listeners"},
	} {
		t.Run(name, func(t *testing.T) {
			var failure *diagnose.Failure
			require.ErrorAs(t, diagnose.Check(t.Context(), b.load(t, c.settings)), &failure)
			t.Log(failure)
			require.Equal(t, c.stage, failure.Stage)
			require.Contains(t, failure.Problem, c.problem)
			require.Contains(t, failure.Remedy, c.remedy)
			require.NotContains(t, failure.Error(), marker)
			require.NotContains(t, failure.Error(), tokenStart)
		})
	}
}

func TestOneLiveBootstrapAddressIsEnough(t *testing.T) {
	require.NoError(t, diagnose.Check(t.Context(), secured(t).load(t, "bootstrap.servers=@CLOSED@,@OPEN@")))
}

func TestMissingRightsAreNamed(t *testing.T) {
	b := secured(t)
	access := func(connection driver.Connection) error {
		client := must(admin.Connect(connection))
		defer client.Close()
		return diagnose.Denied(client.MaySee(t.Context(), "team-a"), "team-")
	}
	require.NoError(t, access(b.load(t, workingFiles["PLAIN, kcat"])))
	nobody := b.load(t, asNobody)
	require.NoError(t, diagnose.Check(t.Context(), nobody))
	err := access(nobody)
	require.ErrorContains(t, err, "ACL: ")
	require.ErrorContains(t, err, "--topic team- --operation Create")

	client := kadm.NewClient(must(franz.NewClient(nobody)))
	defer client.Close()
	_, err = client.CreateTopic(t.Context(), 1, 1, nil, "team-a")
	require.ErrorContains(t, diagnose.Denied(err, "team-"), "--topic team- --operation Create")
	_, err = client.FetchOffsets(t.Context(), "team-a")
	require.ErrorContains(t, diagnose.Denied(err, "team-"), "--group team- --operation Read")
	_, err = client.DescribeBrokerLogDirs(t.Context(), 1, nil)
	require.ErrorContains(t, diagnose.Denied(err, "team-"), "--cluster --operation Describe")
}
