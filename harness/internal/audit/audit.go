// Package audit runs a user's own client settings through the hazards that lose, repeat or reorder
// records. Each hazard is an experiment. One that fails is run again with each cure in turn, until one holds.
package audit

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
)

// hazard is one thing that goes wrong, and the guarantee that should survive it.
type hazard struct {
	role driver.Role
	// experiment has all but its Run.
	experiment lab.Experiment
	run        func(*lab.T, trial)
	// cures are the changes to try, the smallest first.
	cures func(trial) []cure
}

var hazards = []hazard{leaderDies, tooFewReplicas, lostResponse, refusedBatch, firstBatch, consumerKilled, slowHandler, newPartition, abortedTransaction}

// Judged is the hazards as verify and the workers need them: with judges and handlers, and no settings.
func Judged() (experiments []*lab.Experiment) {
	for _, h := range hazards {
		experiments = append(experiments, &h.experiment)
	}
	return experiments
}

// Audit is a plan, and what is said beside its results.
type Audit struct {
	files *Files
	topic driver.Settings
	work  time.Duration
	// notPassedOn has the reason for each setting that a client did not get, by client.
	notPassedOn map[string]map[string]string
}

// deletesRecords matches the topic settings under which a missing record would prove nothing.
var deletesRecords = regexp.MustCompile(`^(cleanup\.policy|(local\.)?retention\.(ms|bytes))$`)

// New takes the topic's settings, and the time that the slow handler needs for a record.
func New(files *Files, topic driver.Settings, work time.Duration) (*Audit, error) {
	if work < time.Millisecond || work > 30*time.Second {
		return nil, errors.New("--work must be from 1ms to 30s")
	}
	a := &Audit{files: files, topic: driver.Settings{minISR: "2"}, work: work, notPassedOn: map[string]map[string]string{}}
	for name, value := range topic {
		switch {
		case strings.HasPrefix(name, "replica") && strings.HasSuffix(name, "factor") || name == "replicas" || name == "partitions":
			return nil, fmt.Errorf("--topic-set cannot change %s: the audit's topics have 3 replicas, and the partitions that a hazard needs; leave it out", name)
		case deletesRecords.MatchString(name):
			files.withheld[name] = "it removes records on purpose"
		default:
			a.topic[name] = strings.TrimSpace(value)
		}
	}
	if n := a.topic.Number(minISR); n < 1 || n > replicas {
		return nil, fmt.Errorf("--topic-set %s must be from 1 to %d, the replicas of the audit's topics", minISR, replicas)
	}
	return a, nil
}

// Jobs has each library check the settings, and plans its hazards.
func (a *Audit) Jobs(libraries []driver.Library, repeat int) (jobs []run.Job, _ error) {
	for _, library := range libraries {
		a.notPassedOn[library.Name()] = maps.Clone(a.files.withheld)
		for _, role := range roles {
			if a.files.lines[role] == nil {
				continue
			}
			c, err := a.check(library, role)
			if err != nil {
				return nil, err
			}
			for _, h := range hazards {
				if h.role != role {
					continue
				}
				for i := range repeat {
					jobs = append(jobs, c.plan(h, i+1))
				}
			}
		}
	}
	return jobs, nil
}
