package hunt

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/faults/schedule"
	"kafkalab/harness/internal/hunt/judge"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run/workerproc/randomclient"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// With these, Kafka promises to survive the loss of one broker.
const safeReplicas, safeMinimumISR = 3, "2"

// round is one attempt at a hunt's scenario.
type round struct {
	*scenario.Scenario
	t     *lab.T
	env   *env.Env
	topic *topic.Topic
	group string
	// impatient means that the user knows of something that gets stuck, and wants to search past it.
	impatient bool

	producer  client.Producer
	consumer  client.Consumer
	instances []*instance
	states    states
	progress  *progress
}

func perform(t *lab.T, s *scenario.Scenario, impatient bool) {
	r := &round{impatient: impatient, Scenario: s, t: t, env: attempt.Env(t), progress: newProgress()}
	r.chooseSettings()

	t.Step("make the topic, and start the clients")
	r.makeTopic()
	r.startClients()
	watching, stopWatching := context.WithCancel(t.Context())
	defer stopWatching()
	r.watchPartitions(watching)
	r.watchCommits(watching)
	t.Reach("every client has written, and the group has formed", r.progress.begun(s.Instances()))

	t.Step("inflict the faults")
	t.Mark(judge.Began)
	w := schedule.Workload{
		Began: t.Now(), Duration: s.Duration, Topics: []*topic.Topic{r.topic}, Group: r.group, States: func(string) []faults.State { return r.states.Now() }, Search: true,
		Load: func(func() bool) { t.Elapse(s.Duration) }, Clients: map[faults.Role][]faults.Victim{},
	}
	for _, i := range r.instances {
		w.Clients[faults.App] = append(w.Clients[faults.App], faults.Victim{Name: i.name, Process: i, Link: i.link})
	}
	schedule.Play(t, s.Faults, w)

	t.Step("heal, and see that everything gets on")
	r.heal()
	r.finishClients()
	stopWatching()

	t.Step("read the log")
	r.readAll()
}

// These are short enough to run out within a round. The target may demand a longer session.
const deliveryTimeout, shortestSession = 10 * time.Second, 2 * time.Second

func (r *round) chooseSettings() {
	r.producer = r.Load.Producer
	r.producer.DeliveryTimeout = deliveryTimeout
	r.producer.NoIdempotence = !r.Load.Idempotent() || r.env.LacksAPIs(kmsg.InitProducerID) != "" || !r.t.ClientHas(client.Idempotence)

	r.consumer = client.Consumer{Assignor: r.Hunt.Assignor, SessionTimeout: shortestSession, MaxPollInterval: deliveryTimeout, PollRecords: 50, ReadCommitted: r.transactional()}
	if lack := r.env.LacksProtocol(r.consumer); lack != "" {
		r.t.Must(lack)
	}
	r.consumer = r.env.Decided(r.consumer)

	r.t.Record(history.Event{Type: history.Settings, Actor: judge.Workload, Settings: map[string]string{
		"workload": string(r.Hunt.Workload), "assignor": string(r.consumer.Assignor),
		"acks": string(driver.Resolve(r.producer).Acks), "enable.idempotence": fmt.Sprint(!r.producer.NoIdempotence),
	}})
}

func (r *round) transactional() bool { return r.Hunt.Workload == scenario.Transactions }

func (r *round) makeTopic() {
	wishes := map[string]string{"cleanup.policy": "delete", "retention.ms": "-1", "unclean.leader.election.enable": "false"}
	if cmp.Or(r.Topic.Replicas, len(r.env.Brokers)) >= safeReplicas {
		wishes["min.insync.replicas"] = safeMinimumISR
	}
	r.topic = topic.Create(r.t, topic.Spec{Partitions: r.Topic.Partitions, Replicas: r.Topic.Replicas, Config: r.Topic.Config, Wishes: wishes})
	var err error
	r.group, err = r.env.Name(cleanup.Group, randomclient.Group)
	r.t.Must(err)

	// A target may refuse either of these. Commits are then judged as it keeps them, and a dead member holds its partitions for longer.
	if r.env.Target.Disposable && len(r.env.Brokers) >= safeReplicas {
		_ = r.env.Admin.SetTopicSetting(r.t.Context(), "__consumer_offsets", "min.insync.replicas", safeMinimumISR)
	}
	if r.consumer.Assignor == client.Uniform {
		_ = r.env.Admin.SetGroupSetting(r.t.Context(), r.group, "consumer.session.timeout.ms", fmt.Sprint(r.consumer.SessionTimeout.Milliseconds()))
	}
}
