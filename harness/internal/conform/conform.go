// Package conform holds the checks that a driver's author runs. They have no faults, so that
// what fails is the driver, and not its library's handling of one.
package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/program"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

// Experiments are the checks.
var Experiments = []*lab.Experiment{settings, bytesKept, receipts, refusal, transactions, rebalance, twoClients, seek, pause, autoCommit, relay, endOfInput}

var small = lab.Writes{Topics: 2, Partitions: 6, Bytes: 2_000_000}

// differs records something that is not as the protocol says, and judgeDifferences fails for each.
func differs(t *lab.T, format string, args ...any) {
	t.Record(history.Event{Type: history.Example, Name: "difference", Text: fmt.Sprintf(format, args...)})
}

func judgeDifferences(e *check.Evidence, v *check.Verdict) {
	var differences []string
	for difference := range e.Events(history.Example) {
		differences = append(differences, difference.Text)
	}
	v.Never("differences", differences)
}

var settings = &lab.Experiment{
	Name: "conform/settings", Claim: "resolve tells the library's defaults, takes a setting, and names one that it does not know.",
	Method: "Ask for each role's defaults, and then with one real setting and one that no library has.",
	Judge:  judgeDifferences,
	Run: func(t *lab.T) {
		for _, role := range []struct {
			role        driver.Role
			told        []string
			name, value string
		}{
			{driver.Producing, []string{"acks", "enable.idempotence"}, "acks", "1"},
			{driver.Consuming, []string{"enable.auto.commit", "auto.offset.reset", "isolation.level", "max.poll.interval.ms", "max.poll.records"}, "enable.auto.commit", "false"},
		} {
			resolve := func(given driver.Settings) driver.Resolved {
				resolved, err := attempt.Env(t).Library.Resolve(role.role, given)
				t.Must(err)
				return resolved
			}
			defaults, changed := resolve(nil), resolve(driver.Settings{role.name: role.value, "no.such.setting": "1"})
			for _, name := range role.told {
				if defaults.Effective[name] == "" {
					differs(t, "a %s's effective settings lack %s", role.role, name)
				}
			}
			if changed.Effective[role.name] != role.value {
				differs(t, "given %s=%s, a %s has %q in effect", role.name, role.value, role.role, changed.Effective[role.name])
			}
			if len(changed.Ignored) != 1 || changed.Ignored["no.such.setting"] == "" {
				differs(t, "a %s should ignore no.such.setting alone, with a reason, and ignores %v", role.role, changed.Ignored)
			}
		}
	},
}

var endOfInput = &lab.Experiment{
	Name: "conform/end-of-input", Claim: "A consumer joins at its first poll, and at the end of its input the driver exits without leaving the group.",
	Method: "Open a consumer, look at its group before and after it polls, close the driver's input, and look again.",
	Needs:  lab.Needs{Groups: true, APIs: []string{"DescribeGroups"}}, Writes: small, Judge: judgeDifferences,
	Run: func(t *lab.T) {
		started, isProgram := attempt.Env(t).Library.(*program.Library)
		if !isProgram {
			t.Skip("%s is linked into the lab", t.Client())
		}
		m := membership(t, topic.Create(t, topic.Spec{Partitions: 1}))
		members := func() int {
			group, _ := attempt.Env(t).Admin.Group(t.Context(), m.Group) // An error is a group that does not exist yet.
			return len(group.Members)
		}
		err := started.Exercise(t.Context(), func(library driver.Library) error {
			consumer, err := library.NewConsumer(attempt.Env(t).Route(), m, driver.NoListener{})
			t.Must(err)
			t.Elapse(time.Second)
			if members() > 0 {
				differs(t, "the consumer joined before its first poll")
			}
			t.Within("the consumer has joined", func(context.Context) error {
				if _, err := consumer.Poll(100 * time.Millisecond); err != nil || members() == 0 {
					return cmp.Or(err, errors.New("the group is empty"))
				}
				return nil
			})
			return nil
		})
		if err != nil {
			differs(t, "%v", err)
		} else if members() == 0 {
			differs(t, "the consumer left its group, so a kill would look like a clean exit")
		}
	},
}

// membership is for a consumer in the lab's own process, which shows more of a record than a worker does.
func membership(t *lab.T, from *topic.Topic) driver.Membership {
	assignor := client.Range
	if !t.ClientHas(client.RangeAssignor) {
		assignor = client.RoundRobin
	}
	return driver.Membership{Group: worker.NewOwn(t, from).Name(), Topics: []string{from.Name()}, Consumer: client.Consumer{
		Assignor: assignor, SessionTimeout: 45 * time.Second, Heartbeat: time.Second, MaxPollInterval: time.Minute, PollRecords: 3,
	}}
}
