package franz

import (
	"cmp"
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/kafka/driver"
)

// shareMember is a member of a share group. It owns no partitions, so it has no listener.
type shareMember struct {
	consumer

	mu sync.Mutex
	// refusal is the brokers' first error since the last Commit.
	refusal error
}

func newShareMember(connection driver.Connection, m driver.Membership) (_ driver.Consumer, err error) {
	s := &shareMember{consumer: consumer{membership: m, hangUps: new(HangUps)}}
	options := []kgo.Opt{
		kgo.ShareGroup(m.Group), kgo.ConsumeTopics(m.Topics...), kgo.FetchMaxWait(driver.FetchWait), kgo.WithHooks(s.hangUps),
		kgo.ShareAckCallback(func(_ *kgo.Client, results kgo.ShareAckResults) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.refusal = cmp.Or(s.refusal, results.Error())
		}),
	}
	if m.ShareLimit > 0 {
		options = append(options, kgo.ShareMaxRecords(int32(m.ShareLimit)), kgo.ShareMaxRecordsStrict())
	}
	if s.client, err = NewOrdinaryClient(connection, options...); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *shareMember) Commit(map[driver.Place]int64) error {
	ctx, cancel := context.WithTimeout(context.Background(), driver.RequestTimeout)
	defer cancel()
	s.client.MarkAcks(kgo.AckAccept)
	err := s.client.FlushAcks(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	err, s.refusal = cmp.Or(err, s.refusal), nil
	return err
}

func (s *shareMember) Settings() map[string]string {
	return readBack(s.client, "FetchMaxWait", "ShareMaxRecords", "ShareMaxRecordsStrict")
}
