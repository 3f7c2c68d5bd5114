// Package program runs a client library as a program that speaks the driver protocol on its standard streams.
// docs/reference/drivers.md is the protocol's definition, and this file has its messages.
package program

import (
	"errors"
	"slices"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

// Version is the protocol's. A new field or a new trait keeps it.
const Version = 1

// Hello is a driver's first line.
type Hello struct {
	Protocol int            `json:"protocol"`
	Name     string         `json:"name"`
	Version  string         `json:"version"`
	Traits   []client.Trait `json:"traits"`
}

type request struct {
	ID     int64  `json:"id"`
	Op     string `json:"op"`
	Client int    `json:"client"`

	Role       driver.Role     `json:"role,omitempty"`
	Connection *connection     `json:"connection,omitempty"`
	Settings   driver.Settings `json:"settings,omitzero"`
	Topics     []string        `json:"topics,omitempty"`
	Topic      string          `json:"topic,omitempty"`
	Record     *record         `json:"record,omitempty"`
	Commit     *bool           `json:"commit,omitempty"`
	Consumer   int             `json:"consumer,omitempty"`
	Offsets    []position      `json:"offsets,omitempty"`
	WaitMillis int64           `json:"wait_ms,omitempty"`
	Paused     *bool           `json:"paused,omitempty"`
	Token      *token          `json:"token,omitempty"`

	// These are only for the Java driver: see Engine.
	Load   *load `json:"load,omitempty"`
	Span   *span `json:"span,omitempty"`
	AsRuns bool  `json:"as_runs,omitempty"`

	// Own is only for the lab's own program: see Serve.
	Own *ownProducer `json:"own,omitempty"`
}

type connection struct {
	Bootstrap []string `json:"bootstrap"`
	TLS       *tls     `json:"tls,omitempty"`
	SASL      *sasl    `json:"sasl,omitempty"`
}

type tls struct {
	CA            string      `json:"ca,omitempty"`
	Certificate   string      `json:"certificate,omitempty"`
	Key           secret.Text `json:"key,omitempty"`
	SkipHostCheck bool        `json:"skip_host_check,omitempty"`
	SkipVerify    bool        `json:"skip_verify,omitempty"`
}

type sasl struct {
	Mechanism string      `json:"mechanism"`
	User      string      `json:"user,omitempty"`
	Password  secret.Text `json:"password,omitempty"`
	Token     *token      `json:"token,omitempty"`
}

type token struct {
	Value      secret.Text       `json:"value"`
	Expires    int64             `json:"expires_ms"`
	Extensions map[string]string `json:"extensions,omitempty"`
}

type position struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

func (p position) place() driver.Place { return driver.Place{Topic: p.Topic, Partition: p.Partition} }

// record has its bytes in base64, where null is Kafka's null.
type record struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition,omitempty"`
	Offset    int64  `json:"offset,omitempty"`
	Key       []byte `json:"key"`
	Value     []byte `json:"value"`
	Timestamp int64  `json:"timestamp_ms,omitempty"`
}

// answer is any line after the hello: the one answer to a request or, with no ID, a warning.
type answer struct {
	ID      int64    `json:"id,omitempty"`
	Warning string   `json:"warning,omitempty"`
	Error   *failure `json:"error,omitempty"`

	driver.Resolved
	Partition *int32   `json:"partition,omitempty"`
	Offset    *int64   `json:"offset,omitempty"`
	Records   []record `json:"records,omitempty"`
	// Rebalance is "assigned", "revoked" or "lost".
	Rebalance  string     `json:"rebalance,omitempty"`
	Partitions []position `json:"partitions,omitempty"`

	// These are only from the Java driver: see Engine.
	Failed []failedSend `json:"failed,omitempty"`
	// Runs are by topic. Each has a partition, its first offset, id and due time, the size of its values, and their count.
	Runs map[string][][6]int64 `json:"runs,omitempty"`
}

type failure struct {
	Text        string `json:"text"`
	Code        int16  `json:"code,omitempty"`
	TimedOut    bool   `json:"timed_out,omitempty"`
	Fatal       bool   `json:"fatal,omitempty"`
	Unsupported bool   `json:"unsupported,omitempty"`
	Aborted     bool   `json:"aborted,omitempty"`
	Evicted     bool   `json:"evicted,omitempty"`
	Inherited   bool   `json:"inherited,omitempty"`
}

// err is nil for an answer without an error.
func (f *failure) err() error {
	switch {
	case f == nil:
		return nil
	case f.Unsupported:
		return driver.Lack(f.Text)
	case f.Evicted:
		return driver.Evicted{Cause: errors.New(f.Text)}
	default:
		return driver.FatalIf(f.Code, f.Fatal, errors.New(f.Text))
	}
}

func (f *failure) receipt() driver.Receipt {
	if f == nil {
		return driver.Receipt{}
	}
	return driver.Receipt{Partition: -1, Offset: -1, Err: f.err(), Code: max(f.Code, 0), TimedOut: f.TimedOut, Refused: f.Aborted, Inherited: f.Inherited}
}

// flaw says what an answer lacks, or is empty.
func (a answer) flaw(op string) string {
	switch {
	case a.Error != nil && a.Error.Text == "":
		return "an error without a text"
	case a.Error == nil && op == "send" && (a.Partition == nil || a.Offset == nil):
		return "a send's answer without an error, and without a partition and an offset"
	case !slices.Contains([]string{"", "assigned", "revoked", "lost"}, a.Rebalance):
		return "a rebalance that is not assigned, revoked or lost"
	case a.Rebalance != "" && len(a.Records) > 0:
		return "both a rebalance and records"
	}
	return ""
}
