package chaos

import (
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/runfolder"
)

// ScenarioFile is the copy of its scenario that a run folder has.
const ScenarioFile = "scenario.yaml"

// Keep saves a scenario in a run folder.
func Keep(s *scenario.Scenario, folder *runfolder.Folder) error {
	return keepAs(ScenarioFile, s, folder)
}

func keepAs(name string, s *scenario.Scenario, folder *runfolder.Folder) error {
	text, err := s.Text(folder.Dir, folder.Seed)
	if err != nil {
		return err
	}
	return folder.WriteFile(name, text)
}
