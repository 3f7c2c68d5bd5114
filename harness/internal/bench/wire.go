package bench

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/latency"
)

// wireFormat changes whenever a lab and a worker of different releases could misunderstand each other.
const wireFormat = 4

// orders is what the lab tells every worker.
type orders struct {
	Format int
	// Lab is its version.
	Lab        string
	Connection driver.Connection
	// Workload is the whole. Each worker works out its share.
	Workload Workload
	Topics   topics
	// Signals is the topic through which the workers are started, and StartTimeout how long they wait for that.
	Signals      string
	StartTimeout time.Duration
	Seed         int64
	// Allowance is each worker's share of --max-bytes.
	Allowance int64
	Timers    map[string]time.Duration
}

// workerReport is a line of a worker's output. It tells all that has happened since the start, and the
// final one is repeated until the worker is removed. So any line may be lost, as they are when a log is rotated.
type workerReport struct {
	// At counts from the start of the load.
	At     time.Duration
	Totals totals
	Bytes  int64
	// Latencies are interval logs with one interval, by name.
	Latencies map[string]string
	// History is set in the final report, and ends as the worker's attempt did.
	History []history.Event
}

func (r *workerReport) second() int64 { return int64(r.At / time.Second) }

func (r *workerReport) final() bool { return len(r.History) > 0 }

// reportInterval keeps what the API server carries, and the lab decodes, the same however many workers there are.
func reportInterval(workers int) time.Duration {
	const mostEachSecond = 16
	return time.Duration((workers+mostEachSecond-1)/mostEachSecond) * time.Second
}

const (
	reportPrefix = "kafkalab-report:"
	// largestReport is several times one with mostRanges.
	largestReport = 16 << 20
)

// line is one word. The second in it is for people, and gzip's checksum tells if the rest is torn.
func (r *workerReport) line() (string, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(packer).Encode(r), packer.Close())
	return fmt.Sprintf("%s%d:%s\n", reportPrefix, r.second(), base64.StdEncoding.EncodeToString(packed.Bytes())), err
}

// reportIn is nil for any line but an intact report.
func reportIn(line string) *workerReport {
	rest, isReport := strings.CutPrefix(line, reportPrefix)
	_, packed, _ := strings.Cut(rest, ":")
	unpacker, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if !isReport || err != nil {
		return nil
	}
	var r workerReport
	if text, err := io.ReadAll(io.LimitReader(unpacker, largestReport)); err != nil || json.Unmarshal(text, &r) != nil {
		return nil
	}
	return &r
}

func logOf(h *latency.Histogram, start time.Time, length time.Duration) (string, error) {
	var log strings.Builder
	err := latency.WriteLog(&log, start, []latency.Interval{{To: length, Histogram: h}})
	return log.String(), err
}

// cumulative gives what a worker's histogram has gained between two reports, however many were lost between them.
type cumulative struct{ taken, latest *latency.Histogram }

func newCumulative() *cumulative {
	none := latency.New()
	return &cumulative{none, none}
}

func (c *cumulative) SwapLatencies(empty *latency.Histogram) *latency.Histogram {
	if c.latest != c.taken {
		empty.Merge(c.latest)
		empty.Subtract(c.taken)
		c.taken = c.latest
	}
	return empty
}
