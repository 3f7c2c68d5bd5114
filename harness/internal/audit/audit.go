// Package audit runs a user's own client settings through the hazards that lose, repeat or reorder
// records. Each hazard is an experiment. One that fails is run again with each cure in turn, until one holds.
package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/properties"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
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

// trial is all that one run of a hazard has of the user's.
type trial struct {
	// given goes to the client. effective is what the client makes of it, with its defaults.
	given, effective driver.Settings
	topic            driver.Settings
	work             time.Duration
	// awaitsFirst is a cure in the application: it sends nothing more until its first record has an answer.
	awaitsFirst bool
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
				for repetition := 1; repetition <= repeat && h.role == role; repetition++ {
					jobs = append(jobs, c.plan(h, repetition))
				}
			}
		}
	}
	return jobs, nil
}

// checked is one role's settings, as one library takes them.
type checked struct {
	library driver.Library
	role    driver.Role
	files   *Files
	lines   map[string]line
	trial   trial
}

func (a *Audit) check(library driver.Library, role driver.Role) (*checked, error) {
	c := &checked{library: library, role: role, files: a.files, lines: map[string]line{}, trial: trial{given: driver.Settings{}, topic: a.topic, work: a.work}}
	if role == driver.Consuming && a.files.spring[role] {
		c.trial.given["enable.auto.commit"] = "false" // Spring's listener container sets this, and commits after each poll's records.
	}
	for _, name := range slices.Sorted(maps.Keys(a.files.lines[role])) {
		l := a.files.lines[role][name]
		if library.Name() == driver.Librdkafka {
			name = cmp.Or(librdkafkaAliases[name], name)
		}
		if other, seen := c.lines[name]; seen && other.value != l.value {
			return nil, fmt.Errorf("%s in %s disagrees with %s, which means the same; keep one of them", l.written, l.file, other.written)
		}
		c.lines[name], c.trial.given[name] = l, l.value
	}
	resolved, err := library.Resolve(role, c.trial.given)
	if err != nil {
		return nil, fmt.Errorf("%s refuses these %s settings: %w%s", library.Name(), role, err, c.hint(err))
	}
	for name, why := range resolved.Ignored {
		if l, usersOwn := c.lines[name]; usersOwn {
			a.notPassedOn[library.Name()][properties.ShownName(l.written)] = why
		}
		delete(c.trial.given, name)
	}
	// librdkafka reads a number up to its first other character, and the hazards would not know what is in force.
	for name, value := range c.trial.given {
		if _, err := strconv.ParseFloat(value, 64); err != nil && numeric.MatchString(name) && value != "all" {
			refusal := fmt.Errorf("%s must be a number", name)
			return nil, fmt.Errorf("%w%s", refusal, c.hint(refusal))
		}
	}
	c.trial.effective = resolved.Effective
	return c, nil
}

// hint names the file of a setting that a library's refusal mentions, and a usual slip in its value.
func (c *checked) hint(refusal error) string {
	for _, name := range slices.Sorted(maps.Keys(c.lines)) {
		l := c.lines[name]
		if !strings.Contains(refusal.Error(), name) {
			continue
		}
		switch where := fmt.Sprintf(". See %s in %s", properties.ShownName(l.written), l.file); {
		case strings.Contains(l.value, "#"):
			return where + ": a # after a value is part of the value, so move the comment to a line of its own"
		case strings.Contains(l.value, "${"):
			return where + ": variables are not expanded, so put the real value in its place"
		case strings.ContainsAny(l.value, `"';,`):
			return where + ": quotes, commas and semicolons are part of a value, so leave them out"
		default:
			return where
		}
	}
	return ""
}

func (c *checked) plan(h hazard, repetition int) run.Job {
	job := func(tried trial, variant, advice string) *run.Job {
		e := h.experiment
		e.Run = func(t *lab.T) {
			t.Record(history.Event{Type: history.Settings, Actor: auditActor, Name: c.library.Name(), Settings: secret.Hide(tried.effective.With(tried.topic))})
			h.run(t, tried)
		}
		if advice != "" {
			e.Cure = []lab.Remedy{{What: advice}}
		}
		return &run.Job{Experiment: &e, Client: c.library.Name(), Repetition: repetition, Variant: variant}
	}
	first := job(c.trial, "", "")
	last, seen := first, map[string]bool{"": true}
	for _, cure := range h.cures(c.trial) {
		cure = cure.beyond(c.trial)
		if cured, possible := c.apply(cure); possible && !seen[cure.String()] {
			seen[cure.String()] = true
			next := job(cured, cure.String(), c.advice(cure))
			last.Then, last = run.IfFailed(next), next
		}
	}
	return *first
}

// client is a T whose producers and workers have the trial's settings.
func (tr trial) client(t *lab.T) *lab.T {
	return (*lab.T)((*attempt.Attempt)(t).With(attempt.Env(t).WithGiven(tr.given)))
}

// newTopic does without the minimum ISR where there are no replicas to speak of.
func (tr trial) newTopic(t *lab.T) *topic.Topic {
	config := tr.topic.With(nil)
	delete(config, minISR)
	return topic.Create(t, topic.Spec{Partitions: 1, Config: config, Wishes: map[string]string{minISR: tr.topic[minISR]}})
}

// auditActor has, in the history, the client's effective settings together with the topic's.
const auditActor = "audit"

func settingsIn(e *check.Evidence) driver.Settings {
	return e.Actor(auditActor).Require(history.Settings, e.Client()).Settings
}
