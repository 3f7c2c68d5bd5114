package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/properties"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
)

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
