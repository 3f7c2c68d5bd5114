package diagnose

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

func (l *link) propose(ctx context.Context, mechanism string) (*kmsg.SASLHandshakeResponse, error) {
	response, err := l.ask(ctx, &kmsg.SASLHandshakeRequest{Mechanism: mechanism}, 1)
	if err != nil {
		return nil, err
	}
	return response.(*kmsg.SASLHandshakeResponse), nil
}

func offered(response *kmsg.SASLHandshakeResponse) string {
	return fmt.Sprintf("%.200s", text.Plain(strings.Join(response.SupportedMechanisms, ", ")))
}

// prepareLogin must come before logIn.
func (c *checker) prepareLogin() (err error) {
	if c.connection.SASL != nil {
		c.mechanism, err = franz.Mechanism(*c.connection.SASL)
	}
	return err
}

func (c *checker) logIn(ctx context.Context, l *link) *Failure {
	login := c.connection.SASL
	if login == nil {
		return nil
	}
	protocol := c.connection.Protocol()
	noLogin := "set it to " + strings.TrimPrefix(protocol, "SASL_") + ", or use the port of the SASL listener"
	answer, err := l.propose(ctx, login.Mechanism)
	switch {
	case err != nil:
		return &Failure{SASL, fmt.Sprintf("%s did not take up a login (%s), and security.protocol is %s", l.address, brief(err), protocol), "if this listener has no SASL, " + noLogin}
	case answer.ErrorCode == kerr.UnsupportedSaslMechanism.Code:
		return &Failure{SASL, fmt.Sprintf("%s does not offer the mechanism %s", l.address, login.Mechanism), "set sasl.mechanism to one that it offers: " + offered(answer)}
	case answer.ErrorCode != 0:
		return &Failure{SASL, fmt.Sprintf("%s takes no login, but security.protocol is %s", l.address, protocol), noLogin}
	}
	session, message, err := c.mechanism.Authenticate(ctx, l.address)
	if token, ok := errors.AsType[*driver.TokenError](err); ok {
		return tokenFailure(token)
	}
	if unsigned, ok := errors.AsType[driver.MSKError](err); ok {
		return &Failure{SASL, fmt.Sprintf("%.400s", text.Plain(unsigned.Error())),
			"give them as for the aws command, such as in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or in a profile"}
	}
	secrets := []secret.Text{login.Password}
	if token := bearerToken.FindSubmatch(message); token != nil {
		secrets = append(secrets, secret.Text(token[1]))
	}
	for done := false; err == nil && (!done || len(message) > 0); {
		var challenge []byte
		if challenge, err = l.authenticate(ctx, message); err == nil && !done {
			done, message, err = session.Challenge(challenge)
		} else {
			message = nil
		}
	}
	switch {
	case err == nil:
		return nil
	case timedOut(err):
		return &Failure{SASL, l.address + " did not answer the login in time", "see the broker's log, and check the service that it asks about logins"}
	}
	// A broker may echo what it was sent.
	reason := secret.Scrub(err.Error(), secrets...)
	if reason == err.Error() {
		reason = brief(err)
	}
	return &Failure{SASL, fmt.Sprintf("%s refused the %s login (%.300s)", l.address, login.Mechanism, text.Plain(reason)), loginRemedy(*login)}
}

var bearerToken = regexp.MustCompile(`Bearer ([^\x01]+)`)

func (l *link) authenticate(ctx context.Context, message []byte) ([]byte, error) {
	response, err := l.ask(ctx, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: message}, 1)
	if err != nil {
		return nil, err
	}
	answer := response.(*kmsg.SASLAuthenticateResponse)
	if answer.ErrorCode != 0 && answer.ErrorMessage != nil {
		return nil, errors.New("it says: " + *answer.ErrorMessage)
	}
	return answer.SASLAuthBytes, kerr.ErrorForCode(answer.ErrorCode)
}

func loginRemedy(login driver.SASL) string {
	if login.MSK != nil {
		return "check that the cluster is in " + login.MSK.Region + ", that these AWS credentials are allowed kafka-cluster:Connect on it, and this machine's clock"
	}
	switch login.Mechanism {
	case driver.OAuthBearer:
		return "the endpoint gave a token, so check that its issuer, audience and scope, and the extensions, are those that the broker expects"
	case driver.Plain:
		return "check the user name and password (docs/reference/connecting.md says how a backslash or a # in them is read)"
	default:
		return "check the user name and password, and that the user was created for this SCRAM mechanism (docs/reference/connecting.md says how a backslash or a # in them is read)"
	}
}

func tokenFailure(err *driver.TokenError) *Failure {
	remedy := "check sasl.oauthbearer.token.endpoint.url, and that this machine can reach it"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		remedy = "give the endpoint's CA certificate in https.ca.location"
	} else if err.Status == http.StatusBadRequest || err.Status == http.StatusUnauthorized || err.Status == http.StatusForbidden {
		remedy = "check the client's id, secret and scope, and that it may use the client credentials grant"
	}
	return &Failure{SASL, fmt.Sprintf("the token endpoint %s gave no token (%s)", err.Endpoint, brief(err.Err)), remedy}
}

// wantsLogin is nil unless the listener has SASL. It proposes a mechanism that
// none has, to be told which there are.
func (c *checker) wantsLogin(ctx context.Context, address string) *Failure {
	l, failure := c.greet(ctx, address)
	if failure != nil {
		return nil
	}
	defer l.Close()
	answer, err := l.propose(ctx, "NONE")
	if err != nil || answer.ErrorCode != kerr.UnsupportedSaslMechanism.Code {
		return nil
	}
	protocol := c.connection.Protocol()
	return &Failure{SASL, fmt.Sprintf("%s requires a login, but security.protocol is %s", address, protocol),
		fmt.Sprintf("set it to SASL_%s, and give credentials and a sasl.mechanism from: %s", protocol, offered(answer))}
}
