package main

import (
	"context"
	"math"
	"time"

	"github.com/segmentio/kafka-go"

	"kafkalab/examples/clients/protocol"
)

// configureProducer has the defaults of a Writer that is made as a literal, as kafka-go's guide does.
func configureProducer(s *protocol.Settings) func(protocol.Request) (protocol.Client, error) {
	w := &kafka.Writer{
		Async: true, ErrorLogger: warnings, Completion: completed,
		RequiredAcks: protocol.Choose(s, "acks", "0", map[string]kafka.RequiredAcks{"0": kafka.RequireNone, "1": kafka.RequireOne, "all": kafka.RequireAll}),
		Compression:  protocol.Choose(s, "compression.type", "none", map[string]kafka.Compression{"none": 0, "gzip": kafka.Gzip, "snappy": kafka.Snappy, "lz4": kafka.Lz4, "zstd": kafka.Zstd}),
		Balancer:     protocol.Choose(s, "partitioner", "", map[string]kafka.Balancer{"murmur2": kafka.Murmur2Balancer{}}),
		BatchTimeout: max(s.Millis("linger.ms", time.Second), time.Nanosecond), // Zero would mean the default.
		WriteTimeout: 2 * s.Millis("request.timeout.ms", 5*time.Second),        // It lets the broker wait for half.
	}
	retries := 9
	if s.Has("retry.backoff.ms") {
		// kafka-go has only a number of attempts, so it gets as many as there are back-offs in that time.
		w.WriteBackoffMax = s.Millis("retry.backoff.ms", 0)
		retries = int(s.Millis("delivery.timeout.ms", time.Minute) / max(w.WriteBackoffMax, time.Millisecond))
	}
	w.MaxAttempts = s.Number("retries", retries) + 1
	if s.Has("batch.size") {
		w.BatchBytes, w.BatchSize = int64(s.Number("batch.size", 0)), math.MaxInt16
	}
	protocol.Choose(s, "enable.idempotence", "false", map[string]bool{"false": false})
	s.Number("max.in.flight.requests.per.connection", 1) // A limit, which holds: it has one for each partition.
	clientID := s.Text("client.id", "")
	return func(open protocol.Request) (protocol.Client, error) {
		config, mechanism, err := security(open.Connection)
		w.Addr, w.Transport = kafka.TCP(open.Connection.Bootstrap...), &kafka.Transport{ClientID: clientID, TLS: config, SASL: mechanism}
		return func(r protocol.Request, reply reply) { produce(w, r, reply) }, err
	}
}

func produce(w *kafka.Writer, r protocol.Request, reply reply) {
	switch r.Op {
	case "connect":
		_, err := (&kafka.Client{Addr: w.Addr, Transport: w.Transport}).Metadata(context.Background(), &kafka.MetadataRequest{Topics: []string{r.Topic}})
		reply(protocol.Answer{}, err)
	case "send":
		message := kafka.Message{Topic: r.Record.Topic, Key: r.Record.Key, Value: r.Record.Value, Time: r.Record.Time(), Offset: -1, WriterData: reply}
		if err := w.WriteMessages(context.Background(), message); err != nil {
			reply(protocol.Answer{}, err)
		}
	default:
		reply(protocol.Answer{}, protocol.Unknown(r))
	}
}

func completed(messages []kafka.Message, err error) {
	for _, m := range messages {
		m.WriterData.(reply)(protocol.Answer{Partition: new(int32(m.Partition)), Offset: &m.Offset}, err)
	}
}
