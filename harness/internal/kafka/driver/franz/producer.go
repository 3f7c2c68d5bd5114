package franz

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

type producer struct {
	client   *kgo.Client
	settings client.Producer
	// session is nil unless the producer is a relay's.
	session *kgo.GroupTransactSession
	// open counts the sends that have not ended.
	open atomic.Int64
}

var requiredAcks = map[client.Acks]kgo.Acks{
	client.AcksAll:    kgo.AllISRAcks(),
	client.AcksLeader: kgo.LeaderAck(),
	client.AcksNone:   kgo.NoAck(),
}

var codecs = map[client.Codec]kgo.CompressionCodec{
	client.Uncompressed: kgo.NoCompression(), client.Gzip: kgo.GzipCompression(), client.Snappy: kgo.SnappyCompression(),
	client.LZ4: kgo.Lz4Compression(), client.Zstd: kgo.ZstdCompression(),
}

// NewProducer starts a producer.
func (Library) NewProducer(connection driver.Connection, settings client.Producer) (driver.Producer, error) {
	settings = driver.Resolve(settings)
	options := producerOptions(settings)
	if connection.Given != nil {
		var err error
		if settings, options, err = givenProducer(connection.Given, settings.TransactionalID); err != nil {
			return nil, err
		}
	}
	c, err := NewOrdinaryClient(connection, options...)
	if err != nil {
		return nil, err
	}
	return &producer{client: c, settings: settings}, nil
}

func producerOptions(settings client.Producer) []kgo.Opt {
	options := []kgo.Opt{
		kgo.RequiredAcks(requiredAcks[settings.Acks]),
		kgo.ProducerLinger(settings.Linger),
		kgo.ProducerBatchCompression(codecs[settings.Compression]),
		kgo.ProducerBatchMaxBytes(driver.BatchBytes),
		kgo.MaxBufferedRecords(driver.BufferedRecords),
		kgo.RecordDeliveryTimeout(settings.DeliveryTimeout),
		kgo.ProduceRequestTimeout(driver.ProduceTimeout(settings)),
	}
	if settings.Partitioner == client.Murmur2 {
		options = append(options, kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))
	}
	if settings.NoIdempotence {
		options = append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(driver.InFlight(settings)))
	}
	if settings.NoRetries {
		options = append(options, kgo.RecordRetries(0))
	}
	if settings.TransactionalID != "" {
		options = append(options, kgo.TransactionalID(settings.TransactionalID), kgo.TransactionTimeout(driver.TransactionTimeout))
	}
	return options
}

func (p *producer) Connect(ctx context.Context, topic string) error {
	if _, err := kadm.NewClient(p.client).Metadata(ctx, topic); err != nil {
		return fatalIf(err)
	}
	_, _, err := p.client.ProducerID(ctx)
	return fatalIf(err)
}

// Send goes through Produce even for a record that is awaited: ProduceSync skips the linger.
func (p *producer) Send(ctx context.Context, r driver.Record, done func(driver.Receipt)) {
	behindOthers := p.open.Add(1) > 1
	record := &kgo.Record{Topic: r.Topic, Key: r.Key, Value: r.Value, Timestamp: r.Time}
	for _, header := range r.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader(header))
	}
	p.client.Produce(ctx, record, func(sent *kgo.Record, err error) {
		receipt := ReceiptOf(err)
		receipt.Partition, receipt.Offset = sent.Partition, sent.Offset
		receipt.Inherited = behindOthers && p.passesErrorsOn()
		p.open.Add(-1)
		done(receipt)
	})
}

// passesErrorsOn says whether a batch that was written can get an error. When one batch fails, franz-go fails all those behind
// it in its partition. With idempotence, the broker refuses those too.
func (p *producer) passesErrorsOn() bool {
	return p.settings.NoIdempotence && driver.InFlight(p.settings) > 1
}

func (p *producer) Begin() error {
	if p.session != nil {
		return p.session.Begin()
	}
	return p.client.BeginTransaction()
}

func (p *producer) End(ctx context.Context, commit bool) driver.Receipt {
	ctx, cancel := context.WithTimeout(ctx, driver.RequestTimeout)
	defer cancel()
	if p.session == nil {
		return ReceiptOf(p.client.EndTransaction(ctx, kgo.TransactionEndTry(commit)))
	}
	committed, err := p.session.End(ctx, kgo.TransactionEndTry(commit))
	if err == nil && commit && !committed {
		return driver.Receipt{Err: errors.New("franz-go aborted the transaction, as it does after a rebalance"), Refused: true}
	}
	return ReceiptOf(err)
}

func (p *producer) Settings() map[string]string {
	settings := readBack(p.client, "ProducerLinger", "ProducerBatchMaxBytes", "MaxBufferedRecords", "RecordDeliveryTimeout",
		"ProduceRequestTimeout", "DisableIdempotentWrite", "MaxProduceRequestsInflightPerBroker", "RecordRetries")
	settings["RequiredAcks"] = string(p.settings.Acks)
	settings["RecordPartitioner"] = string(p.settings.Partitioner)
	settings["ProducerBatchCompression"] = string(p.settings.Compression)
	if id := p.settings.TransactionalID; id != "" {
		settings["TransactionalID"] = id
	}
	return settings
}

func (p *producer) Close() { p.client.Close() }
