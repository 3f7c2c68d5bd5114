package franz

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"kafkalab/harness/internal/kafka/driver"
)

// security is a connection's TLS and SASL as franz-go's options.
func security(connection driver.Connection) ([]kgo.Opt, error) {
	var options []kgo.Opt
	if connection.TLS != nil {
		config, err := connection.TLS.Config()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if connection.SASL != nil {
		mechanism, err := Mechanism(*connection.SASL)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, nil
}

// Mechanism is a login in franz-go's form.
func Mechanism(login driver.SASL) (sasl.Mechanism, error) {
	switch login.Mechanism {
	case driver.Plain:
		return plain.Auth{User: login.User, Pass: string(login.Password)}.AsMechanism(), nil
	case driver.Scram256:
		return scram.Auth{User: login.User, Pass: string(login.Password)}.AsSha256Mechanism(), nil
	case driver.Scram512:
		return scram.Auth{User: login.User, Pass: string(login.Password)}.AsSha512Mechanism(), nil
	case driver.OAuthBearer:
		tokens, err := login.Tokens()
		if err != nil {
			return nil, err
		}
		return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
			token, _, err := tokens.Get(ctx, 10*time.Second)
			return oauth.Auth{Token: token, Extensions: login.OAuth.Extensions}, err
		}), nil
	}
	return nil, fmt.Errorf("there is no SASL mechanism %q", login.Mechanism)
}
