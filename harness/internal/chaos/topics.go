package chaos

import (
	"context"
	"fmt"
	"os"
	"strings"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/chaos/serde"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/topic"
)

// output is a topic that the lab reads.
type output struct {
	// ids is nil if none are looked for there.
	ids *scenario.Output
	// label is its name in the history.
	label string
	// from is where a topic ended that was there before the run. What it had would hide a loss.
	from map[int32]int64
}

func (r *trial) topicSpec(config map[string]string) topic.Spec {
	// Whatever the cluster's default, only a fault may take a record away.
	wishes := map[string]string{"cleanup.policy": "delete", "retention.ms": "-1"}
	return topic.Spec{Partitions: r.Topic.Partitions, Replicas: r.Topic.Replicas, Config: config, Wishes: wishes}
}

func (r *trial) makeTopics() {
	var err error
	r.group, err = r.env.Name(cleanup.Group, r.env.Label("group"))
	r.t.Must(err)
	r.names = map[string]string{"group": r.group}
	for _, input := range r.AllInputs() {
		made := topic.Create(r.t, r.topicSpec(r.TopicConfig(input)))
		r.inputs, r.names[input.Placeholder()] = append(r.inputs, made), made.Name()
		if r.App == nil || !r.App.NewGroup && !input.Compacted() && !input.Direct() {
			r.commitStart(made)
		}
	}
	if r.App == nil {
		r.outputs = map[string]*output{r.inputs[0].Name(): {ids: &scenario.Output{}, label: r.inputs[0].Label()}}
	} else {
		r.output = topic.Create(r.t, r.topicSpec(r.Topic.Config))
		r.names["output"] = r.output.Name()
	}
	for _, name := range r.names {
		r.t.Must(r.env.ClaimDerived(name))
	}
	if r.App != nil {
		r.makeOutputs()
		r.names["dir"] = r.t.File("app")
		r.t.Must(os.MkdirAll(r.names["dir"], 0o777))
	}
}

// commitStart gives the group offsets, as a service in production has some. Without them, auto.offset.reset=latest would skip what was sent before it joined.
func (r *trial) commitStart(input *topic.Topic) {
	start := map[int32]int64{}
	for partition := range int32(r.Topic.Partitions) {
		start[partition] = 0
	}
	r.t.Reach("the group has offsets to start from", func(ctx context.Context) error {
		return r.env.Admin.SetCommitted(ctx, r.group, input.Name(), start)
	})
}

func (r *trial) makeOutputs() {
	r.outputs = map[string]*output{}
	if r.App.State != nil || r.App.Check != nil {
		r.outputs[r.output.Name()] = &output{label: r.output.Label()}
	}
	for _, listed := range r.App.Outputs {
		name, o := app.Setting{Names: r.names}.Filler().Replace(listed.Topic), &output{ids: &listed, label: listed.Topic}
		r.outputs[name] = o
		if name == r.output.Name() {
			o.label = r.output.Label()
		} else {
			o.from = r.makeOrFind(name, name != listed.Topic)
		}
	}
}

// makeOrFind returns where a topic ends, if it is there already. On someone else's cluster it makes only one that is named after this run's.
func (r *trial) makeOrFind(name string, ours bool) (ends map[int32]int64) {
	ctx := r.t.Context()
	exists, err := r.env.Admin.TopicExists(ctx, name)
	r.t.Must(err)
	switch {
	case exists:
		all, err := r.env.Admin.ListedHighWatermarks(ctx, name)
		r.t.Must(err)
		return all[name]
	case !ours && !r.env.Target.Disposable:
		r.t.Must(fmt.Errorf("the output topic %s is not there, and on this cluster the lab makes only topics that are named after its own; create it, or call it such as {input}-dlt", name))
	}
	release, err := r.env.MakeTopic(ctx, name, env.TopicPlan(r.topicSpec(r.Topic.Config)), (*attempt.Attempt)(r.t).Break)
	r.t.Must(err)
	r.t.Cleanup(func(ctx context.Context) error { release(); return r.env.DeleteTopic(ctx, name) })
	r.t.Reach("every broker serves "+r.withPlaceholder(name), func(ctx context.Context) error { return r.env.Admin.TopicReady(ctx, name, r.Topic.Partitions) })
	return nil
}

// withPlaceholder spells a topic as a scenario would, such as {input}-dlt.
func (r *trial) withPlaceholder(topic string) string {
	longest := ""
	for placeholder, name := range r.names {
		if strings.Contains(topic, name) && len(name) > len(r.names[longest]) {
			longest = placeholder
		}
	}
	if longest == "" {
		return topic
	}
	return strings.Replace(topic, r.names[longest], "{"+longest+"}", 1)
}

// openRegistry also registers the inputs' schemas.
func (r *trial) openRegistry() {
	var address string
	if r.App != nil {
		address = r.App.Registry
	}
	var err error
	r.registry, err = serde.Open(address)
	r.t.Must(err)
	var ours []string
	for name := range r.outputs {
		if r.withPlaceholder(name) != name {
			ours = append(ours, name)
		}
	}
	r.t.Cleanup(func(ctx context.Context) error {
		if err := r.registry.Close(ctx, ours); err != nil {
			r.env.Note(r.program.Scrub(err.Error()))
		}
		return nil
	})
	r.names["registry"] = r.registry.URL
	for i, input := range r.AllInputs() {
		frame, err := r.registry.Register(r.t.Context(), r.inputs[i].Name(), input.Schema)
		r.t.Must(err)
		r.records.Frame(i, frame)
	}
}
