package main

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"kafkalab/examples/clients/protocol"
)

// members has each consumer by its number, for a relay's producer to find.
var members sync.Map

func configureConsumer(config *sarama.Config, s *protocol.Settings) func(protocol.Request) (protocol.Client, error) {
	c := &config.Consumer
	c.Return.Errors = true
	c.Group.InstanceId = s.Text("group.instance.id", "")
	c.Group.Session.Timeout = s.Millis("session.timeout.ms", c.Group.Session.Timeout)
	c.Group.Heartbeat.Interval = s.Millis("heartbeat.interval.ms", c.Group.Heartbeat.Interval)
	c.Group.Rebalance.Timeout = s.Millis("max.poll.interval.ms", c.Group.Rebalance.Timeout)
	c.Group.Rebalance.GroupStrategies[0] = protocol.Choose(s, "partition.assignment.strategy", "range", map[string]sarama.BalanceStrategy{
		"range": sarama.NewBalanceStrategyRange(), "roundrobin": sarama.NewBalanceStrategyRoundRobin(), "cooperative-sticky": sarama.NewBalanceStrategyCooperativeSticky(),
	})
	c.Offsets.Initial = protocol.Choose(s, "auto.offset.reset", "latest", map[string]int64{"earliest": sarama.OffsetOldest, "latest": sarama.OffsetNewest})
	c.IsolationLevel = protocol.Choose(s, "isolation.level", "read_uncommitted", map[string]sarama.IsolationLevel{
		"read_uncommitted": sarama.ReadUncommitted, "read_committed": sarama.ReadCommitted,
	})
	c.Offsets.AutoCommit.Enable = s.Flag("enable.auto.commit", true)
	c.Offsets.AutoCommit.Interval = s.Millis("auto.commit.interval.ms", c.Offsets.AutoCommit.Interval)
	c.MaxWaitTime = s.Millis("fetch.max.wait.ms", c.MaxWaitTime)
	c.Fetch.Default = int32(s.Number("max.partition.fetch.bytes", int(c.Fetch.Default)))
	c.Fetch.MaxBytes = int32(s.Number("fetch.max.bytes", int(c.Fetch.MaxBytes)))
	if s.Has("fetch.max.bytes") {
		config.ChannelBufferSize = 0 // It is in records, 256 of each partition, and so would undo a limit in bytes.
	}
	if s.Has("retry.backoff.ms") {
		c.Retry.Backoff, c.Group.Rebalance.Retry.Backoff = config.Metadata.Retry.Backoff, config.Metadata.Retry.Backoff
	}
	m := &member{
		groupID: s.Text("group.id", ""), inbox: protocol.NewInbox(s.Number("max.poll.records", 1)), closed: make(chan struct{}),
		marksByItself: !protocol.Choose(s, "auto.commit.mode", "", map[string]bool{"marked": true}) && c.Offsets.AutoCommit.Enable,
	}
	return func(r protocol.Request) (protocol.Client, error) {
		members.Store(r.Client, m)
		return protocol.OnFirstPoll(func() (_ protocol.Client, err error) {
			if m.client, err = sarama.NewClient(r.Connection.Bootstrap, config); err != nil {
				return nil, err
			}
			if m.group, err = sarama.NewConsumerGroupFromClient(m.groupID, m.client); err != nil {
				return nil, err
			}
			go m.consume(r.Topics)
			return m.handle, nil
		}), config.Validate()
	}
}

type member struct {
	groupID string
	client  sarama.Client
	group   sarama.ConsumerGroup
	inbox   *protocol.Inbox
	current atomic.Value
	// unclaimed has the partitions that the lab knows of, and for which sarama has not yet called ConsumeClaim.
	unclaimed sync.Map
	// marksByItself marks a record once it has been processed, as sarama's guide does. The next poll shows that.
	marksByItself bool
	lastPoll      []protocol.Record
	leave         sync.Once
	closed        chan struct{}
}

func (m *member) session() sarama.ConsumerGroupSession {
	session, _ := m.current.Load().(sarama.ConsumerGroupSession)
	return session
}

func (m *member) consume(topics []string) {
	go func() {
		for err := range m.group.Errors() {
			protocol.Warn("%v", err)
		}
	}()
	for {
		err := m.group.Consume(context.Background(), topics, m)
		if errors.Is(err, sarama.ErrClosedConsumerGroup) {
			return
		} else if err != nil {
			protocol.Warn("%v", err)
			time.Sleep(m.client.Config().Consumer.Group.Rebalance.Retry.Backoff)
		}
	}
}

func (m *member) Setup(session sarama.ConsumerGroupSession) error {
	m.current.Store(session)
	var assigned []protocol.Position
	for topic, partitions := range session.Claims() {
		for _, partition := range partitions {
			assigned = append(assigned, protocol.Position{Topic: topic, Partition: partition})
			m.unclaimed.Store(assigned[len(assigned)-1], true)
		}
	}
	m.inbox.Rebalance("assigned", assigned)
	return nil
}

func (m *member) Cleanup(session sarama.ConsumerGroupSession) error {
	for partition := range m.unclaimed.Range {
		m.giveUp(session, partition.(protocol.Position))
	}
	m.unclaimed.Clear()
	return nil
}

// ConsumeClaim tells of each change by itself: in a cooperative rebalance, sarama calls nothing else.
func (m *member) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	partition := protocol.Position{Topic: claim.Topic(), Partition: claim.Partition()}
	if _, told := m.unclaimed.LoadAndDelete(partition); !told {
		m.inbox.Rebalance("assigned", []protocol.Position{partition})
	}
	defer m.giveUp(session, partition)
	for message := range claim.Messages() {
		at := protocol.Position{Topic: message.Topic, Partition: message.Partition, Offset: message.Offset}
		if !m.inbox.Deliver(session.Context(), protocol.Record{Position: at, Key: message.Key, Value: message.Value}) {
			break
		}
	}
	return nil
}

func (m *member) giveUp(session sarama.ConsumerGroupSession, partition protocol.Position) {
	how := "revoked"
	if cause := context.Cause(session.Context()); cause != nil && !slices.ContainsFunc(orderly, func(err error) bool { return errors.Is(cause, err) }) {
		how = "lost"
	}
	m.inbox.Rebalance(how, []protocol.Position{partition})
}

// orderly are the ends of a session after which the member is still in its group.
var orderly = []error{context.Canceled, sarama.ErrRebalanceInProgress, sarama.ErrSessionConsumeClaimExited, sarama.ErrSessionPartitionCountChanged}

func (m *member) handle(r protocol.Request, reply reply) {
	var answer protocol.Answer
	var err error
	switch r.Op {
	case "poll":
		m.markLastPoll()
		answer = m.inbox.Poll(r)
		m.lastPoll = answer.Records
	case "close":
		m.markLastPoll()
		m.leave.Do(func() { go func() { _ = m.group.Close(); close(m.closed) }() })
		answer = m.inbox.Close(m.closed)
	case "mark":
		m.session().MarkOffset(r.Offsets[0].Topic, r.Offsets[0].Partition, r.Offsets[0].Offset, "")
	case "commit":
		err = m.commit(r.Offsets)
	case "pause":
		m.inbox.Pause(r.Paused)
	case "seek":
		err = protocol.Unsupported("sarama cannot seek a partition that a group's member is reading")
	default:
		err = protocol.Unknown(r)
	}
	reply(answer, err)
}

func (m *member) markLastPoll() {
	for _, r := range m.lastPoll {
		if m.marksByItself {
			m.session().MarkOffset(r.Topic, r.Partition, r.Offset+1, "")
		}
	}
	m.lastPoll = nil
}

// commit sends the request itself, because a session's Commit does not tell whether it worked.
func (m *member) commit(offsets []protocol.Position) error {
	session := m.session()
	request := &sarama.OffsetCommitRequest{Version: 5, ConsumerGroup: m.groupID, ConsumerID: session.MemberID(), ConsumerGroupGeneration: session.GenerationID()}
	for _, at := range offsets {
		request.AddBlock(at.Topic, at.Partition, at.Offset, 0, "")
	}
	coordinator, err := m.client.Coordinator(m.groupID)
	if err != nil {
		return err
	}
	response, err := coordinator.CommitOffset(request)
	if err != nil {
		_ = coordinator.Close() // So that it is dialled again.
		return errors.Join(err, m.client.RefreshCoordinator(m.groupID))
	}
	for _, partitions := range response.Errors {
		for _, code := range partitions {
			if code != sarama.ErrNoError {
				return errors.Join(code, m.client.RefreshCoordinator(m.groupID))
			}
		}
	}
	return nil
}
