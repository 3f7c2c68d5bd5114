package main

import (
	"context"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"kafkalab/examples/clients/protocol"
)

// configureConsumer uses one of kafka-go's two ways to read in a group. A Reader commits by itself.
// A ConsumerGroup leaves that to the caller, and can commit in a rebalance and seek.
func configureConsumer(s *protocol.Settings) func(protocol.Request) (protocol.Client, error) {
	config := kafka.ReaderConfig{
		GroupID: s.Text("group.id", ""), ErrorLogger: warnings,
		SessionTimeout: s.Millis("session.timeout.ms", 30*time.Second), HeartbeatInterval: s.Millis("heartbeat.interval.ms", 3*time.Second),
		RebalanceTimeout: s.Millis("max.poll.interval.ms", 30*time.Second), JoinGroupBackoff: s.Millis("retry.backoff.ms", 5*time.Second),
		MaxWait: s.Millis("fetch.max.wait.ms", 10*time.Second), MaxBytes: s.Number("max.partition.fetch.bytes", 1e6),
		CommitInterval: s.Millis("auto.commit.interval.ms", 0),
		StartOffset:    protocol.Choose(s, "auto.offset.reset", "earliest", map[string]int64{"earliest": kafka.FirstOffset, "latest": kafka.LastOffset}),
		IsolationLevel: protocol.Choose(s, "isolation.level", "read_uncommitted", map[string]kafka.IsolationLevel{
			"read_uncommitted": kafka.ReadUncommitted, "read_committed": kafka.ReadCommitted,
		}),
		GroupBalancers: []kafka.GroupBalancer{protocol.Choose(s, "partition.assignment.strategy", "range", map[string]kafka.GroupBalancer{
			"range": kafka.RangeGroupBalancer{}, "roundrobin": kafka.RoundRobinGroupBalancer{},
		})},
	}
	start, clientID, perPoll := startMember, s.Text("client.id", ""), s.Number("max.poll.records", 1)
	if s.Flag("enable.auto.commit", true) {
		start = startReader
	}
	return func(r protocol.Request) (protocol.Client, error) {
		tlsConfig, mechanism, err := security(r.Connection)
		if err != nil {
			return nil, err
		}
		config.Brokers, config.GroupTopics = r.Connection.Bootstrap, r.Topics
		config.Dialer = &kafka.Dialer{ClientID: clientID, Timeout: kafka.DefaultDialer.Timeout, TLS: tlsConfig, SASLMechanism: mechanism}
		return protocol.OnFirstPoll(func() (protocol.Client, error) { return start(config, protocol.NewInbox(perPoll)) }), nil
	}
}

// deliverAll passes a Reader's records to the inbox until the context ends.
func deliverAll(ctx context.Context, reader *kafka.Reader, inbox *protocol.Inbox) {
	for ctx.Err() == nil {
		if message, err := reader.FetchMessage(ctx); err == nil {
			inbox.Deliver(ctx, recordOf(message))
		} else if ctx.Err() == nil {
			protocol.Warn("%v", err)
		}
	}
}

func recordOf(m kafka.Message) protocol.Record {
	return protocol.Record{Position: protocol.Position{Topic: m.Topic, Partition: int32(m.Partition), Offset: m.Offset}, Key: m.Key, Value: m.Value}
}

// closeOnce starts to close at its first call, and gives a channel that closes when that is done.
func closeOnce(closing func()) func() <-chan struct{} {
	return sync.OnceValue(func() <-chan struct{} {
		closed := make(chan struct{})
		go func() { closing(); close(closed) }()
		return closed
	})
}
