package driver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"kafkalab/harness/internal/base/secret"
)

const tokenTimeout = 10 * time.Second

// TokenError is a failure to get an OAuth token. Its text holds no secret.
type TokenError struct {
	// Endpoint is the URL without its query.
	Endpoint string
	// Status is HTTP's, if the endpoint answered with a refusal.
	Status int
	Err    error
}

func (e *TokenError) Error() string {
	return fmt.Sprintf("no token from %s: %v", e.Endpoint, e.Err)
}

func (e *TokenError) Unwrap() error { return e.Err }

// Tokens gives the tokens of an OAUTHBEARER login. It is safe for concurrent use.
type Tokens struct {
	login     SASL
	transport *http.Transport

	mu   sync.Mutex
	last *oauth2.Token
}

// Tokens starts a source of the login's tokens.
func (login SASL) Tokens() (*Tokens, error) {
	config, err := TLS{CA: login.OAuth.CA}.Config()
	return &Tokens{login: login, transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}}, err
}

// Get returns the last token if that is good for the given time yet, and else a new one. Its expiry is zero if the endpoint states none.
func (s *Tokens) Get(ctx context.Context, goodFor time.Duration) (_ string, expires time.Time, _ error) {
	if s.login.MSK != nil {
		return s.login.MSK.Token(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last != nil && time.Until(s.last.Expiry) > goodFor {
		return s.last.AccessToken, s.last.Expiry, nil
	}
	client := &http.Client{
		Transport: s, Timeout: tokenTimeout,
		// A redirect would carry the credentials elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	grant := clientcredentials.Config{TokenURL: string(s.login.OAuth.Endpoint), Scopes: strings.Fields(s.login.OAuth.Scope), AuthStyle: oauth2.AuthStyleInHeader}
	token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return "", time.Time{}, s.failure(err)
	}
	s.last = token
	return token.AccessToken, token.Expiry, nil
}

// RoundTrip sends the credentials as Java and librdkafka do. oauth2 would
// URL-encode them, which some servers do not undo.
func (s *Tokens) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth(s.login.User, string(s.login.Password))
	return s.transport.RoundTrip(request)
}

// failure drops the URL's query and the response's body, since either may hold a secret.
func (s *Tokens) failure(err error) error {
	endpoint, _, _ := strings.Cut(string(s.login.OAuth.Endpoint), "?")
	failure := &TokenError{Endpoint: endpoint, Err: errors.New("the answer is not an OAuth token")}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		failure.Status = refusal.Response.StatusCode
		failure.Err = errors.New(strings.TrimSpace(fmt.Sprintf("HTTP %d %.60s", failure.Status, secret.Scrub(refusal.ErrorCode, s.login.Password))))
	} else if transport, ok := errors.AsType[*url.Error](err); ok {
		failure.Err = transport.Err
	}
	return failure
}
