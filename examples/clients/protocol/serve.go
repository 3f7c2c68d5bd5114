package protocol

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"sync"
)

// Driver is a library.
type Driver struct {
	Name, Module string
	Traits       []string
	// Configure reads the settings that the library has, for the role "producer" or "consumer". Its result starts such a client.
	Configure func(role string, settings *Settings) (open func(Request) (Client, error))
	// Code finds Kafka's error code in one of the library's errors, or gives zero.
	Code func(error) int16
}

// Client calls reply once for each request. It may do so after it has returned.
type Client func(r Request, reply func(Answer, error))

// OnFirstPoll starts a consumer no sooner than it may join its group.
func OnFirstPoll(start func() (Client, error)) Client {
	var client Client
	return func(r Request, reply func(Answer, error)) {
		var err error
		if client == nil && r.Op == "poll" {
			client, err = start()
		}
		if client == nil {
			reply(Answer{}, err)
		} else {
			client(r, reply)
		}
	}
}

// Unknown is the error for a request that a client does not take.
func Unknown(r Request) error { return Unsupported("this client takes no request called " + r.Op) }

var output sync.Mutex

func write(message any) {
	output.Lock()
	defer output.Unlock()
	_ = json.NewEncoder(os.Stdout).Encode(message) // If the lab is gone, the input ends too.
}

// Warn tells the lab of an error that is no request's answer.
func Warn(format string, args ...any) { write(Answer{Warning: fmt.Sprintf(format, args...)}) }

// Serve returns at the end of the input, with no client closed.
func (d Driver) Serve() {
	debug.SetGCPercent(20) // So that the resident size says what the library holds, and not how much JSON has passed.
	write(map[string]any{"protocol": 1, "name": d.Name, "version": d.version(), "traits": append([]string{}, d.Traits...)})
	queues, logins := map[int]chan Request{}, map[int]*SASL{}
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var r Request
		if err := input.Decode(&r); err != nil {
			log.Fatal(err)
		}
		switch r.Op {
		case "resolve", "open":
			settings := &Settings{given: r.Settings, effective: map[string]string{}}
			open := d.Configure(r.Role, settings)
			answer, err := settings.resolved()
			var client Client
			if r.Op == "open" && err == nil {
				client, err = open(r)
			}
			if client != nil && err == nil {
				queues[r.Client], logins[r.Client] = d.start(client), r.Connection.SASL
			}
			d.replyTo(r)(answer, err)
		case "token":
			logins[r.Client].renewed.Store(r.Token)
			d.replyTo(r)(Answer{}, nil)
		default:
			queues[r.Client] <- r
		}
	}
}

func (d Driver) start(client Client) chan Request {
	queue := make(chan Request, 1000)
	go func() {
		for r := range queue {
			client(r, d.replyTo(r))
		}
	}()
	return queue
}

func (d Driver) replyTo(r Request) func(Answer, error) {
	return func(a Answer, err error) {
		a.ID = r.ID
		if err != nil {
			a.Error = &Error{}
			if known, ok := errors.AsType[*Error](err); ok {
				*a.Error = *known
			}
			a.Error.Text, a.Error.Code = err.Error(), max(cmp.Or(a.Error.Code, d.Code(err)), 0)
			a.Error.TimedOut = errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) || a.Error.Code == requestTimedOut
		}
		write(a)
	}
}

const requestTimedOut = 7

func (d Driver) version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == d.Module {
				return module.Version
			}
		}
	}
	return "unknown"
}
