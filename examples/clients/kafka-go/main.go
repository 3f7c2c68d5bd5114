// Command kafka-go is kafkalab's driver for github.com/segmentio/kafka-go.
package main

import (
	"crypto/tls"
	"errors"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"kafkalab/examples/clients/protocol"
)

func main() {
	protocol.Driver{
		Name: "kafka-go", Module: "github.com/segmentio/kafka-go", Traits: []string{"range-assignor"},
		Configure: func(role string, s *protocol.Settings) func(protocol.Request) (protocol.Client, error) {
			if role == "producer" {
				return configureProducer(s)
			}
			return configureConsumer(s)
		},
		Code: func(err error) int16 {
			code, _ := errors.AsType[kafka.Error](err)
			return int16(code)
		},
	}.Serve()
}

type reply = func(protocol.Answer, error)

var warnings = kafka.LoggerFunc(protocol.Warn)

func security(to protocol.Connection) (_ *tls.Config, mechanism sasl.Mechanism, err error) {
	config, err := to.TLS.Config()
	if err != nil || to.SASL == nil {
		return config, nil, err
	}
	switch login := to.SASL; login.Mechanism {
	case "PLAIN":
		mechanism = plain.Mechanism{Username: login.User, Password: login.Password}
	case "SCRAM-SHA-256":
		mechanism, err = scram.Mechanism(scram.SHA256, login.User, login.Password)
	case "SCRAM-SHA-512":
		mechanism, err = scram.Mechanism(scram.SHA512, login.User, login.Password)
	default:
		err = protocol.Unsupported("kafka-go has no " + login.Mechanism)
	}
	return config, mechanism, err
}
