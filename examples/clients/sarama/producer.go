package main

import (
	"time"

	"github.com/IBM/sarama"

	"kafkalab/examples/clients/protocol"
)

func configureProducer(config *sarama.Config, s *protocol.Settings) func(protocol.Request) (protocol.Client, error) {
	p := &config.Producer
	p.Return.Successes = true
	p.RequiredAcks = protocol.Choose(s, "acks", "1", map[string]sarama.RequiredAcks{"0": sarama.NoResponse, "1": sarama.WaitForLocal, "all": sarama.WaitForAll})
	p.Compression = protocol.Choose(s, "compression.type", "none", map[string]sarama.CompressionCodec{
		"none": sarama.CompressionNone, "gzip": sarama.CompressionGZIP, "snappy": sarama.CompressionSnappy, "lz4": sarama.CompressionLZ4, "zstd": sarama.CompressionZSTD,
	})
	p.Partitioner = protocol.Choose(s, "partitioner", "fnv1a", map[string]sarama.PartitionerConstructor{"fnv1a": p.Partitioner, "murmur2": sarama.NewMurmur2Partitioner})
	p.Flush.Frequency = s.Millis("linger.ms", 0)
	p.Timeout = s.Millis("request.timeout.ms", p.Timeout)
	p.Retry.Backoff = config.Metadata.Retry.Backoff
	if s.Has("delivery.timeout.ms") {
		// sarama has only a number of retries, so it gets as many as there are back-offs in that time.
		p.Retry.Max = int(s.Millis("delivery.timeout.ms", 0) / max(p.Retry.Backoff, time.Millisecond))
	}
	p.Retry.Max = s.Number("retries", p.Retry.Max)
	p.Transaction.ID = s.Text("transactional.id", "")
	p.Transaction.Timeout = s.Millis("transaction.timeout.ms", p.Transaction.Timeout)
	config.Net.MaxOpenRequests = s.Number("max.in.flight.requests.per.connection", config.Net.MaxOpenRequests)
	if p.Idempotent = s.Flag("enable.idempotence", false); p.Idempotent {
		config.Net.MaxOpenRequests = 1 // It refuses more.
	}
	return func(r protocol.Request) (protocol.Client, error) {
		return (&producer{brokers: r.Connection.Bootstrap, config: config}).handle, config.Validate()
	}
}

type producer struct {
	brokers []string
	config  *sarama.Config
	// async is nil until the first request, since sarama connects as it starts.
	async sarama.AsyncProducer
}

type reply = func(protocol.Answer, error)

func (p *producer) handle(r protocol.Request, reply reply) {
	err := p.start()
	switch {
	case err != nil, r.Op == "connect":
	case r.Op == "send":
		p.async.Input() <- &sarama.ProducerMessage{Topic: r.Record.Topic, Key: encoder(r.Record.Key), Value: encoder(r.Record.Value), Timestamp: r.Record.Time(), Metadata: reply}
		return
	case r.Op == "begin":
		err = p.async.BeginTxn()
	case r.Op == "end" && r.Commit:
		err = p.commit(r)
	case r.Op == "end":
		err = p.async.AbortTxn()
	default:
		err = protocol.Unknown(r)
	}
	reply(protocol.Answer{}, err)
}

func encoder(bytes []byte) sarama.Encoder {
	if bytes == nil {
		return nil
	}
	return sarama.ByteEncoder(bytes)
}

func (p *producer) start() error {
	if p.async != nil {
		return nil
	}
	async, err := sarama.NewAsyncProducer(p.brokers, p.config)
	if err != nil {
		return err
	}
	p.async = async
	go func() {
		for {
			select {
			case sent := <-async.Successes():
				sent.Metadata.(reply)(protocol.Answer{Partition: &sent.Partition, Offset: &sent.Offset}, nil)
			case failed := <-async.Errors():
				failed.Msg.Metadata.(reply)(protocol.Answer{}, failed.Err)
			}
		}
	}()
	return nil
}

func (p *producer) commit(r protocol.Request) (err error) {
	if input, relays := members.Load(r.Consumer); relays {
		offsets := map[string][]*sarama.PartitionOffsetMetadata{}
		for _, at := range r.Offsets {
			offsets[at.Topic] = append(offsets[at.Topic], &sarama.PartitionOffsetMetadata{Partition: at.Partition, Offset: at.Offset, LeaderEpoch: -1})
		}
		m := input.(*member)
		err = p.async.AddOffsetsToTxnWithGroupMetadata(offsets, sarama.NewConsumerGroupMetadataFromSession(m.session(), m.groupID, nil))
	}
	if err == nil {
		err = p.async.CommitTxn()
	}
	if err != nil && p.async.TxnStatus()&sarama.ProducerTxnFlagAbortableError != 0 {
		return &protocol.Error{Text: err.Error(), Code: codeOf(err), Aborted: p.async.AbortTxn() == nil}
	}
	return err
}
