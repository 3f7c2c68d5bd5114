package scenario

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/evidence/fates"
)

// Check finds the mistakes that lie between keys.
func (s *Scenario) Check() error {
	switch {
	case s.Duration < time.Second || s.Duration > longest:
		return s.errorAt("duration", "the duration must be from 1s to %v", longest)
	case s.Records() > mostRecords:
		return s.errorAt("load.rate", "that is %d records, and the limit is %d; lower the rate or the duration", s.Records(), mostRecords)
	case strings.Contains(strings.ToLower(s.Topic.Config["cleanup.policy"]), "compact"):
		return s.errorAt("topic.config", "records that compaction removes would count as lost; leave cleanup.policy out")
	}
	return cmp.Or(s.checkHunt(), s.checkLoad(), s.checkApp(), s.checkFaults(), s.checkExpect())
}

func (s *Scenario) checkLoad() error {
	load := s.Load
	switch {
	case s.lines["load.idempotence"] > 0 && !load.Producer.NoIdempotence && load.Producer.Acks != client.AcksAll:
		return s.errorAt("load.idempotence", "idempotence needs acks: all; leave it out, and it is on wherever it can be")
	case s.lines["load.size"] > 0 && load.Value != "":
		return s.errorAt("load.size", "the template decides a value's size; leave one of them out")
	case s.lines["load.key"] > 0 && load.Keys == 0:
		return s.errorAt("load.key", "with keys: none, records have no key; leave one of them out")
	}
	if err := checkMarks(load.Key); err != nil {
		return s.errorAt("load.key", "key: %w", err)
	}
	return nil
}

func (s *Scenario) checkApp() error {
	if s.App == nil {
		return nil
	}
	if info, err := os.Stat(s.App.Dir); err != nil || !info.IsDir() {
		return s.errorAt("app.dir", "there is no folder %s for the app to start in; dir counts from the scenario's folder", s.App.Dir)
	}
	if err := s.checkPlaceholders("app.env", slices.Collect(maps.Values(s.App.Env))); err != nil {
		return err
	}
	return cmp.Or(s.checkProgram("app.command", s.App.Command), s.checkProgram("app.output.command", s.App.Output.Command))
}

func (s *Scenario) checkProgram(key string, command []string) error {
	if command == nil {
		return nil
	}
	program := command[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(s.App.Dir, program)
	}
	if _, err := exec.LookPath(program); err != nil {
		return s.errorAt(key, "the app cannot start: %w. Build or install it; a program in the scenario's folder is written ./NAME, and each argument is an item of the list", err)
	}
	return s.checkPlaceholders(key, command)
}

// appPlaceholders are those that package app fills in.
var appPlaceholders = []string{"{bootstrap}", "{input}", "{output}", "{group}", "{instance}", "{dir}"}

// checkPlaceholders looks only at texts that are one word in braces: in a longer one, such as awk's, braces may be the program's own.
func (s *Scenario) checkPlaceholders(key string, texts []string) error {
	for _, text := range texts {
		if nearest, slipped := slipOf(strings.ToLower(text), appPlaceholders); slipped && !slices.Contains(appPlaceholders, text) && anyMark.FindString(text) == text {
			return s.errorAt(key, "unknown placeholder %s; did you mean %s?", text, nearest)
		}
	}
	return nil
}

// checkExpect refuses what this scenario cannot observe, which would always hold.
func (s *Scenario) checkExpect() error {
	for _, limit := range s.Expect {
		var why string
		switch {
		case !s.Streams() && slices.Contains([]string{fates.Reordered, fates.LongestOutage, fates.EndToEndP99}, limit.Name):
			why = "a command tells which records arrived, but not when or in what order"
		case limit.Name == fates.Reordered && !s.Load.Ordered():
			why = "Kafka keeps order only among records with one key, and these share none"
		case limit.Name == fates.Crashed && s.App == nil:
			why = "the scenario has no app"
		case limit.Name == fates.LostCommits && s.App != nil:
			why = "the lab cannot tell which of an app's commits were acknowledged"
		default:
			continue
		}
		return s.file.ErrorAt(limit.line, "%s cannot be judged: %s; leave it out", limit.Name, why)
	}
	return nil
}
