package program

import (
	"context"
	"errors"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

type consumer struct {
	*remote
	listener driver.Listener
	marks    bool
	// polled is where each partition's polls have got to, for a relay's transactions or a benchmark's commits. It is nil
	// for other consumers, whose methods may be called from two goroutines.
	polled map[driver.Place]int64
}

// NewConsumer joins a group.
func (l *Library) NewConsumer(to driver.Connection, m driver.Membership, listener driver.Listener) (driver.Consumer, error) {
	open := request{Role: driver.Consuming, Settings: consumerSettings(m, to.Given), Topics: m.Topics}
	for _, place := range m.Assigned {
		open.Offsets = append(open.Offsets, position{Topic: place.Topic, Partition: place.Partition})
	}
	r, err := l.open(to, open)
	if err != nil {
		return nil, err
	}
	return &consumer{remote: r, listener: listener, marks: m.AutoCommit == client.Marked}, nil
}

// NewRelay opens both in one program, which the library must share.
func (l *Library) NewRelay(to driver.Connection, m driver.Membership, listener driver.Listener, settings client.Producer) (driver.Consumer, driver.Producer, error) {
	if l.shared == nil {
		return nil, nil, errors.New("a relay's two clients need a shared program")
	}
	opened, err := l.NewConsumer(to, m, listener)
	if err != nil {
		return nil, nil, err
	}
	input := opened.(*consumer)
	input.polled = map[driver.Place]int64{}
	output, err := l.newProducer(to, request{Settings: l.producerSettings(settings, to)}, input)
	if err != nil {
		input.Close()
		return nil, nil, err
	}
	return input, output, nil
}

// throughRebalances repeats a poll or a close for as long as its answer is a rebalance.
// The library stays in its callback until then, so the listener can still commit.
func (c *consumer) throughRebalances(r request) answer {
	for {
		a := c.call(context.Background(), r)
		var places []driver.Place
		for _, p := range a.Partitions {
			places = append(places, p.place())
			delete(c.polled, p.place())
		}
		switch a.Rebalance {
		case "assigned":
			c.listener.Assigned(places)
		case "revoked":
			c.listener.Revoked(places)
		case "lost":
			c.listener.Lost(places)
		default:
			return a
		}
	}
}

func (c *consumer) Poll(wait time.Duration) ([]driver.Record, error) {
	a := c.throughRebalances(request{Op: "poll", WaitMillis: max(wait.Milliseconds(), 1)})
	var records []driver.Record
	for _, r := range a.Records {
		got := driver.Record{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Key: r.Key, Value: r.Value}
		records = append(records, got)
		c.reach(got.Place(), r.Offset+1)
	}
	return records, a.Error.err()
}

func (c *consumer) reach(place driver.Place, offset int64) {
	if c.polled != nil {
		c.polled[place] = offset
	}
}

func positionsOf(offsets map[driver.Place]int64) (positions []position) {
	for place, offset := range offsets {
		positions = append(positions, position{place.Topic, place.Partition, offset})
	}
	return positions
}

func (c *consumer) callWith(op string, offsets map[driver.Place]int64) *failure {
	return c.call(context.Background(), request{Op: op, Offsets: positionsOf(offsets)}).Error
}

func (c *consumer) Processed(r driver.Record) error {
	if !c.marks {
		return nil
	}
	return c.callWith("mark", map[driver.Place]int64{r.Place(): r.Offset + 1}).err()
}

func (c *consumer) Commit(next map[driver.Place]int64) error {
	receipt := c.callWith("commit", next).receipt()
	return driver.EvictedIf(receipt.Code, receipt.Err)
}

func (c *consumer) Rewind(place driver.Place, offset int64) error {
	c.reach(place, offset)
	return c.callWith("seek", map[driver.Place]int64{place: offset}).err()
}

func (c *consumer) SetPaused(paused bool) error {
	return c.call(context.Background(), request{Op: "pause", Paused: &paused}).Error.err()
}

func (c *consumer) Close() {
	c.throughRebalances(request{Op: "close"})
	c.release()
}
