package secured

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"
)

const (
	audience = "kafka"
	// tokenStart begins every token that is issued here, as the base64 of its header.
	tokenStart = "eyJhbGciOiJSUzI1NiIsImtpZCI6Im9ubHkifQ"
)

// tokenServer issues tokens over HTTPS, for the audience that the scope names.
// The broker fetches the signing key over HTTP.
type tokenServer struct {
	key          *rsa.PrivateKey
	tokens, jwks *httptest.Server
}

func startTokenServer(identity Identity) *tokenServer {
	s := &tokenServer{key: must(rsa.GenerateKey(rand.Reader, 2048))}
	s.tokens = httptest.NewUnstartedServer(http.HandlerFunc(s.issue))
	s.tokens.TLS = &tls.Config{Certificates: identity.TLS()}
	s.tokens.Config.ErrorLog = log.New(io.Discard, "", 0) // One test's client does not trust it.
	s.tokens.StartTLS()
	s.jwks = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"keys": []map[string]string{{
			"kty": "RSA", "kid": "only", "alg": "RS256", "use": "sig", "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(s.key.N.Bytes()),
		}}})
	}))
	return s
}

func (s *tokenServer) issue(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	id, given, _ := r.BasicAuth()
	if given != password || r.PostFormValue("grant_type") != "client_credentials" {
		w.WriteHeader(http.StatusUnauthorized)
		// A careless server, which echoes the secret.
		_ = json.NewEncoder(w).Encode(map[string]string{"error": "invalid_client", "error_description": "bad secret " + given})
		return
	}
	now := time.Now().Unix()
	claims := must(json.Marshal(map[string]any{"sub": id, "aud": r.PostFormValue("scope"), "iat": now, "exp": now + 3600}))
	signed := tokenStart + "." + base64.RawURLEncoding.EncodeToString(claims)
	digest := sha256.Sum256([]byte(signed))
	signature := must(rsa.SignPKCS1v15(nil, s.key, crypto.SHA256, digest[:]))
	_ = json.NewEncoder(w).Encode(map[string]any{
		"access_token": signed + "." + base64.RawURLEncoding.EncodeToString(signature), "token_type": "Bearer", "expires_in": 3600,
	})
}

func (s *tokenServer) close() {
	s.tokens.Close()
	s.jwks.Close()
}
