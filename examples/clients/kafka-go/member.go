package main

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/segmentio/kafka-go"

	"kafkalab/examples/clients/protocol"
)

// member is a kafka.ConsumerGroup, with a Reader for each of its partitions.
type member struct {
	config kafka.ReaderConfig
	inbox  *protocol.Inbox

	mu         sync.Mutex
	generation *kafka.Generation
	// ends when the generation does.
	ends context.Context
	// stop ends the reading of one partition, whose offset is zero here.
	stop map[protocol.Position]func()
}

func startMember(config kafka.ReaderConfig, inbox *protocol.Inbox) (protocol.Client, error) {
	group, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: config.GroupID, Brokers: config.Brokers, Dialer: config.Dialer, Topics: config.GroupTopics, GroupBalancers: config.GroupBalancers,
		HeartbeatInterval: config.HeartbeatInterval, SessionTimeout: config.SessionTimeout, RebalanceTimeout: config.RebalanceTimeout,
		JoinGroupBackoff: config.JoinGroupBackoff, StartOffset: config.StartOffset, ErrorLogger: warnings,
	})
	if err != nil {
		return nil, err
	}
	m := &member{config: config, inbox: inbox}
	go func() {
		for generation, err := group.Next(context.Background()); !errors.Is(err, kafka.ErrGroupClosed); generation, err = group.Next(context.Background()) {
			if err == nil {
				generation.Start(func(ctx context.Context) { m.own(ctx, generation) })
			}
		}
	}()
	closed := closeOnce(func() { _ = group.Close() })
	return func(r protocol.Request, reply reply) {
		switch r.Op {
		case "poll":
			reply(inbox.Poll(r), nil)
		case "close":
			reply(inbox.Close(closed()), nil)
		case "pause":
			inbox.Pause(r.Paused)
			reply(protocol.Answer{}, nil)
		case "seek":
			m.read(r.Offsets[0])
			reply(protocol.Answer{}, nil)
		case "commit":
			reply(protocol.Answer{}, m.commit(r.Offsets))
		default:
			reply(protocol.Answer{}, protocol.Unknown(r))
		}
	}, nil
}

// own lasts for one generation. kafka-go joins the next only after it has returned.
func (m *member) own(ctx context.Context, generation *kafka.Generation) {
	var owned []protocol.Position
	for topic, assignments := range generation.Assignments {
		for _, a := range assignments {
			owned = append(owned, protocol.Position{Topic: topic, Partition: int32(a.ID), Offset: a.Offset})
		}
	}
	m.mu.Lock()
	m.generation, m.ends, m.stop = generation, ctx, map[protocol.Position]func(){}
	m.mu.Unlock()
	m.inbox.Rebalance("assigned", owned)
	for _, at := range owned {
		m.read(at)
	}
	<-ctx.Done()
	m.mu.Lock()
	for _, stop := range m.stop {
		stop()
	}
	m.mu.Unlock()
	how := "revoked"
	if len(owned) > 0 && m.isEvicted() {
		how = "lost"
	}
	m.inbox.Rebalance(how, owned)
}

// isEvicted asks the coordinator, for kafka-go does not say why a generation has ended, and its Client misreads a heartbeat's answer.
func (m *member) isEvicted() bool {
	dialer := m.config.Dialer
	transport := &kafka.Transport{TLS: dialer.TLS, SASL: dialer.SASLMechanism}
	defer transport.CloseIdleConnections()
	client := kafka.Client{Addr: kafka.TCP(m.config.Brokers...), Transport: transport, Timeout: m.config.SessionTimeout}
	answer, err := client.DescribeGroups(context.Background(), &kafka.DescribeGroupsRequest{GroupIDs: []string{m.config.GroupID}})
	return err != nil || !slices.ContainsFunc(answer.Groups[0].Members, func(other kafka.DescribeGroupsResponseMember) bool {
		return other.MemberID == m.generation.MemberID
	})
}

// read begins a partition at an offset, in place of any earlier reading of it.
func (m *member) read(at protocol.Position) {
	m.mu.Lock()
	defer m.mu.Unlock()
	partition := protocol.Position{Topic: at.Topic, Partition: at.Partition}
	if stop := m.stop[partition]; stop != nil {
		stop()
	}
	config := m.config
	config.GroupID, config.GroupTopics, config.Topic, config.Partition = "", nil, at.Topic, int(at.Partition)
	ctx, cancel := context.WithCancel(m.ends)
	stopped := make(chan struct{})
	m.stop[partition] = func() { cancel(); <-stopped }
	go func() {
		reader := kafka.NewReader(config)
		defer reader.Close()
		defer close(stopped)
		_ = reader.SetOffset(at.Offset) // Fails only in a group.
		deliverAll(ctx, reader, m.inbox)
	}()
}

func (m *member) commit(offsets []protocol.Position) error {
	byTopic := map[string]map[int]int64{}
	for _, at := range offsets {
		if byTopic[at.Topic] == nil {
			byTopic[at.Topic] = map[int]int64{}
		}
		byTopic[at.Topic][int(at.Partition)] = at.Offset
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.generation.CommitOffsets(byTopic)
}
