// Package lab defines an experiment. Running one records a history; judging it
// is a pure function of that history.
//
// The steps that experiments are made of are in the packages topic, load,
// worker and fault. docs/guides/experiment.md walks through one.
package lab

import (
	"time"

	"kafkalab/harness/check"
)

// Experiment tests one claim about Kafka.
type Experiment struct {
	// Name is "folder/name". Scripts and stored runs depend on it.
	Name string
	// Claim is one sentence that a pass confirms.
	Claim string
	// Method says what Run does, for someone who will not read it.
	Method string
	// Cure is the settings that avoid the hazard, if the experiment shows one.
	Cure []Remedy
	// Params are the numbers that a user may change with --set.
	Params []Param
	// Labels says for people what the judge's checks are, by their names. A name that ends in one of these, after
	// an underscore, gets that label, with the rest as its case. Common names, such as "lost", need none.
	Labels map[string]string
	// Core puts the experiment in the default suite.
	Core bool
	// Compat adds it to the core ones in the suite of what a compatible broker must get right.
	Compat bool
	// Takes is roughly how long an attempt lasts with fast timers, if that is
	// more than a few seconds. The scheduler starts the long ones first. From a
	// minute up, the experiment is listed as slow.
	Takes time.Duration
	Needs Needs
	// RestsOn names NoClient experiments. If one fails in the same run, this one is skipped as blocked by it.
	// Name only those without which the verdict would be false, or would come only after a timeout.
	RestsOn []string
	// Underlies, on a NoClient experiment, picks others that rest on it because of their needs. It may be nil.
	Underlies func(Needs) bool
	// Writes is what --dry-run shows for one attempt, with the default Params.
	Writes Writes
	// WritesWith, unless nil, is the same once --set has changed one. It gets them all, by name.
	WritesWith func(params map[string]int) Writes
	// Run acts on the cluster and records what happens. It decides nothing.
	Run func(*T)
	// Handlers are for workers, by name: a closure cannot cross to another process.
	Handlers map[string]Handler
	// Judge reads the evidence. It also sees the histories of attempts that
	// were cut short, and must use nothing else: no clock, no cluster.
	Judge func(*check.Evidence, *check.Verdict)
	// Revision counts the changes to Judge's checks, counts and metrics, from zero. Of a result
	// that another revision judged, verify compares only the outcome and the facts.
	Revision int
}

// Writes is what an experiment makes and sends. The results in run.json have the real figures.
type Writes struct {
	Topics, Partitions int
	// Bytes is an upper estimate of the keys and values, before replication.
	Bytes int64
}

// Remedy is one change that avoids a hazard, as each library spells it. Where a
// library has no such setting, its text says what to do instead. A change to a
// broker, a topic or the application's own code has only What.
type Remedy struct {
	What       string `json:"what"`
	Java       string `json:"java,omitempty"`
	Librdkafka string `json:"librdkafka,omitempty"`
	FranzGo    string `json:"franz_go,omitempty"`
}

// Param is a whole number in an experiment's workload. T.Param and
// check.Evidence.Param give its value. The name of a duration ends in its unit.
type Param struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
	Default int    `json:"default"`
	// Min and Max bound the values for which the claim is still tested.
	Min int `json:"min"`
	Max int `json:"max"`
}

// Verdict judges an attempt's evidence.
func (e *Experiment) Verdict(evidence *check.Evidence) check.Verdict {
	v := check.Judge(evidence, e.Judge)
	v.Label(e.Labels)
	return v
}
