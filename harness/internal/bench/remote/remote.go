// Package remote is the small interface behind which whatever starts a benchmark's workers sits.
package remote

import (
	"context"
	"time"
)

// Launcher starts workers on other machines.
type Launcher interface {
	// CanReach fails for a broker's address that means nothing where the workers run.
	CanReach(addresses ...string) error
	// Launch starts each worker at most once. If it fails, it leaves nothing behind.
	Launch(context.Context, Job) (Launched, error)
}

// Job is the workers of one trial.
type Job struct {
	Name    string
	Workers int
	// Orders is the file that each worker is given. It holds credentials.
	Orders []byte
	// Deadline is when the workers are ended, should the lab not have removed them.
	Deadline time.Duration
}

// Launched is a job that must be removed.
type Launched interface {
	News() <-chan News
	// Remove returns once no worker runs. It may be called again.
	Remove(context.Context) error
}

// Everyone is the Worker of news about the whole job.
const Everyone = -1

// News has one of its other fields set.
type News struct {
	Worker int
	// Place says where the worker runs.
	Place *Place
	// Line is a line of its output. Lines may be missed, cut short or repeated.
	Line string
	// Waiting is why it has not started yet, and Lost why it has gone, or will never start.
	Waiting, Lost string
}

// Place is where a worker runs.
type Place struct{ Pod, Node, Image string }
