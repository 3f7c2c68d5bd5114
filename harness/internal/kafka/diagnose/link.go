package diagnose

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/kafka/driver"
)

// No answer asked for here comes near this, and the first bytes of HTTP, SSH
// and TLS all read as a greater size.
const maxAnswer = 8 << 20

var errNotKafka = errors.New("its answer is not Kafka's")

// link is one connection to one broker.
type link struct {
	net.Conn
	address string
	// versions is the newest that the broker has of each request.
	versions map[int16]int16
}

// ask sends a request in the newest version that the broker has, up to newest.
// That must be one from before flexible headers, which are not read here.
func (l *link) ask(ctx context.Context, request kmsg.Request, newest int16) (kmsg.Response, error) {
	defer context.AfterFunc(ctx, func() { _ = l.SetDeadline(time.Now()) })()
	request.SetVersion(min(newest, l.versions[request.Key()]))
	const correlation = 1
	if _, err := l.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID(driver.ClientID)).AppendRequest(nil, request, correlation)); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(l, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size < 4 || size > maxAnswer {
		return nil, errNotKafka
	}
	answer := make([]byte, size)
	if _, err := io.ReadFull(l, answer); err != nil {
		return nil, err
	}
	response := request.ResponseKind()
	if binary.BigEndian.Uint32(answer) != correlation || response.ReadFrom(answer[4:]) != nil {
		return nil, errNotKafka
	}
	return response, nil
}

// hello is the one request that every listener answers before a login.
func (l *link) hello(ctx context.Context) error {
	response, err := l.ask(ctx, kmsg.NewPtrApiVersionsRequest(), 0)
	if err != nil {
		return err
	}
	l.versions = map[int16]int16{}
	for _, api := range response.(*kmsg.ApiVersionsResponse).ApiKeys {
		l.versions[api.ApiKey] = api.MaxVersion
	}
	return nil
}

// metadata asks only for the brokers.
func (l *link) metadata(ctx context.Context) (*kmsg.MetadataResponse, error) {
	if l.versions[kmsg.Metadata.Int16()] < 4 {
		return nil, errors.New("it does not offer Metadata version 4, as every broker since Kafka 1.0 does")
	}
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // Nil would mean every topic.
	response, err := l.ask(ctx, request, 8)
	if err != nil {
		return nil, err
	}
	return response.(*kmsg.MetadataResponse), nil
}

func timedOut(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
}

// brief is an error without the addresses that the message already gives.
func brief(err error) string {
	switch {
	case timedOut(err):
		return "no answer in time"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "it closed the connection"
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err
	}
	return text.Plain(fmt.Sprintf("%.300v", err))
}
