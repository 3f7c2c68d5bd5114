package partition

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition/keyfile"
)

// What a live check may ask of a cluster, which may be someone else's.
const (
	mostLivePartitions = 1000
	mostLiveKeys       = 100_000
	mostLiveBytes      = 16 << 20
)

const mostWrongShown = 5

// Live keeps the first distinct keys, to send them through real producers.
type Live struct {
	Question
	libraries map[string]driver.Library
	senders   []partitioner.Client

	seen   map[uint64]bool
	keys   []keyfile.Key
	bytes  int
	report LiveReport
}

// LiveReport compares the predictions with the brokers' acknowledgements.
type LiveReport struct {
	Outcome check.Outcome `json:"outcome"`
	Target  string        `json:"target"`
	// Keys is how many distinct keys each check sent. Truncated means that there were more.
	Keys      int         `json:"keys"`
	Truncated bool        `json:"truncated"`
	Checks    []LiveCheck `json:"checks"`
	// Skipped says why a client was not checked.
	Skipped map[string]string `json:"skipped,omitempty"`
}

// LiveCheck is one client at one partition count.
type LiveCheck struct {
	Client     string `json:"client"`
	Version    string `json:"version"`
	Partitions int    `json:"partitions"`
	Confirmed  int    `json:"confirmed"`
	Wrong      int    `json:"wrong"`
	// Unfixed keys were acknowledged, but had no prediction to check.
	Unfixed        int `json:"unfixed"`
	Unacknowledged int `json:"unacknowledged"`
	// Problems has the first few wrong or failed keys.
	Problems []string `json:"problems,omitempty"`
}

// NewLive fails if nothing about the question can be checked.
func NewLive(q Question, libraries map[string]driver.Library) (*Live, error) {
	if max(q.Partitions, q.To) > mostLivePartitions {
		return nil, fmt.Errorf("--live creates at most %s partitions; ask about fewer, or leave --live out", number(mostLivePartitions))
	}
	l := &Live{Question: q, libraries: libraries, seen: map[uint64]bool{}, report: LiveReport{Skipped: map[string]string{}}}
	var missing error
	for _, c := range q.Clients {
		library := libraries[c.Library]
		if library == nil || c.Setting != "" && c.Library != driver.Librdkafka {
			l.report.Skipped[c.Name] = "not built into kafkalab"
		} else if _, err := library.Version(); err != nil {
			l.report.Skipped[c.Name], missing = err.Error(), err
		} else {
			l.senders = append(l.senders, c)
		}
	}
	if len(l.senders) == 0 {
		return nil, errors.Join(errors.New("--live sends through franz-go, librdkafka and librdkafka:NAME; put one of them in --clients"), missing)
	}
	return l, nil
}

// Add keeps a key, unless it is a repeat or the limits are reached.
func (l *Live) Add(key keyfile.Key) {
	fingerprint := xxhash.Sum64(key.Bytes)
	if key.Bytes == nil {
		fingerprint = 0 // Not the empty key's.
	}
	if l.report.Truncated || l.seen[fingerprint] {
		return
	}
	if len(l.keys) == mostLiveKeys || l.bytes+len(key.Bytes) > mostLiveBytes {
		l.report.Truncated = true
		return
	}
	l.seen[fingerprint], l.bytes = true, l.bytes+len(key.Bytes)
	l.keys = append(l.keys, keyfile.Key{Text: []byte(abridge(key.Text)), Bytes: bytes.Clone(key.Bytes)})
}

// liveTopic is a topic that is ready for records.
type liveTopic struct {
	connection driver.Connection
	name       string
	partitions int
}

func (l *Live) sendAll(ctx context.Context, topic liveTopic) error {
	for _, c := range l.senders {
		receipts, err := l.send(ctx, c, topic)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		result := judge(c, topic.partitions, l.keys, receipts)
		result.Version, _ = l.libraries[c.Library].Version()
		l.report.Checks = append(l.report.Checks, result)
	}
	return nil
}

func (l *Live) send(ctx context.Context, c partitioner.Client, topic liveTopic) ([]driver.Receipt, error) {
	settings := client.Producer{Partitioner: client.LibraryDefault, Linger: 5 * time.Millisecond, NoIdempotence: true}
	if c.Setting != "" {
		settings.Partitioner = client.Partitioner(c.Name)
	}
	producer, err := l.libraries[c.Library].NewProducer(topic.connection, settings)
	if err != nil {
		return nil, err
	}
	defer producer.Close()
	if err := producer.Connect(ctx, topic.name); err != nil {
		return nil, err
	}
	receipts, ended := make([]driver.Receipt, len(l.keys)), make(chan struct{})
	var pending sync.WaitGroup
	pending.Add(len(l.keys))
	for i, key := range l.keys {
		producer.Send(ctx, driver.Record{Topic: topic.name, Key: key.Bytes, Value: []byte{}}, func(r driver.Receipt) {
			receipts[i] = r
			pending.Done()
		})
	}
	go func() {
		pending.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return receipts, context.Cause(ctx)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func judge(c partitioner.Client, partitions int, keys []keyfile.Key, receipts []driver.Receipt) LiveCheck {
	result := LiveCheck{Client: c.Name, Partitions: partitions}
	for i, key := range keys {
		var problem string
		switch predicted, receipt := c.Partition(key.Bytes, partitions), receipts[i]; {
		case receipt.Err != nil:
			result.Unacknowledged++
			problem = "failed: " + receipt.Err.Error()
		case predicted == partitioner.Unfixed:
			result.Unfixed++
		case predicted == int(receipt.Partition):
			result.Confirmed++
		default:
			result.Wrong++
			problem = fmt.Sprintf("went to partition %d, not %d", receipt.Partition, predicted)
		}
		if problem != "" && len(result.Problems) < mostWrongShown {
			result.Problems = append(result.Problems, showKey(string(key.Text))+" "+problem)
		}
	}
	return result
}

// outcomeOf lets a wrong partition outrank a failed send. To confirm nothing is not to pass.
func outcomeOf(checks []LiveCheck) check.Outcome {
	var confirmed, unacknowledged int
	for _, c := range checks {
		if c.Wrong > 0 {
			return check.Fail
		}
		confirmed, unacknowledged = confirmed+c.Confirmed, unacknowledged+c.Unacknowledged
	}
	if unacknowledged > 0 || confirmed == 0 {
		return check.Inconclusive
	}
	return check.Pass
}
