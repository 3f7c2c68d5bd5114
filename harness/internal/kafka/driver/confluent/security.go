//go:build cgo

package confluent

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/internal/kafka/driver"
)

// connect is a connection as librdkafka's settings, secrets included.
func connect(connection driver.Connection) kafka.ConfigMap {
	config := kafka.ConfigMap{
		"bootstrap.servers": strings.Join(connection.Bootstrap, ","),
		"security.protocol": connection.Protocol(),
	}
	if t := connection.TLS; t != nil {
		trust(config, "ssl", t.CA)
		config["enable.ssl.certificate.verification"] = !t.SkipVerify
		if t.SkipHostCheck || t.SkipVerify {
			config["ssl.endpoint.identification.algorithm"] = "none"
		}
		if t.Certificate != "" {
			config["ssl.certificate.pem"], config["ssl.key.pem"] = t.Certificate, string(t.Key)
		}
	}
	if login := connection.SASL; login != nil {
		config["sasl.mechanism"] = login.Mechanism
		switch {
		case login.MSK != nil: // The client asks for each token: see giveToken.
		case login.Mechanism == driver.OAuthBearer:
			oidc(config, *login)
		default:
			config["sasl.username"], config["sasl.password"] = login.User, string(login.Password)
		}
	}
	return config
}

// giveToken answers a kafka.OAuthBearerTokenRefresh. After a failure, librdkafka reports it and asks again.
func giveToken(client kafka.Handle, login *driver.SASL) {
	if login == nil || login.MSK == nil {
		return
	}
	token, expires, err := login.MSK.Token(context.Background())
	if err == nil {
		err = client.SetOAuthBearerToken(kafka.OAuthBearerToken{TokenValue: token, Expiration: expires})
	}
	if err != nil {
		_ = client.SetOAuthBearerTokenFailure(err.Error()) // Fails only if the client is closed.
	}
}

func oidc(config kafka.ConfigMap, login driver.SASL) {
	config["sasl.oauthbearer.method"] = "oidc"
	config["sasl.oauthbearer.client.id"] = login.User
	config["sasl.oauthbearer.client.secret"] = string(login.Password)
	config["sasl.oauthbearer.token.endpoint.url"] = string(login.OAuth.Endpoint)
	trust(config, "https", login.OAuth.CA)
	if login.OAuth.Scope != "" {
		config["sasl.oauthbearer.scope"] = login.OAuth.Scope
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(login.OAuth.Extensions)) {
		pairs = append(pairs, name+"="+strings.ReplaceAll(login.OAuth.Extensions[name], ",", `\,`))
	}
	if pairs != nil {
		config["sasl.oauthbearer.extensions"] = strings.Join(pairs, ",")
	}
}

// trust gives librdkafka the authorities that Go would use. Its OpenSSL is
// linked in, with the paths of the machine that built it, so it must be told
// to probe for this system's.
func trust(config kafka.ConfigMap, prefix, authorities string) {
	if authorities != "" {
		config[prefix+".ca.pem"] = authorities
	} else {
		config[prefix+".ca.location"] = cmp.Or(os.Getenv("SSL_CERT_FILE"), "probe")
	}
}
