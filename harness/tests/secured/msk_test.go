package secured

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
)

const awsKeyID, awsSecret, awsRegion = "AKIDEXAMPLE", marker + "/aws", "eu-west-1"

// signedByOurKey follows AWS's description of Signature Version 4, and uses none of its code.
func signedByOurKey(token string) bool {
	presigned, _ := base64.RawURLEncoding.DecodeString(token)
	address, err := url.Parse(string(presigned))
	if err != nil {
		return false
	}
	query := address.Query()
	signature, date := query.Get("X-Amz-Signature"), query.Get("X-Amz-Date")
	query.Del("X-Amz-Signature")
	query.Del("User-Agent")
	day, _, _ := strings.Cut(date, "T")
	scope := []string{day, awsRegion, "kafka-cluster", "aws4_request"}
	request := fmt.Sprintf("GET\n/\n%s\nhost:kafka.%s.amazonaws.com\n\nhost\n%x", query.Encode(), awsRegion, sha256.Sum256(nil))
	key := []byte("AWS4" + awsSecret)
	for _, part := range append(scope, fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", date, strings.Join(scope, "/"), sha256.Sum256([]byte(request)))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return signature == hex.EncodeToString(key) && query.Get("Action") == "kafka-cluster:Connect" && strings.HasPrefix(query.Get("X-Amz-Credential"), awsKeyID+"/")
}

// checkingSignatures refuses every other login, and keeps the tokens that it was shown.
func checkingSignatures(t *testing.T) (_ *usertest.Double, tokens *sync.Map) {
	d, tokens := usertest.NewDouble(t), new(sync.Map)
	usertest.On(d, kmsg.SASLHandshake, func(request *kmsg.SASLHandshakeRequest) kmsg.Response {
		answer := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		if answer.SupportedMechanisms = []string{"OAUTHBEARER"}; request.Mechanism != "OAUTHBEARER" {
			answer.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return answer
	})
	bearer := regexp.MustCompile("auth=Bearer ([^\x01]*)")
	usertest.On(d, kmsg.SASLAuthenticate, func(request *kmsg.SASLAuthenticateRequest) kmsg.Response {
		answer, token := request.ResponseKind().(*kmsg.SASLAuthenticateResponse), string(bearer.FindSubmatch(request.SASLAuthBytes)[1])
		if tokens.Store(token, true); !signedByOurKey(token) {
			answer.ErrorCode, answer.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("Access denied: "+token)
		}
		return answer
	})
	return d, tokens
}

func TestAnIAMLoginIsSignedForBothLibraries(t *testing.T) {
	t.Parallel()
	d, tokens := checkingSignatures(t)
	run := func(status int, profile string, args ...string) string {
		u := usertest.New(t)
		u.Write("credentials", fmt.Sprintf("[right]\naws_access_key_id=%s\naws_secret_access_key=%s\n[wrong]\naws_access_key_id=%[1]s\naws_secret_access_key=%[2]sx\n", awsKeyID, awsSecret))
		u.Env = []string{"AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=" + awsRegion, "AWS_SHARED_CREDENTIALS_FILE=" + u.Path("credentials"), "AWS_CONFIG_FILE=" + u.Path("none")}
		u.Write("client.properties", "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=AWS_MSK_IAM\n"+
			"sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName=\""+profile+"\";\n"+
			"sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler\n")
		ran := u.Run(status, d.Args(append(args, "--config", "client.properties")...)...)
		said := ran.Stdout.String() + ran.Stderr.String()
		require.NotContains(t, said, marker)
		for token := range tokens.Range {
			require.NotContains(t, said, token.(string)[:100])
		}
		return said
	}
	require.Contains(t, run(0, "right", "run", "order/per-key", "delivery/commit-after"), "4 passed, 0 failed")
	require.Contains(t, run(0, "right", "bench", "--records", "100", "--client", "batch,franz-go,librdkafka"), "3 passed, 0 failed")
	require.Contains(t, run(2, "wrong", "probe"), "kafka-cluster:Connect")
	require.Contains(t, run(2, "missing", "probe"), "no AWS credentials to sign with")
}
