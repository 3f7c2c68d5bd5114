package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/scenario"
)

const (
	// answerTimeout is how long the app may take over one record.
	answerTimeout = 30 * time.Second
	// With this many open, the load waits. The wait counts as latency.
	mostRequests, mostCommands = 2048, 32
)

// notConnected names a send that never reached the app. It is unknown, like every send with no answer, but no total can include it.
const notConnected = "not connected"

// toApp delivers each record to an instance, whose answer is the acknowledgement. As a load balancer would, it passes over those that are down.
func (f *feed) toApp() func(scenario.Record, func(history.Event)) {
	ask, most := f.runCommand, mostCommands
	if f.Load.URL != "" {
		ask, most = f.poster(), mostRequests
	}
	var open errgroup.Group
	open.SetLimit(most)
	f.t.Cleanup(func(context.Context) error { return open.Wait() })
	return func(r scenario.Record, done func(history.Event)) {
		turn := int(r.ID) % len(f.instances)
		for tried := 1; tried < len(f.instances) && !f.instances[turn].Running(); tried++ {
			turn = (turn + 1) % len(f.instances)
		}
		to := f.instances[turn].Setting()
		open.Go(func() error {
			send := history.Event{Topic: f.inputs[0].Label(), Partition: int32(to.Instance), Offset: -1}
			var err error
			if send.Status, err = ask(r, to); err != nil {
				send.Error = err.Error()
				if failed, ofNetwork := errors.AsType[*net.OpError](err); ofNetwork && failed.Op == "dial" {
					send.Name = notConnected
				}
			} else if f.watch != nil && !r.Exempt {
				f.watch.Answered(r.ID, to.Instance)
			}
			done(send)
			return nil
		})
	}
}

// poster returns a function that posts a record to an instance.
func (f *feed) poster() func(scenario.Record, app.Setting) (history.Status, error) {
	client := &http.Client{
		Transport: &http.Transport{MaxIdleConnsPerHost: mostRequests}, Timeout: answerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	f.t.Cleanup(func(context.Context) error { client.CloseIdleConnections(); return nil })
	// The instances start after the feed is made.
	urls := sync.OnceValue(func() map[int]string {
		filled := map[int]string{}
		for _, instance := range f.instances {
			filled[instance.Setting().Instance] = instance.Setting().Filler().Replace(f.Load.URL)
		}
		return filled
	})
	return func(r scenario.Record, to app.Setting) (history.Status, error) {
		answer, err := post(f.t.Context(), client, f.records.Fill(urls()[to.Instance], r.ID), r)
		if err != nil {
			if withAddress, has := errors.AsType[*url.Error](err); has {
				err = withAddress.Err // The address may hold a secret.
			}
			return history.Unknown, err
		}
		defer answer.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(answer.Body, 64<<10)) // Only the status decides.
		if answer.StatusCode/100 == 2 {
			return history.Acked, nil
		}
		refusal := fmt.Errorf("the app answered %s: %.200q", answer.Status, f.program.Scrub(string(body)))
		if answer.StatusCode/100 == 4 {
			return history.Rejected, refusal
		}
		return history.Unknown, refusal
	}
}

func post(ctx context.Context, client *http.Client, address string, r scenario.Record) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(r.Value))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/octet-stream")
	if json.Valid(r.Value) {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range r.Headers {
		request.Header.Set(header.Key, string(header.Value))
	}
	return client.Do(request)
}

// runCommand takes only status 0 for an answer: a command that fails may have sent its record first.
func (f *feed) runCommand(r scenario.Record, to app.Setting) (history.Status, error) {
	cmd := f.program.Prepare(f.Load.Command, to)
	cmd.Stdin, cmd.Env = bytes.NewReader(r.Value), append(cmd.Env, fmt.Sprint("KAFKALAB_ID=", r.ID), "KAFKALAB_KEY="+string(r.Key))
	switch status, printed, err := f.program.Run(f.t.Context(), cmd, answerTimeout); {
	case err != nil:
		return history.Unknown, fmt.Errorf("the load's command: %w", err)
	case status != 0:
		return history.Unknown, fmt.Errorf("the load's command exited with %d: %.200q", status, printed)
	}
	return history.Acked, nil
}
