// Package verify judges a stored run again, from its folder alone.
package verify

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/run/catalogue"
)

// Run returns the run with fresh verdicts, and how they differ from the stored
// ones. It changes nothing on disk.
func Run(folder *runfolder.Folder, experiments catalogue.Catalogue) (again runfolder.Run, differences []string) {
	again = folder.Run
	again.Results = slices.Clone(folder.Results)
	for i, stored := range folder.Results {
		fresh := &again.Results[i]
		if err := judge(folder, fresh, experiments); err != nil {
			fresh.Verdict = check.Verdict{Outcome: check.Error, Reason: err.Error()}
		}
		if stored.Revision != fresh.Revision {
			stored.Verdict = check.Verdict{Outcome: stored.Outcome, Facts: stored.Facts}
		}
		for _, difference := range compare(stored.Verdict, fresh.Verdict) {
			differences = append(differences, stored.Title()+": "+difference)
		}
	}
	return again, append(differences, missingResults(folder)...)
}

func judge(folder *runfolder.Folder, result *runfolder.Result, experiments catalogue.Catalogue) error {
	experiment, err := experiments.Find(result.Experiment)
	if err != nil {
		return fmt.Errorf("this build has no experiment %s; verify with the program that ran it", result.Experiment)
	}
	evidence, err := folder.Evidence(*result)
	if err != nil {
		return fmt.Errorf("the evidence is unreadable: %w", err)
	}
	result.Verdict, result.Revision = experiment.Verdict(evidence), experiment.Revision
	return nil
}

// compare looks only at what was stored: a later release's judge may find more.
func compare(stored, fresh check.Verdict) []string {
	if stored.Outcome != fresh.Outcome {
		return []string{fmt.Sprintf("run.json says %s, and the history says %s", stored.Outcome, fresh.Outcome)}
	}
	metrics := maps.Clone(stored.Metrics)
	maps.DeleteFunc(metrics, func(name string, m check.Metric) bool {
		former, superseded := fresh.SupersededMetrics[name]
		return superseded && former == m
	})
	return slices.Concat(differingChecks(stored.Checks, fresh),
		differing(stored.Facts, fresh.Facts), differing(stored.Counts, fresh.Counts), differing(metrics, fresh.Metrics))
}

// differingChecks pairs the checks by kind and name, and in order where a name repeats.
// A stored check may also be one that the judge has since superseded.
func differingChecks(stored []check.Check, fresh check.Verdict) []string {
	var differences []string
	unpaired := slices.Clone(fresh.Checks)
	for _, before := range stored {
		now := "no such check"
		if i := slices.IndexFunc(unpaired, func(c check.Check) bool { return c.Kind == before.Kind && c.Name == before.Name }); i >= 0 {
			now = spell(unpaired[i])
			unpaired = slices.Delete(unpaired, i, i+1)
		}
		if spell(before) != now && !slices.Contains(fresh.Superseded, before) {
			differences = append(differences, fmt.Sprintf("run.json has %s, and the history gives %s", spell(before), now))
		}
	}
	return differences
}

// spell goes through runes, which replaces bytes that are not UTF-8 just as run.json did.
func spell(c check.Check) string {
	held := "held"
	if !c.Held {
		held = "not held"
	}
	return fmt.Sprintf("%q (%s)", string([]rune(c.String())), held)
}

func differing[V any](stored, fresh map[string]V) []string {
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		// As JSON, a number that was read back equals the int that it was.
		before, _ := json.Marshal(stored[name])
		now, _ := json.Marshal(fresh[name])
		if string(before) != string(now) {
			differences = append(differences, fmt.Sprintf("run.json has %s %s, and the history gives %s", name, before, now))
		}
	}
	return differences
}
