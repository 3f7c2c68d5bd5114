// Package wire has the steps that send single requests, as franz-go's kmsg spells them, with no
// client library in between. Nothing is retried, and each request is in the history with its answer.
package wire

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/diagnose"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

const (
	// answerTimeout is the Java client's request.timeout.ms.
	answerTimeout = 30 * time.Second
	// longestAnswer keeps an event within a history's line.
	longestAnswer = 2 << 20
)

// Versions lists those from oldest to newest that the target has of a request. If it has none, the attempt is skipped.
func Versions(t *lab.T, key kmsg.Key, oldest, newest int16) []int16 {
	target := attempt.Env(t)
	if lack := target.LacksAPIs(key); lack != "" {
		t.Skip("%s", lack)
	}
	var common []int16
	for _, api := range target.APIs {
		if api.Key != key.Int16() {
			continue
		}
		for version := int(max(oldest, api.Min)); version <= int(min(newest, api.Max)); version++ {
			common = append(common, int16(version))
		}
		if len(common) == 0 {
			t.Skip("it needs %s v%d to v%d, and the target has v%d to v%d", key.Name(), oldest, newest, api.Min, api.Max)
		}
		break
	}
	return common
}

// Conn is a connection to one broker. It is not safe for concurrent use.
type Conn struct {
	t       *lab.T
	address string
	conn    net.Conn
	sent    int32
}

// Dial connects and logs in to the broker at an address, or to any broker if that is empty.
// If it cannot, the attempt is inconclusive. The connection is closed when the attempt ends.
func Dial(t *lab.T, address string) *Conn {
	target, a := attempt.Env(t), (*attempt.Attempt)(t)
	a.EndIfRehearsal()
	address = cmp.Or(address, target.Brokers[0].Address)
	conn, err := diagnose.Dial(t.Context(), target.Cluster.Connection(), address)
	if err != nil {
		a.Abort(attempt.Ending{Status: history.Unreached, Reason: err.Error()})
	}
	context.AfterFunc(t.Context(), func() { _ = conn.Close() })
	return &Conn{t: t, address: address, conn: conn}
}

// Send writes a request, in the version that it has. Calling receive waits for the answer, and
// records and returns a history.Answer. Receive answers in the order of their requests.
//
// An answer that is missing or malformed does not end the attempt: it is the event's Error.
func (c *Conn) Send(request kmsg.Request) (receive func() history.Event) {
	produce, _ := request.(*kmsg.ProduceRequest)
	if produce != nil {
		c.t.Must(attempt.Env(c.t).Spend(batchBytes(produce)))
	}
	c.sent++
	correlation := c.sent
	event := history.Event{
		Type: history.Answer, Name: fmt.Sprintf("%s v%d", kmsg.NameForKey(request.Key()), request.GetVersion()), Actor: c.address, Start: c.t.Now(),
		Exchange: &history.Exchange{Key: request.Key(), Version: request.GetVersion(), Request: describe(request)},
	}
	_ = c.conn.SetWriteDeadline(time.Now().Add(answerTimeout))
	_, err := c.conn.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID(driver.ClientID)).AppendRequest(nil, request, correlation))

	return func() history.Event {
		if err == nil && (produce == nil || produce.Acks != 0) {
			err = c.read(correlation, request, event.Exchange)
		}
		(*attempt.Attempt)(c.t).AbortIfCancelled() // It was then the lab that closed the connection.
		if err != nil {
			event.Error = explain(err)
		}
		event.T = c.t.Now()
		c.t.Record(event)
		return event
	}
}

// malformed is an answer that came, and that a client could not use.
type malformed string

func (m malformed) Error() string { return string(m) }

func explain(err error) string {
	if problem, ok := errors.AsType[malformed](err); ok {
		return problem.Error()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Sprint("no answer within ", answerTimeout)
	}
	return "a closed connection"
}

func (c *Conn) read(correlation int32, request kmsg.Request, into *history.Exchange) error {
	_ = c.conn.SetReadDeadline(time.Now().Add(answerTimeout))
	var header struct{ Size, Correlation int32 }
	if err := binary.Read(c.conn, binary.BigEndian, &header); err != nil {
		return err
	}
	if header.Size < 4 || header.Size > longestAnswer {
		return malformed(fmt.Sprintf("an answer that claims to have %d bytes", header.Size))
	}
	if header.Correlation != correlation {
		return malformed(fmt.Sprintf("an answer with correlation id %d, where %d is due", header.Correlation, correlation))
	}
	body := make([]byte, header.Size-4)
	if _, err := io.ReadFull(c.conn, body); err != nil {
		return err
	}
	into.Body = body
	response, err := Decode(*into)
	if err != nil {
		into.Answer = fmt.Sprintf("%d bytes: %.200x", len(body), body)
		return err
	}
	into.Answer = describe(response)
	countTopics(c.t, request, response)
	return nil
}

func batchBytes(request *kmsg.ProduceRequest) (n int64) {
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			n += int64(len(partition.Records))
		}
	}
	return n
}

// countTopics adds what a request has made to what the attempt wrote.
func countTopics(t *lab.T, request kmsg.Request, response kmsg.Response) {
	asked, creates := request.(*kmsg.CreateTopicsRequest)
	if !creates || asked.ValidateOnly {
		return
	}
	for i, made := range response.(*kmsg.CreateTopicsResponse).Topics {
		if made.ErrorCode == 0 && i < len(asked.Topics) {
			attempt.Env(t).Topics.Add(1)
			attempt.Env(t).Partitions.Add(int64(max(asked.Topics[i].NumPartitions, 1)))
		}
	}
}
