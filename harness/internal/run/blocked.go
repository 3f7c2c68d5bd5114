package run

import (
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
)

// blocked says which failed check of the protocol leaves a job no verdict to trust, if one does.
// Those checks block none of their own kind: each shows the request that it failed on.
func (r *runner) blocked(job Job) string {
	if job.Experiment.Needs.NoClient {
		return ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, result := range r.Folder.Results {
		if result.Outcome == check.Fail && slices.ContainsFunc(r.Jobs, func(base Job) bool {
			return base.Experiment.Name == result.Experiment && restsOn(job.Experiment, base.Experiment)
		}) {
			return "blocked by " + result.Experiment + ", which failed: " + result.Reason
		}
	}
	return ""
}

func restsOn(e, base *lab.Experiment) bool {
	return base.Needs.NoClient && (slices.Contains(e.RestsOn, base.Name) || base.Underlies != nil && base.Underlies(e.Needs))
}
