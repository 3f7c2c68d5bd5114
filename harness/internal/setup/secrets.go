package setup

import (
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

// Secrets are those of the chosen cluster's login, which a user's own program may share.
func (t *TargetFlags) Secrets() []secret.Text { return t.secrets }

func secretsOf(c driver.Connection) (secrets []secret.Text) {
	if c.SASL != nil {
		secrets = append(secrets, c.SASL.Password, c.SASL.OAuth.Endpoint)
	}
	if c.TLS != nil {
		secrets = append(secrets, c.TLS.Key, c.TLS.AsGiven)
	}
	return secrets
}
