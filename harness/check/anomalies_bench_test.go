package check_test

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/historyfile"
)

// busyHistory is a legal history of about that many events, none of them a
// range, made without being stored. Each keyed record is sent, processed and
// read. One of its two topics is written in transactions of ten records.
func busyHistory(events int) iter.Seq2[history.Event, error] {
	const partitions, batch, eventsPerRound = 8, 10, 2*3*10 + 2
	keys := make([]string, 10_000)
	for i := range keys {
		keys[i] = fmt.Sprint("key-", i)
	}
	topics, rounds := []string{"plain", "ledger"}, int64(events/eventsPerRound+1)
	record := func(topic string, round, i int64) history.Event {
		id := round*batch + i
		return history.Event{Topic: topic, Partition: int32(round % partitions), Offset: round/partitions*(batch+1) + i, ID: id, Key: &keys[id%int64(len(keys))]}
	}
	return func(yield func(history.Event, error) bool) {
		now, wanted := time.Duration(0), true
		emit := func(e history.Event) {
			now += 7 * time.Microsecond
			e.T = now
			wanted = wanted && yield(e, nil)
		}
		for _, topic := range topics {
			emit(history.Event{Type: history.Topic, Topic: topic, Count: partitions})
			emit(history.Event{Type: history.Assign, Actor: "consumer", Group: "group", Topic: topic, Partitions: []int32{0, 1, 2, 3, 4, 5, 6, 7}})
		}
		for round := range rounds {
			for n, txn := range []string{"", "txn-" + strconv.FormatInt(round, 10)} {
				for i := range int64(batch) {
					e := record(topics[n], round, i)
					e.Type, e.Actor, e.Status, e.Start, e.Txn = history.Send, "producer", history.Acked, now, txn
					emit(e)
				}
				if txn != "" {
					emit(history.Event{Type: history.Transaction, Actor: "producer", Name: "commit", Txn: txn, Start: now, Status: history.Unknown})
					emit(history.Event{Type: history.Transaction, Actor: "producer", Name: "commit", Txn: txn, Start: now, Status: history.Acked})
				}
				for i := range int64(batch) {
					e := record(topics[n], round, i)
					e.Type, e.Actor, e.Group, e.ReadCommitted = history.Process, "consumer", "group", true
					emit(e)
				}
			}
		}
		for _, topic := range topics {
			for p := range int64(partitions) {
				for round := p; round < rounds; round += partitions {
					for i := range int64(batch) {
						e := record(topic, round, i)
						e.Type, e.Name = history.Read, "final"
						emit(e)
					}
				}
				emit(history.Event{Type: history.ReadEnd, Name: "final", Topic: topic, Partition: int32(p), Offset: (rounds/partitions + 1) * (batch + 1)})
			}
		}
	}
}

// sourceVariable tells the benchmark's child what to check: a number of events, or a file.
const sourceVariable = "KAFKALAB_BENCH_HISTORY"

// BenchmarkAnomalies checks each history in a new process, whose peak resident memory is then the checker's.
func BenchmarkAnomalies(b *testing.B) {
	measure := func(b *testing.B, source string, events int) {
		var peak int64
		var cpu time.Duration
		for b.Loop() {
			child := exec.Command(os.Args[0], "-test.run=^TestBusyHistoryIsLegal$")
			child.Env = append(os.Environ(), sourceVariable+"="+source)
			output, err := child.CombinedOutput()
			require.NoError(b, err, string(output))
			cpu += child.ProcessState.UserTime() + child.ProcessState.SystemTime()
			peak = max(peak, child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		}
		if runtime.GOOS != "darwin" {
			peak *= 1024
		}
		b.ReportMetric(float64(peak)/1e6, "peak-MB")
		b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*events), "ns/event")
	}
	for _, millions := range []int{1, 10} {
		events := millions * 1_000_000
		b.Run(fmt.Sprintf("memory/%dM", millions), func(b *testing.B) { measure(b, strconv.Itoa(events), events) })
		b.Run(fmt.Sprintf("disk/%dM", millions), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "history.jsonl")
			file, err := historyfile.Create(path)
			require.NoError(b, err)
			for e, err := range busyHistory(events) {
				if err := errors.Join(err, file.Write(e)); err != nil {
					b.Fatal(err)
				}
			}
			require.NoError(b, file.Close())
			measure(b, path, events)
		})
	}
}

func TestBusyHistoryIsLegal(t *testing.T) {
	events, source := busyHistory(10_000), os.Getenv(sourceVariable)
	if n, err := strconv.Atoi(source); err == nil {
		events = busyHistory(n)
	} else if source != "" {
		events = historyfile.Read(source)
	}
	found := check.Anomalies(check.NewEvidence(func(yield func(history.Event, error) bool) {
		for e, err := range events {
			if err != nil {
				t.Error(err)
			}
			if !yield(e, err) {
				return
			}
		}
	}, nil))
	require.Empty(t, described(found))
}
