package bench

import "fmt"

const mostWorkers = 256

// Part places a worker's share in the whole. The zero value is the whole.
type Part struct {
	Shared         bool
	FirstProducer  int
	FirstPartition int32
	FirstKey       uint64
	// Phase, from 0 to 1, keeps the workers from sending all at once.
	Phase float64
}

func workerName(index int) string { return fmt.Sprint("worker-", index) }

// provideForWorkers gives each a producer, a consumer and, unless the user chose their number, equally many partitions.
func (w *Workload) provideForWorkers(partitionsGiven bool) {
	w.Producers = max(w.Producers, w.Workers)
	if w.Consumers > 0 {
		w.Consumers = max(w.Consumers, w.Workers)
	}
	if !partitionsGiven {
		w.Partitions = (w.Partitions + w.Workers - 1) / w.Workers * w.Workers
	}
}

func (w *Workload) checkShares() error {
	for _, shared := range []struct {
		setting string
		count   int64
	}{{"partitions", int64(w.Partitions)}, {"keys", int64(w.Keys.Count)}, {"records", w.Records}} {
		if shared.count > 0 && shared.count < int64(w.Workers) {
			return fmt.Errorf("each of %d workers needs %s of its own, and there are %d; raise --%[2]s, or lower --workers", w.Workers, shared.setting, shared.count)
		}
	}
	return nil
}

// portion is the index-th of several nearly equal stretches of a whole.
func portion[T int | int64 | uint64](whole T, index, of int) (first, count T) {
	first = whole * T(index) / T(of)
	return first, whole*T(index+1)/T(of) - first
}

// share is one worker's workload. It writes and reads partitions that no other does, so that its latencies are on one clock.
// They are neighbours, as Kafka deals leaders out in turn: every n-th partition could be on one broker.
func (w Workload) share(index int) Workload {
	of := w.Workers
	w.Rate, w.Part = w.Rate/float64(of), Part{Shared: true, Phase: float64(index) / float64(of)}
	_, w.Records = portion(w.Records, index, of)
	_, w.Consumers = portion(w.Consumers, index, of)
	w.Part.FirstKey, w.Keys.Count = portion(w.Keys.Count, index, of)
	w.Part.FirstProducer, w.Producers = portion(w.Producers, index, of)
	first, count := portion(w.Partitions, index, of)
	w.Part.FirstPartition, w.Partitions = int32(first), count
	if w.Backlog > 0 && w.Backlog != wholeRun {
		w.Backlog = max(w.Backlog/int64(of), 1)
	}
	return w
}

func (w *Workload) owns(partition int32) bool {
	return partition >= w.Part.FirstPartition && partition < w.Part.FirstPartition+int32(w.Partitions)
}
