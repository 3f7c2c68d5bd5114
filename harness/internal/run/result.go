package run

import (
	"maps"
	"strconv"

	"kafkalab/harness/internal/evidence/runfolder"
)

func newResult(job Job, number int) runfolder.Result {
	e, params := job.Experiment, map[string]string{}
	for name, value := range job.Params() {
		params[name] = strconv.Itoa(value)
	}
	maps.Copy(params, job.Cell)
	var cure []runfolder.Remedy
	for _, remedy := range e.Cure {
		cure = append(cure, runfolder.Remedy(remedy))
	}
	return runfolder.Result{
		Experiment: e.Name, Client: job.Client, Params: params, Variant: job.Variant, Subject: job.Subject, Repetition: job.Repetition, Attempt: number,
		Claim: e.Claim, Method: e.Method, Cure: cure,
	}
}
