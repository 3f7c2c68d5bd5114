package run

import (
	"context"
	"errors"
	"os"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/lab"
)

// Rehearse finds out what would keep a job from running, if anything, by running it up to
// its first record or worker. It makes and deletes the job's first topic.
func Rehearse(ctx context.Context, job Job, environment *env.Env) (obstacle string, err error) {
	if lack := job.lacks(environment.Target, environment.Libraries); lack != "" {
		return lack, nil
	}
	dir, err := os.MkdirTemp("", "kafkalab-rehearsal-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)

	environment.Rehearsal = true
	err = attempt.Run(ctx, attempt.Options{Env: environment, Dir: dir, Params: job.Params(), Cleanup: context.WithoutCancel(ctx)}, func(a *attempt.Attempt) {
		t := (*lab.T)(a)
		requireNeeds(t, job.Experiment.Needs)
		job.Experiment.Run(t)
	})
	if err != nil {
		return "", err
	}
	recorded, err := evidence.Open(dir)
	if err != nil {
		return "", err
	}
	end, _ := recorded.First(history.End, "")
	switch {
	case end.Status == history.Skipped:
		return end.Error, nil
	case end.Status == history.Contradicted || end.Status == history.Unreached:
		return "it does not get as far as its first record: " + end.Error, nil
	case end.Status != history.Completed || end.Error != "":
		return "", errors.New(end.Error)
	default:
		return "", nil
	}
}
