package properties

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

const (
	mechanisms    = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM"
	tokenEndpoint = "sasl.oauthbearer.token.endpoint.url"
	// jaasOption starts the key of each option of sasl.jaas.config. No setting's own key has a capital.
	jaasOption = "JAAS "
)

// moduleMechanisms is what each login module implies when sasl.mechanism is missing.
var moduleMechanisms = map[string]string{
	"PlainLoginModule": driver.Plain, "OAuthBearerLoginModule": driver.OAuthBearer,
	"Krb5LoginModule": "GSSAPI", "IAMLoginModule": "AWS_MSK_IAM",
}

func (s *settings) sasl(brokers []string) (*driver.SASL, error) {
	chosen := s.take("sasl.mechanism")
	module, jaasErr := s.spreadJAAS()
	mechanism := strings.ToUpper(cmp.Or(chosen.value, moduleMechanisms[module]))
	if strings.Contains(s.byKey["sasl.login.callback.handler.class"].value, ".msk.auth.iam.") {
		mechanism = "AWS_MSK_IAM"
	}
	switch {
	case mechanism == "GSSAPI":
		return nil, fmt.Errorf("the lab does not support the SASL mechanism GSSAPI (Kerberos); use a listener with mutual TLS, or with %s", mechanisms)
	case jaasErr != nil:
		return nil, jaasErr
	case mechanism == "":
		return nil, fmt.Errorf("security.protocol asks for SASL, but sasl.mechanism is not set (its default is GSSAPI, which the lab does not support); set it to %s", mechanisms)
	case mechanism == "AWS_MSK_IAM", mechanism == driver.OAuthBearer && regionOf(brokers) != "" && s.byKey[tokenEndpoint].value == "":
		return s.msk(brokers)
	case mechanism == driver.OAuthBearer:
		return s.oauth()
	case mechanism != driver.Plain && mechanism != driver.Scram256 && mechanism != driver.Scram512:
		return nil, chosen.notOneOf(mechanisms)
	}
	user, password := s.take(jaasOption+"username", "sasl.username"), s.take(jaasOption+"password", "sasl.password")
	if user.value == "" || password.value == "" {
		return nil, fmt.Errorf("%s needs a user name and a password; set sasl.username and sasl.password, or username and password in sasl.jaas.config", mechanism)
	}
	return &driver.SASL{Mechanism: mechanism, User: user.value, Password: secret.Text(password.value)}, nil
}

var bracedPlaceholder = regexp.MustCompile(`\{\{ [A-Z_ ]+ \}\}`)

// spreadJAAS makes a setting of each option of sasl.jaas.config, and returns the module's short name.
func (s *settings) spreadJAAS() (string, error) {
	config := s.take("sasl.jaas.config")
	if config.value == "" {
		return "", nil
	}
	entry, err := parseJAAS(config.value)
	if err != nil {
		if unfilled := bracedPlaceholder.FindString(config.value); unfilled != "" {
			return "", config.unfilled(unfilled)
		}
		return "", config.errorf(`%v. Its form is: MODULE required name="value" …; and each line that is continued must end in a backslash, with nothing after it`, err)
	}
	for name, value := range entry.options {
		s.byKey[jaasOption+name] = setting{name: name + " of " + config.name, value: value, file: config.file}
	}
	return entry.module[strings.LastIndex(entry.module, ".")+1:], nil
}

// oauth takes Kafka's, librdkafka's and Strimzi's names. Strimzi's are the JAAS options that begin with "oauth.".
func (s *settings) oauth() (*driver.SASL, error) {
	if method := s.take("sasl.oauthbearer.method"); method.value != "" && !strings.EqualFold(method.value, "oidc") {
		return nil, method.notOneOf("oidc, for the lab gets its tokens with client credentials")
	}
	endpoint := s.take(tokenEndpoint, jaasOption+"oauth.token.endpoint.uri")
	id := s.take("sasl.oauthbearer.client.id", jaasOption+"clientId", jaasOption+"oauth.client.id").value
	password := s.take("sasl.oauthbearer.client.secret", jaasOption+"clientSecret", jaasOption+"oauth.client.secret").value
	if endpoint.value == "" || id == "" || password == "" {
		return nil, errors.New("the lab gets OAUTHBEARER tokens with client credentials; set sasl.oauthbearer.token.endpoint.url, and either sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret, or clientId and clientSecret in sasl.jaas.config")
	}
	address, err := url.Parse(endpoint.value)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" || address.User != nil || endpoint.hasComment() {
		return nil, endpoint.notOneOf("an https or http URL, without a password in it")
	}
	if strings.EqualFold(s.take("sasl.oauthbearer.header.urlencode").value, "true") {
		id, password = url.QueryEscape(id), url.QueryEscape(password)
	}
	oauth := driver.OAuth{Endpoint: secret.Text(endpoint.value), Scope: s.take("sasl.oauthbearer.scope", jaasOption+"scope", jaasOption+"oauth.scope").value}
	if oauth.Extensions, err = s.extensions(); err != nil {
		return nil, err
	}
	trusted := s.take("https.ca.pem", "https.ca.location", jaasOption+"ssl.truststore.certificates", jaasOption+"ssl.truststore.location",
		jaasOption+"oauth.ssl.truststore.certificates", jaasOption+"oauth.ssl.truststore.location")
	if oauth.CA, err = authorities(trusted, s.take(jaasOption+"ssl.truststore.password", jaasOption+"oauth.ssl.truststore.password").value); err != nil {
		return nil, err
	}
	return &driver.SASL{Mechanism: driver.OAuthBearer, User: id, Password: secret.Text(password), OAuth: oauth}, nil
}

func (s *settings) extensions() (map[string]string, error) {
	extensions := map[string]string{}
	for key := range s.byKey {
		for _, prefix := range []string{"extension_", "oauth.sasl.extension."} {
			if name, ok := strings.CutPrefix(key, jaasOption+prefix); ok {
				extensions[name] = s.take(key).value
			}
		}
	}
	list := s.take("sasl.oauthbearer.extensions")
	for pair := range strings.FieldsFuncSeq(list.value, func(r rune) bool { return r == ',' }) {
		name, value, ok := strings.Cut(strings.TrimSpace(pair), "=")
		if !ok || list.hasComment() {
			return nil, list.errorf("must be name=value pairs, with commas between them")
		}
		if placeholder.MatchString(value) {
			return nil, list.unfilled(value)
		}
		extensions[name] = value
	}
	if len(extensions) == 0 {
		return nil, nil
	}
	return extensions, nil
}
