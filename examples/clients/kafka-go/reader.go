package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"

	"kafkalab/examples/clients/protocol"
)

// reader is a kafka.Reader in a group, used as ReadMessage does: each record is committed as it is handed out.
type reader struct {
	kafka.GroupBalancer
	*kafka.Reader
	inbox *protocol.Inbox
	// owned is nil between two generations.
	owned atomic.Pointer[[]protocol.Position]
	// uncommitted has been fetched, and is handed out once its commit has an answer.
	uncommitted []protocol.Record
}

func startReader(config kafka.ReaderConfig, inbox *protocol.Inbox) (protocol.Client, error) {
	r := &reader{GroupBalancer: config.GroupBalancers[0], inbox: inbox}
	config.GroupBalancers, config.Logger = []kafka.GroupBalancer{r}, kafka.LoggerFunc(r.watchLog)
	if err := config.Validate(); err != nil {
		return nil, err
	}
	r.Reader = kafka.NewReader(config)
	ctx, stop := context.WithCancel(context.Background())
	go deliverAll(ctx, r.Reader, inbox)
	closed := closeOnce(func() { stop(); r.revoke(); _ = r.Close() })
	return func(request protocol.Request, reply reply) {
		switch request.Op {
		case "poll":
			reply(r.poll(ctx, request))
		case "close":
			reply(inbox.Close(closed()), nil)
		default:
			reply(protocol.Answer{}, protocol.Unsupported("a Reader of kafka-go's that commits by itself cannot "+request.Op))
		}
	}, nil
}

func (r *reader) poll(ctx context.Context, request protocol.Request) (protocol.Answer, error) {
	r.inbox.Pause(r.uncommitted != nil)
	answer := r.inbox.Poll(request)
	if answer.Rebalance != "" {
		return answer, nil
	}
	r.uncommitted = append(r.uncommitted, answer.Records...)
	err := r.commit(ctx, r.uncommitted)
	if errors.Is(err, context.DeadlineExceeded) {
		return protocol.Answer{}, nil
	}
	answer.Records, r.uncommitted = r.uncommitted, nil
	return answer, err
}

func (r *reader) commit(ctx context.Context, records []protocol.Record) error {
	if len(records) == 0 {
		return nil
	}
	// Between two generations the commit waits for the next, which waits for the lab's next poll.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var messages []kafka.Message
	for _, record := range records {
		messages = append(messages, kafka.Message{Topic: record.Topic, Partition: int(record.Partition), Offset: record.Offset})
	}
	return r.CommitMessages(ctx, messages...)
}

var subscribed = regexp.MustCompile(`\{topic:(\S+) partition:(\d+)\}`)

// watchLog finds the assignment in the Reader's log, for it has no callback.
func (r *reader) watchLog(format string, args ...any) {
	if !strings.HasPrefix(format, "subscribed to topics and partitions") {
		return
	}
	var owned []protocol.Position
	for _, found := range subscribed.FindAllStringSubmatch(fmt.Sprintf(format, args...), -1) {
		partition, _ := strconv.Atoi(found[2])
		owned = append(owned, protocol.Position{Topic: found[1], Partition: int32(partition)})
	}
	r.owned.Store(&owned)
	r.inbox.Rebalance("assigned", owned)
}

// UserData is called just before each JoinGroup.
func (r *reader) UserData() ([]byte, error) {
	r.revoke()
	return r.GroupBalancer.UserData()
}

func (r *reader) revoke() {
	if owned := r.owned.Swap(nil); owned != nil {
		r.inbox.Rebalance("revoked", *owned)
	}
}
