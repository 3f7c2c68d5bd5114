package franz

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
	"kafkalab/harness/internal/kafka/driver"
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

// tokenSource shares a token among a client's connections, until it expires.
type tokenSource struct {
	login     driver.SASL
	transport *http.Transport

	mu   sync.Mutex
	last *oauth2.Token
}

func newTokenSource(login driver.SASL) (*tokenSource, error) {
	config, err := driver.TLS{CA: login.OAuth.CA}.Config()
	return &tokenSource{login: login, transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}}, err
}

func (s *tokenSource) token(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Without a stated expiry, oauth2 would use a token for ever.
	if s.last.Valid() && !s.last.Expiry.IsZero() {
		return s.last.AccessToken, nil
	}
	client := &http.Client{
		Transport: s, Timeout: tokenTimeout,
		// A redirect would carry the credentials elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	grant := clientcredentials.Config{TokenURL: string(s.login.OAuth.Endpoint), Scopes: strings.Fields(s.login.OAuth.Scope), AuthStyle: oauth2.AuthStyleInHeader}
	token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return "", s.failure(err)
	}
	s.last = token
	return token.AccessToken, nil
}

// RoundTrip sends the credentials as Java and librdkafka do. oauth2 would
// URL-encode them, which some servers do not undo.
func (s *tokenSource) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth(s.login.User, string(s.login.Password))
	return s.transport.RoundTrip(request)
}

// failure drops the URL's query and the response's body, since either may hold a secret.
func (s *tokenSource) failure(err error) error {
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
