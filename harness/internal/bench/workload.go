// Package bench measures throughput and latency. It turns workloads into
// experiments, which go through the same runner, store and reports as the catalogue.
package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/bench/batch"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/lab"
)

// Workload is one cell of a sweep. Its settings are described in settings.go.
type Workload struct {
	Client string
	// Rate is records a second over all producers; zero is as fast as they can.
	Rate float64
	// Records and Duration follow the warm-up. One of them is zero.
	Records          int64
	Duration, WarmUp time.Duration

	Size   int
	Random float64
	Pool   int
	// Payload, unless nil, is the one value to send.
	Payload []byte
	// Samples, unless nil, are the user's own values. Size is then their mean, with the stamp.
	Samples [][]byte
	Keys    traffic.Keys
	Headers int

	Topics, Partitions, Replicas int
	TopicSettings                map[string]string

	Producer                 client.Producer
	BatchBytes, RequestBytes int
	// Transaction is the records in each, or zero for none.
	Transaction int
	// Group is empty for consumers that commit nothing.
	Group traffic.Protocol
	// Producers and Subscriptions are for each topic, and Consumers for each subscription.
	Producers, Subscriptions, Consumers int
	// Backlog is the bytes to write before the consumers start.
	Backlog int64

	FindMax bool
	Confirm time.Duration
	Goals   []Goal

	// Workers is how many machines share the load. With zero, the lab sends it itself.
	Workers int
	// Part is set in a worker's share.
	Part Part
}

const (
	mostClients, mostTopics   = 4096, 100_000
	mostTopicsInOrders        = 10_000
	mostPartitions            = 100_000
	mostPoolBytes             = 1 << 30
	largestTransaction        = 64 << 20
	mostJVMs, largestJavaPool = 32, 64 << 20
	// eventHubsRequest is the largest that Azure Event Hubs takes.
	eventHubsRequest = 1_046_528
	// batchFraming is above what a batch and its only record take beside the value.
	batchFraming = 512
)

// wholeRun is a backlog of every record.
const wholeRun = math.MaxInt64

// check is for what no setting can tell by itself.
func (w *Workload) check() error {
	clients := w.topicSets() * w.clientsOfATopic()
	switch {
	case clients > mostClients:
		return fmt.Errorf("a topic would have %d producers and consumers, and the limit is %d; use fewer --producers, --subscriptions or --consumers", clients, mostClients)
	case w.Topics*w.Partitions > mostPartitions:
		return fmt.Errorf("that takes %d partitions, and the limit is %d; use fewer topics or --partitions", w.Topics*w.Partitions, mostPartitions)
	case w.Workers > 0 && w.Topics > mostTopicsInOrders:
		return fmt.Errorf("with --kube the topics' names travel in a Secret, which has room for %d; use fewer --topics", mostTopicsInOrders)
	case w.Pool*w.Size > mostPoolBytes:
		return fmt.Errorf("a pool of %d values of %d bytes is over the limit of 1 GiB; lower --pool", w.Pool, w.Size)
	case w.Payload != nil && len(w.Payload) != w.Size:
		return fmt.Errorf("the payload file has %d bytes, and the size is %d; make them equal", len(w.Payload), w.Size)
	case w.Backlog > 0 && w.Consumers == 0:
		return errors.New("--backlog needs consumers to drain it; give --consumers 1 or more")
	case w.Consumers > 0 && strings.Contains(strings.ToLower(w.TopicSettings["cleanup.policy"]), "compact"):
		return errors.New("records that compaction removes would count as lost; give --consumers 0 with a compacted topic")
	case w.Client == driver.Java && (clients > w.mostJVMs() || w.pool()*w.Size > largestJavaPool):
		return fmt.Errorf("with java, each producer and consumer is a JVM, so a machine can have %d, each with a pool of 64 MiB; use fewer, or lower --pool", mostJVMs)
	case w.Transaction > 0 && w.Client == batch.Name:
		return errors.New("the batch engine has no transactions; give --client franz-go, librdkafka or java, or leave --client out")
	case w.Transaction > 0 && (w.Producer.NoIdempotence || w.Producer.Acks != client.AcksAll):
		return errors.New("transactions need acks=all and idempotence; leave --acks and --idempotence out")
	case w.Transaction*w.Size > largestTransaction:
		return fmt.Errorf("a transaction of %d values of %d bytes is over the limit of 64 MiB; lower --transaction", w.Transaction, w.Size)
	case w.Rate > 0 && w.recordsInTransactions()/w.Rate > (driver.TransactionTimeout/2).Seconds():
		return errors.New("at that rate a producer would take over a minute to fill a transaction, which could time out; lower --transaction")
	case w.Confirm > 0 && !w.FindMax:
		return errors.New("--confirm is the length of the last run of --find-max; add that, or use --duration")
	case w.FindMax && (w.Records > 0 || w.Backlog > 0):
		return errors.New("--find-max times each trial by --duration, and needs consumers that keep up; leave out --records and --backlog")
	}
	for _, goal := range w.Goals {
		if goal.Latency == endToEnd && w.Consumers == 0 {
			return fmt.Errorf("--slo %s needs consumers; give --consumers 1 or more", goal.name())
		}
	}
	return w.checkShares()
}

// activeConsumers is the consumers of a subscription that get a partition.
func (w *Workload) activeConsumers() int { return min(w.Consumers, w.Partitions) }

// activeSubscriptions is those of a topic that are read: none without consumers.
func (w *Workload) activeSubscriptions() int { return min(w.Consumers, 1) * w.Subscriptions }

// recordsInTransactions is what it takes to fill a transaction of every producer.
func (w *Workload) recordsInTransactions() float64 {
	return float64(w.Transaction * w.topicSets() * w.Producers)
}

func (w *Workload) clientsOfATopic() int { return w.Producers + w.Subscriptions*w.activeConsumers() }

func (w *Workload) mostJVMs() int { return mostJVMs * max(w.Workers, 1) }

// topicsEach is how many topics share their producers and consumers. Each has its own, as long as a machine has the connections and the memory.
func (w *Workload) topicsEach() int {
	most, shared := mostClients, 256
	if w.Client == driver.Java {
		most, shared = w.mostJVMs(), w.mostJVMs()
	}
	if w.Topics*w.clientsOfATopic() <= most {
		return 1
	}
	sets := max(shared/w.clientsOfATopic(), 1)
	return (w.Topics + sets - 1) / sets
}

func (w *Workload) topicSets() int { return (w.Topics + w.topicsEach() - 1) / w.topicsEach() }

// headers are about as large as a trace's.
func (w *Workload) headers() (list []driver.Header) {
	for i := range w.Headers {
		list = append(list, driver.Header{Key: fmt.Sprintf("header-%03d", i), Value: fmt.Appendf(nil, "value-%016d", i)})
	}
	return list
}

const headerBytes = 32

// recordBytes is what the user gives for one: a key, a value and the headers.
func (w *Workload) recordBytes() int {
	return w.Size + w.Keys.LongestFrom(w.Part.FirstKey) + w.Headers*headerBytes
}

func (w *Workload) values(seed int64) traffic.Values {
	switch {
	case w.Samples != nil:
		return traffic.Samples(w.Samples)
	case w.Payload != nil:
		return traffic.OneValue(w.Payload)
	}
	return traffic.NewValues(seed, w.Size, w.pool(), w.Random)
}

func (w *Workload) deliveryTimeout() time.Duration { return time.Minute + w.Producer.Linger }

func (w *Workload) writing(topics traffic.Topics, producer int) traffic.Writing {
	settings, longest := w.Producer, w.Size
	settings.DeliveryTimeout = w.deliveryTimeout()
	if w.Transaction > 0 {
		settings.TransactionalID = fmt.Sprint(topics.Names[0], "-", w.Part.FirstProducer+producer)
	}
	batchBytes := w.BatchBytes
	if w.RequestBytes > 0 {
		batchBytes = min(batchBytes, w.RequestBytes-2*batchFraming)
	}
	for _, sample := range w.Samples {
		longest = max(longest, traffic.StampSize+len(sample))
	}
	return traffic.Writing{
		Topics: topics, Partitions: w.Partitions, Confined: w.Part.Shared, First: w.Part.FirstPartition,
		Producer: driver.Resolve(settings), BatchBytes: max(batchBytes, longest+w.Headers*(headerBytes+2)+batchFraming),
		RequestBytes: cmp.Or(w.RequestBytes, eventHubsRequest), Transaction: w.Transaction, Headers: w.headers(),
	}
}

// backlog is the records that are due, and not yet acknowledged and read.
func (w *Workload) backlog(now totals) int64 {
	done := now.Ended
	if w.Consumers > 0 {
		done = min(done, now.Distinct/int64(w.Subscriptions)+now.Rejected+now.Unknown)
	}
	return max(now.Due-done, 0)
}

// pool by default has more values than a batch, so that no codec meets one twice. A larger one only falls out of the processor's cache.
func (w *Workload) pool() int { return cmp.Or(w.Pool, max(w.BatchBytes, driver.BatchBytes)/w.Size+2) }

// window is the records that one producer may have under way. It bounds the lab's memory,
// and is below either library's own limit, so that all engines wait in the same place.
func (w *Workload) window(producers int) int {
	const records, bytes, producersAtFull = traffic.WindowRecords, traffic.WindowBytes, 4
	full := min(records, bytes/w.Size)
	return max(min(full, full*producersAtFull/producers), full/16, 4, 2*w.Transaction)
}

// writes has no bytes where they depend on the cluster's speed.
func (w *Workload) writes() lab.Writes {
	writes := lab.Writes{Topics: w.Topics, Partitions: w.Topics * w.Partitions}
	if w.Workers > 0 {
		writes.Topics, writes.Partitions = writes.Topics+1, writes.Partitions+1 // For the start signal.
	}
	if !w.FindMax {
		records := float64(w.Records) + w.Rate*(w.WarmUp+w.Duration).Seconds()
		bytes := records * float64(w.recordBytes())
		if w.Backlog != wholeRun && w.Records == 0 {
			bytes += float64(w.Backlog)
		}
		writes.Bytes = int64(min(bytes, 1<<50))
	}
	return writes
}

// Unbounded says that only --max-bytes tells how much it may write.
func (w *Workload) Unbounded() bool {
	return w.FindMax || w.Rate == 0 && w.WarmUp+w.Duration > 0 || w.Backlog > 0 && w.Duration > 0
}
