package program

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

// ownProducer opens a producer in the lab's own program, which needs nothing translated.
type ownProducer struct {
	Connection driver.Connection
	Settings   client.Producer
}

// Separate is a library that is linked into the lab, whose producers each get a process: a program that calls Serve.
type Separate struct {
	driver.Library
	Program Program
}

// NewProducer opens a producer that is also a driver.Process.
func (s Separate) NewProducer(to driver.Connection, settings client.Producer) (driver.Producer, error) {
	return (&Library{Program: s.Program}).newProducer(to, request{Own: &ownProducer{to, settings}}, nil)
}

// Serve is the driver's side for one such producer. It returns at the end of its input.
func Serve(library driver.Library, in io.Reader, out io.Writer) error {
	var mu sync.Mutex
	write := func(message any) {
		mu.Lock()
		defer mu.Unlock()
		_ = json.NewEncoder(out).Encode(message) // If the lab is gone, the input ends too.
	}
	write(Hello{Protocol: Version, Name: library.Name(), Traits: library.Traits()})
	var p driver.Producer
	for ctx, requests := context.Background(), json.NewDecoder(in); requests.More(); {
		var r request
		if err := requests.Decode(&r); err != nil {
			return err
		}
		reply := func(receipt driver.Receipt) {
			write(answer{ID: r.ID, Partition: &receipt.Partition, Offset: &receipt.Offset, Error: failureIn(receipt)})
		}
		var err error
		switch r.Op {
		case "open":
			r.Own.Connection.OnRetry = func(err error) { write(answer{Warning: err.Error()}) }
			if p, err = library.NewProducer(r.Own.Connection, r.Own.Settings); err != nil {
				reply(driver.Receipt{Err: err})
			} else {
				write(answer{ID: r.ID, Resolved: driver.Resolved{Effective: p.Settings()}})
			}
		case "connect":
			reply(driver.Receipt{Err: p.Connect(ctx, r.Topic)})
		case "send":
			sent := driver.Record{Topic: r.Record.Topic, Key: r.Record.Key, Value: r.Record.Value}
			if r.Record.Timestamp > 0 {
				sent.Time = time.UnixMilli(r.Record.Timestamp)
			}
			p.Send(ctx, sent, reply)
		case "begin":
			reply(driver.Receipt{Err: p.Begin()})
		case "end":
			reply(p.End(ctx, *r.Commit))
		}
	}
	return nil
}

func failureIn(r driver.Receipt) *failure {
	if r.Err == nil {
		return nil
	}
	fatal, gaveUp := errors.AsType[driver.Fatal](r.Err)
	if fatal.Unsupported {
		fatal.Code = kerr.UnsupportedVersion.Code
	}
	return &failure{Text: r.Err.Error(), Code: cmp.Or(r.Code, fatal.Code), TimedOut: r.TimedOut, Fatal: gaveUp, Aborted: r.Refused, Inherited: r.Inherited}
}
