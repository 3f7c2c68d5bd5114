package driver

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"kafkalab/harness/internal/base/secret"
)

// Connection is how to reach a cluster. It is plain data, so that it can cross
// to other processes. It prints without its secrets, but encodes with them.
type Connection struct {
	Bootstrap []string
	// TLS is nil for plaintext.
	TLS *TLS
	// SASL is nil if there is no login.
	SASL *SASL
	// Handshake is the newest version of ApiVersions that franz-go may open with. It is nil
	// unless the target mishandles franz-go's own choice.
	Handshake *int16 `json:",omitempty"`
	// OnRetry, unless nil, hears of the errors that a library meets and keeps to itself. It stays in this process.
	OnRetry func(error) `json:"-"`
	// OnBreak, unless nil, hears that a driver's program has crashed or broken the protocol. It stays in this process too.
	OnBreak func(error) `json:"-"`
	// Given, unless nil, is a user's own settings. Clients then have these and the library's defaults, and none of the lab's.
	Given Settings
	// Partitions, unless zero, is how many a producer will write to.
	Partitions int `json:",omitempty"`
}

// Secrets are those that a library's messages must not show.
func (c Connection) Secrets() (secrets []secret.Text) {
	if c.SASL != nil {
		secrets = append(secrets, c.SASL.Password, c.SASL.OAuth.Endpoint)
	}
	if c.TLS != nil {
		secrets = append(secrets, c.TLS.Key, c.TLS.AsGiven)
	}
	return secrets
}

// TLS holds PEM text, whatever kind of store it came from.
type TLS struct {
	// CA is empty to trust the system's authorities.
	CA string
	// Certificate is the client's chain, its own first, and Key is not
	// encrypted. Both are empty unless TLS is mutual.
	Certificate string
	Key         secret.Text
	// AsGiven is the key as the user's file has it, and its passwords, on lines of their own. It is only for hiding them.
	AsGiven secret.Text `json:"-"`
	// SkipHostCheck accepts a trusted certificate for any name. SkipVerify accepts any certificate.
	SkipHostCheck, SkipVerify bool
}

// The SASL mechanisms that every library is set up for.
const (
	Plain       = "PLAIN"
	Scram256    = "SCRAM-SHA-256"
	Scram512    = "SCRAM-SHA-512"
	OAuthBearer = "OAUTHBEARER"
)

// SASL is a login. For OAuthBearer, User and Password are the client's id and secret.
type SASL struct {
	Mechanism string
	User      string
	Password  secret.Text
	OAuth     OAuth
	// MSK, unless nil, makes the tokens of OAuthBearer in place of all the above.
	MSK *MSK `json:",omitempty"`
}

// OAuth is where and how to get a token with client credentials.
type OAuth struct {
	// Endpoint is a URL, whose query may hold a key.
	Endpoint secret.Text
	Scope    string
	// CA is PEM text, or empty to trust the system's authorities for the endpoint.
	CA         string
	Extensions map[string]string
}

// Protocol is the connection's security.protocol.
func (c Connection) Protocol() string {
	protocol := "PLAINTEXT"
	if c.TLS != nil {
		protocol = "SSL"
	}
	if c.SASL != nil {
		protocol = "SASL_" + protocol
	}
	return protocol
}

// Config is the settings in Go's form, without a server's name.
func (t TLS) Config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: t.SkipVerify || t.SkipHostCheck}
	if t.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(t.CA)) {
			return nil, errors.New("no trusted certificate can be read")
		}
	}
	if t.SkipHostCheck && !t.SkipVerify {
		// Go can only switch both checks off, so the chain's is put back.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	if t.Certificate != "" {
		identity, err := tls.X509KeyPair([]byte(t.Certificate), []byte(t.Key))
		if err != nil {
			return nil, fmt.Errorf("reading the client's certificate and key: %w", err)
		}
		// Go would withhold a certificate whose issuer the broker does not list. librdkafka sends it.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &identity, nil }
	}
	return config, nil
}
