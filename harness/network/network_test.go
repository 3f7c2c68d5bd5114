package network_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/kfake"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

type silence struct{}

func (silence) Begin(string) (func(string), func()) { return func(string) {}, func() {} }
func (silence) Result(runfolder.Result, bool)       {}
func (silence) Extend()                             {}
func (silence) Note(string)                         {}

const recordBytes = 5000

// onALink runs steps on kfake. They get a link, and a way to send one record through it.
func onALink(t *testing.T, steps func(t *lab.T, link *network.Link, send func()), judge func(*check.Evidence, *check.Verdict)) runfolder.Result {
	t.Setenv("KAFKALAB_HOME", t.TempDir())
	e := &lab.Experiment{Name: "a/link", Needs: lab.Needs{Link: true}, Judge: judge, Run: func(t *lab.T) {
		orders, link := topic.Create(t, topic.Spec{Partitions: 1}), network.NewLink(t)
		producer := load.NewProducer(link.Through(t), orders, client.Producer{})
		steps(t, link, func() { producer.Send(t, load.Spec{Count: 1, Size: recordBytes, Payload: load.Random}) })
	}}
	backend, library := kfake.New(kfake.Options{Timers: cluster.Fast}), franz.Library{}
	target, err := backend.Prepare(t.Context())
	require.NoError(t, err)
	folder, err := runfolder.Create(t.TempDir(), runfolder.Run{ID: "test", Target: target, Planned: 1})
	require.NoError(t, err)
	require.NoError(t, run.Run(t.Context(), run.Config{
		Jobs: run.Plan([]*lab.Experiment{e}, []string{library.Name()}, 1, nil), Libraries: map[string]driver.Library{library.Name(): library},
		Backend: backend, Folder: folder, Parallel: 1, Budget: &env.Budget{Limit: 1 << 20}, Progress: silence{},
	}))
	return folder.Results[0]
}

func TestADelayIsInTheHistoryWithWhatItStruck(t *testing.T) {
	const by = 50 * time.Millisecond
	result := onALink(t, func(t *lab.T, link *network.Link, send func()) {
		delay := network.Delay(t, link.Traffic().Inbound().Only(network.Produce), by)
		send()
		delay.Heal()
	}, func(e *check.Evidence, v *check.Verdict) {
		delay, _ := e.First(history.Fault, "delay")
		send, _ := e.First(history.Send, "")
		v.Expect("path", delay.Actor, "brokers to link-1, Produce")
		v.Expect("struck", delay.Count, 1)
		v.Expect("send", send.Status, history.Acked)
		v.ExpectBetween("send_took", send.Took(), by, delay.Took())
	})
	require.Equal(t, check.Pass, result.Outcome, "%+v", result)
}

func TestAThrottleHoldsARecordForAsLongAsItsBytesTake(t *testing.T) {
	const recordsPerSecond = 10
	result := onALink(t, func(t *lab.T, link *network.Link, send func()) {
		throttle := network.Throttle(t, link.Traffic().Outbound().Only(network.Produce), recordsPerSecond*recordBytes)
		send()
		throttle.Heal()
		send()
	}, func(e *check.Evidence, v *check.Verdict) {
		throttle, _ := e.First(history.Fault, "throttle")
		send, _ := e.First(history.Send, "")
		v.Expect("path", throttle.Actor, "link-1 to brokers, Produce")
		v.Expect("struck", throttle.Count, 1)
		v.Expect("acked", check.Sends(e).Acked, 2)
		v.ExpectBetween("send_took", send.Took(), time.Second/recordsPerSecond, throttle.Took())
	})
	require.Equal(t, check.Pass, result.Outcome, "%+v", result)
}

func TestAFaultThatStruckNothingIsInconclusive(t *testing.T) {
	result := onALink(t, func(t *lab.T, link *network.Link, send func()) {
		network.Cut(t, link.Traffic().Only(network.EndTxn))
		send()
	}, func(e *check.Evidence, v *check.Verdict) { v.Expect("acked", check.Sends(e).Acked, 1) })
	require.Equal(t, check.Inconclusive, result.Outcome)
	require.Contains(t, result.Reason, "the cut struck nothing")
}
