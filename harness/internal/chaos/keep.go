package chaos

import (
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/store"
)

// ScenarioFile is the copy of its scenario that a run folder has.
const ScenarioFile = "scenario.yaml"

// Text is a scenario without its secrets, as a file that runs it from a folder.
func Text(s *scenario.Scenario, dir string) ([]byte, error) { return s.Text(dir, app.Secrets(s.App)) }

// Keep saves a scenario in a run folder.
func Keep(s *scenario.Scenario, folder *store.Folder) error {
	text, err := Text(s, folder.Dir)
	if err != nil {
		return err
	}
	return folder.WriteFile(ScenarioFile, text)
}
