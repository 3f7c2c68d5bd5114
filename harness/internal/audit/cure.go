package audit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"kafkalab/harness/internal/kafka/driver"
)

// cure is a change to the client's settings, the topic's, or the application.
type cure struct {
	client, topic driver.Settings
	// code is what the application must do besides, in words.
	code string
	// awaitsFirst is as in a trial. It is the one change of code that no setting implies.
	awaitsFirst bool
}

// idempotent is all that a producer needs for idempotence.
func idempotent(tr trial) cure {
	changes := driver.Settings{"enable.idempotence": "true", "acks": "all"}
	if tr.effective["retries"] == "0" {
		changes["retries"] = fmt.Sprint(math.MaxInt32)
	}
	if tr.given.Number(inFlight) > 5 {
		changes[inFlight] = "5"
	}
	return cure{client: changes}
}

// beyond leaves out what is in force already.
func (c cure) beyond(tr trial) cure {
	c.client, c.topic = c.client.With(nil), c.topic.With(nil)
	maps.DeleteFunc(c.client, func(name, value string) bool { return tr.effective[name] == value })
	maps.DeleteFunc(c.topic, func(name, value string) bool { return tr.topic[name] == value })
	return c
}

// String names the cure in a result's title. It is empty if there is nothing to change.
func (c cure) String() string {
	var words []string
	changes := c.client.With(c.topic)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		words = append(words, name+"="+changes[name])
	}
	if c.awaitsFirst {
		words = append(words, "first-record-awaited")
	}
	return strings.Join(words, " ")
}

// apply is not possible if the library lacks one of the settings.
func (c *checked) apply(change cure) (_ trial, possible bool) {
	cured := c.trial
	cured.given, cured.topic, cured.awaitsFirst = cured.given.With(change.client), cured.topic.With(change.topic), change.awaitsFirst
	resolved, err := c.library.Resolve(c.role, cured.given)
	cured.effective = resolved.Effective
	return cured, err == nil && len(resolved.Ignored) == 0
}

// advice has each line as the user's file spells it.
func (c *checked) advice(change cure) string {
	var steps []string
	var lastFile string
	for _, name := range slices.Sorted(maps.Keys(change.client)) {
		value, home := change.client[name], c.files.home[c.role]
		file, step := home.file, fmt.Sprintf("add %s%s=%s", strings.TrimSuffix(home.written, home.name), name, value)
		switch l, written := c.lines[name]; {
		case written:
			file, step = l.file, fmt.Sprintf("change %s=%s to %[1]s=%[3]s", l.written, l.writtenValue, value)
		case file == "":
			step = fmt.Sprintf("set %s=%s", name, value)
		case isSpring(home.written):
			step = fmt.Sprintf("add %s=%s", springSpelling(c.role, name), value)
		}
		if file != lastFile {
			step, lastFile = "in "+file+", "+step, file
		}
		steps = append(steps, step)
	}
	for _, name := range slices.Sorted(maps.Keys(change.topic)) {
		steps = append(steps, fmt.Sprintf("on the topic, set %s=%s", name, change.topic[name]))
	}
	if change.code != "" {
		steps = append(steps, change.code)
	}
	return strings.Join(steps, "; ")
}
