package bench

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/traffic"
)

// Workers start together without comparing clocks. Once each has said that it is ready, the lab calls
// rounds, which each answers. All heard a call between its sending and the last answer. The lab
// takes the round in which that was shortest, and orders the start for a given time after its call.
const (
	// The calls end with the first round that is short enough, or after a while.
	shortEnough, longestCalling = 20 * time.Millisecond, 3 * time.Second
	fewestRounds                = 5
	// notice is the least time for that order to reach every worker.
	notice = time.Second
)

type signalKind string

const (
	callSignal   signalKind = "call"
	answerSignal signalKind = "answer"
	startSignal  signalKind = "start"
)

// signal is a record on the topic that the lab and its workers share. An answer to round zero means ready.
type signal struct {
	Kind   signalKind
	Round  int
	Worker int `json:",omitempty"`
	// Instance tells apart two processes with one index, which Kubernetes does not rule out.
	Instance string `json:",omitempty"`
	// After and Admitted, each worker's instance, are set in a start.
	After    time.Duration `json:",omitempty"`
	Admitted []string      `json:",omitempty"`

	heardAt time.Duration
}

// signals is one party's end of that topic.
type signals struct {
	client *kgo.Client
	heard  chan signal
}

// listen hears every signal from the first on, until the context ends.
func listen(ctx context.Context, connection driver.Connection, topic string, clock traffic.Clock) (*signals, error) {
	client, err := franz.NewClient(connection, kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0),
		kgo.DisableIdempotentWrite(), kgo.ProducerBatchCompression(kgo.NoCompression()), // Not every target has them.
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().AtStart()}}))
	if err != nil {
		return nil, err
	}
	s := &signals{client: client, heard: make(chan signal, mostWorkers)}
	go func() {
		defer client.Close()
		for ctx.Err() == nil {
			fetches, now := client.PollFetches(ctx), clock.Now()
			for record := range fetches.RecordsAll() {
				if heard := (signal{heardAt: now}); json.Unmarshal(record.Value, &heard) == nil {
					select {
					case s.heard <- heard:
					case <-ctx.Done():
					}
				}
			}
		}
	}()
	return s, nil
}

func (s *signals) send(ctx context.Context, sent signal) error {
	ctx, cancel := context.WithTimeout(ctx, driver.RequestTimeout)
	defer cancel()
	value, err := json.Marshal(sent)
	if err == nil {
		err = s.client.ProduceSync(ctx, &kgo.Record{Key: []byte(rand.Text()), Value: value}).FirstErr() // A compacted topic demands a key.
	}
	if err != nil {
		return fmt.Errorf("writing to the topic of the start signal: %w", err)
	}
	return nil
}

// awaitStart is a worker's part. It returns when to start, on the clock that the signals are heard by.
func (s *signals) awaitStart(ctx context.Context, worker int) (time.Duration, error) {
	answer, called := signal{Kind: answerSignal, Worker: worker, Instance: rand.Text()}, map[int]time.Duration{}
	err := s.send(ctx, answer)
	for err == nil {
		select {
		case <-ctx.Done():
			err = errors.New("the lab gave no start signal in time")
		case heard := <-s.heard:
			switch _, repeated := called[heard.Round]; {
			case heard.Kind == callSignal && !repeated:
				called[heard.Round], answer.Round = heard.heardAt, heard.Round
				err = s.send(ctx, answer)
			case heard.Kind != startSignal:
			case worker < len(heard.Admitted) && heard.Admitted[worker] == answer.Instance:
				return called[heard.Round] + heard.After, nil
			default:
				err = errors.New("another process has this worker's index, so this one sends nothing")
			}
		}
	}
	return 0, err
}
