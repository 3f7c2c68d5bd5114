// Command sarama is kafkalab's driver for github.com/IBM/sarama.
package main

import (
	"errors"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"kafkalab/examples/clients/protocol"
)

func main() {
	protocol.Driver{
		Name: "sarama", Module: "github.com/IBM/sarama",
		Traits: []string{"idempotence", "one-request", "one-idempotent-request", "transactions", "range-assignor", "marked-auto-commit"},
		Configure: func(role string, s *protocol.Settings) func(protocol.Request) (protocol.Client, error) {
			config := sarama.NewConfig()
			config.ClientID = s.Text("client.id", config.ClientID)
			config.Metadata.Retry.Backoff = s.Millis("retry.backoff.ms", config.Metadata.Retry.Backoff)
			configure := configureConsumer
			if role == "producer" {
				configure = configureProducer
			}
			open := configure(config, s)
			return func(r protocol.Request) (protocol.Client, error) {
				if err := secure(config, r.Connection); err != nil {
					return nil, err
				}
				return open(r)
			}
		},
		Code: codeOf,
	}.Serve()
}

func codeOf(err error) int16 {
	code, _ := errors.AsType[sarama.KError](err)
	return int16(code)
}

func secure(config *sarama.Config, to protocol.Connection) (err error) {
	config.Net.TLS.Config, err = to.TLS.Config()
	config.Net.TLS.Enable = to.TLS != nil
	if login, sasl := to.SASL, &config.Net.SASL; login != nil {
		sasl.Enable, sasl.Mechanism, sasl.User, sasl.Password = true, sarama.SASLMechanism(login.Mechanism), login.User, login.Password
		sasl.TokenProvider = tokens{login}
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient {
			return &scramClient{hash: map[string]scram.HashGeneratorFcn{"SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512}[login.Mechanism]}
		}
	}
	return err
}

type tokens struct{ login *protocol.SASL }

func (t tokens) Token() (*sarama.AccessToken, error) {
	latest := t.login.Latest()
	return &sarama.AccessToken{Token: latest.Value, Extensions: latest.Extensions}, nil
}

type scramClient struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

func (c *scramClient) Begin(user, password, authorization string) error {
	client, err := c.hash.NewClient(user, password, authorization)
	if err == nil {
		c.ClientConversation = client.NewConversation()
	}
	return err
}
