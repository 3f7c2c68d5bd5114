// Package protocol is the driver's side of kafkalab's driver protocol, for any Go client. docs/reference/drivers.md defines it.
package protocol

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"sync/atomic"
	"time"
)

// Request is a line from the lab. Its Op says which fields are set.
type Request struct {
	ID         int64
	Op         string
	Client     int
	Role       string
	Connection Connection
	Settings   map[string]string
	Topics     []string
	Topic      string
	Record     Record
	Commit     bool
	Consumer   int
	Offsets    []Position
	WaitMillis int64 `json:"wait_ms"`
	Paused     bool
	Token      *Token
}

// Connection is how to reach the brokers. TLS and SASL may be nil.
type Connection struct {
	Bootstrap []string
	TLS       *TLS
	SASL      *SASL
}

// TLS holds PEM text.
type TLS struct {
	CA, Certificate, Key string
	SkipHostCheck        bool `json:"skip_host_check"`
	SkipVerify           bool `json:"skip_verify"`
}

// Config is nil for plaintext.
func (t *TLS) Config() (*tls.Config, error) {
	if t == nil {
		return nil, nil
	}
	if t.SkipHostCheck && !t.SkipVerify {
		return nil, Unsupported("this driver cannot verify a certificate without its host name")
	}
	config := &tls.Config{InsecureSkipVerify: t.SkipVerify}
	if t.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(t.CA))
	}
	if t.Certificate == "" {
		return config, nil
	}
	identity, err := tls.X509KeyPair([]byte(t.Certificate), []byte(t.Key))
	config.Certificates = []tls.Certificate{identity}
	return config, err
}

// SASL is a login, with either a password or a token.
type SASL struct {
	Mechanism, User, Password string
	Token                     *Token
	renewed                   atomic.Pointer[Token]
}

// Latest is the token that the lab last sent.
func (s *SASL) Latest() *Token { return cmp.Or(s.renewed.Load(), s.Token) }

// Token is one for OAUTHBEARER.
type Token struct {
	Value      string
	Extensions map[string]string
}

// Position is a partition, and where it matters an offset.
type Position struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// Record has a nil Key or Value for Kafka's null.
type Record struct {
	Position
	Key       []byte `json:"key"`
	Value     []byte `json:"value"`
	Timestamp int64  `json:"timestamp_ms,omitempty"`
}

// Time is zero if the library is to choose.
func (r Record) Time() time.Time {
	if r.Timestamp == 0 {
		return time.Time{}
	}
	return time.UnixMilli(r.Timestamp)
}

// Answer is a line to the lab.
type Answer struct {
	ID         int64             `json:"id,omitempty"`
	Warning    string            `json:"warning,omitempty"`
	Error      *Error            `json:"error,omitempty"`
	Effective  map[string]string `json:"effective,omitempty"`
	Ignored    map[string]string `json:"ignored,omitempty"`
	Partition  *int32            `json:"partition,omitempty"`
	Offset     *int64            `json:"offset,omitempty"`
	Records    []Record          `json:"records,omitempty"`
	Rebalance  string            `json:"rebalance,omitempty"`
	Partitions []Position        `json:"partitions,omitempty"`
}

// Error is the library's error, and what is known about it.
type Error struct {
	Text        string `json:"text"`
	Code        int16  `json:"code,omitempty"`
	TimedOut    bool   `json:"timed_out,omitempty"`
	Unsupported bool   `json:"unsupported,omitempty"`
	Aborted     bool   `json:"aborted,omitempty"`
	Evicted     bool   `json:"evicted,omitempty"`
}

func (e *Error) Error() string { return e.Text }

// Unsupported makes the lab skip the experiment.
func Unsupported(text string) error { return &Error{Text: text, Unsupported: true} }
