package program

import (
	"context"
	"math"
	"time"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

// describe is a connection as a driver gets it. For OAUTHBEARER the lab fetches the tokens, until the
// context ends, so that no driver needs to know of endpoints or of AWS.
func (r *remote) describe(ctx context.Context, to driver.Connection) (*connection, error) {
	c := &connection{Bootstrap: to.Bootstrap}
	if t := to.TLS; t != nil {
		c.TLS = &tls{CA: t.CA, Certificate: t.Certificate, Key: t.Key, SkipHostCheck: t.SkipHostCheck || t.SkipVerify, SkipVerify: t.SkipVerify}
	}
	login := to.SASL
	if login == nil {
		return c, nil
	}
	if login.Mechanism != driver.OAuthBearer {
		c.SASL = &sasl{Mechanism: login.Mechanism, User: login.User, Password: login.Password}
		return c, nil
	}
	tokens, err := login.Tokens()
	if err != nil {
		return nil, err
	}
	fetch := func() (*token, error) {
		value, expires, err := tokens.Get(ctx, math.MaxInt64)
		r.hide(secret.Text(value))
		if expires.IsZero() {
			expires = time.Now().Add(unstatedLifetime)
		}
		return &token{Value: secret.Text(value), Expires: expires.UnixMilli(), Extensions: login.OAuth.Extensions}, err
	}
	c.SASL = &sasl{Mechanism: login.Mechanism}
	if c.SASL.Token, err = fetch(); err == nil {
		go r.renew(ctx, c.SASL.Token, fetch)
	}
	return c, err
}

// unstatedLifetime is taken for a token whose endpoint does not tell.
const unstatedLifetime = 2 * time.Minute

// renew sends the next token at half of each one's life. Java's client asks for it at four fifths.
func (r *remote) renew(ctx context.Context, last *token, fetch func() (*token, error)) {
	for await.Sleep(ctx, max(time.Until(time.UnixMilli(last.Expires))/2, time.Second)) {
		if next, err := fetch(); err != nil {
			r.warn(err.Error())
		} else {
			last = next
			r.call(ctx, request{Op: "token", Token: next})
		}
	}
}
