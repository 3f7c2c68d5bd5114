// Package hunt searches a target and a client for anomalies, and shrinks the faults that show one. docs/reference/hunt.md describes it.
//
// A hunt is a chain of rounds. Each is a scenario that is drawn from the seed, played by random
// clients, and judged from its history alone, through the same runner and store as the catalogue.
package hunt

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/chaos/shrink"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/hunt/judge"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
)

var experiment = lab.Experiment{
	Name:  "hunt/round",
	Claim: "Under random operations and faults, nothing happens that Kafka does not allow.",
	Method: "Three processes send, poll, commit, subscribe and assign at random, while faults strike them, the brokers and single requests. " +
		"Afterwards everything heals, each client must get on, and the log is read. The checker then holds every operation against it.",
	Judge: judge.Round,
}

// Judged is the experiment as verify needs it.
func Judged() []*lab.Experiment { return []*lab.Experiment{&experiment} }

// Client is a library, by its name in results and as --client spells it.
type Client struct{ Name, Typed string }

// Options say what to search.
type Options struct {
	// Round has the settings that every round shares. For a replay, it is the round.
	Round     *scenario.Scenario
	Replay    bool
	Seed      int64
	Clients   []Client
	Workloads []scenario.Workload
	// Inject is nil for the default mix.
	Inject []*faults.Kind
	// KeepGoing has the kinds of finding that do not end the search.
	KeepGoing []check.Anomaly
	// Duration is how long to search, and Shrink how long to work on a finding.
	Duration, Shrink time.Duration
	Target           scenario.Cluster
	// Topology is empty for the target's own.
	Topology lab.Topology
	Note     func(string)
}

// Hunt is one search, or one replay.
type Hunt struct {
	Options
	mix mix
	// needs are the same for every round, so that all can have one cluster.
	needs  lab.Needs
	folder *runfolder.Folder
	// play runs a round. It is false if the run has ended.
	play   func(variant string, round *scenario.Scenario) (played, bool)
	rounds int
	tried  tried
	// found is nil until a round has a finding.
	found *finding
	// broke is why a file could not be written.
	broke error
}

type played = shrink.Played

// New refuses what the target cannot have.
func New(options Options) (h *Hunt, err error) {
	h = &Hunt{Options: options}
	examples := *options.Round
	if err = h.Round.Fit(h.Target, h.Seed); err == nil && !h.Replay {
		h.mix, err = newMix(h.Inject, h.Target)
		examples.Faults = h.mix.examples()
	}
	h.needs = examples.Needs()
	h.needs.Topology, h.needs.APIs = h.Topology, nil // A move that the target cannot make only misses.
	return h, err
}

// Keep tells the hunt its run folder.
func (h *Hunt) Keep(folder *runfolder.Folder) error {
	h.folder = folder
	return nil
}

// Jobs is the first round. Each gives the runner the next, once it has its result.
func (h *Hunt) Jobs() []run.Job {
	then := run.Chain(func(_ runfolder.Result, play func(*run.Job) (runfolder.Result, bool)) {
		h.play = func(variant string, round *scenario.Scenario) (played, bool) {
			result, goOn := play(h.job(variant, round))
			return played{Scenario: round, Result: result}, goOn
		}
		if h.Replay {
			h.replay()
		} else {
			h.search()
		}
	})
	return []run.Job{*then(runfolder.Result{})}
}

// roundsOnACluster bounds the brokers' logs, and what earlier faults have left behind in them.
const roundsOnACluster = 25

func (h *Hunt) job(variant string, round *scenario.Scenario) *run.Job {
	const mostBytesASecond = 20_000
	e := experiment
	e.Needs, e.Run = h.needs, func(t *lab.T) { perform(t, round, slices.Contains(h.KeepGoing, check.Stuck)) }
	e.Needs.Transactions = round.Hunt.Workload == scenario.Transactions
	e.Writes = lab.Writes{Topics: 1, Partitions: round.Topic.Partitions, Bytes: int64(round.Duration.Seconds() * mostBytesASecond)}
	at := slices.IndexFunc(h.Clients, func(c Client) bool { return c.Typed == round.Hunt.Client })
	h.rounds++
	return &run.Job{
		Experiment: &e, Client: h.Clients[at].Name, Repetition: 1, Variant: variant, Round: true, KeepsCluster: h.rounds%roundsOnACluster != 0,
		Cell: map[string]string{"workload": string(round.Hunt.Workload), "seed": fmt.Sprint(*round.Seed), "faults": fmt.Sprint(len(round.Faults))},
	}
}

// setting is what a round needs of a client and the target. One that is skipped is not drawn again.
type setting struct {
	client   string
	workload scenario.Workload
	assignor client.Assignor
}

func (h *Hunt) settings() (all []setting) {
	for _, c := range h.Clients {
		for _, workload := range h.Workloads {
			for _, assignor := range []client.Assignor{"", client.CooperativeSticky, client.Uniform} {
				all = append(all, setting{c.Typed, workload, assignor})
			}
		}
	}
	return all
}

// Draw is the n-th round, from 1, of a hunt in which nothing is skipped.
func (h *Hunt) Draw(n int) *scenario.Scenario { return h.draw(n, h.settings()) }

func (h *Hunt) draw(n int, settings []setting) *scenario.Scenario {
	round, about := *h.Round, *h.Round.Hunt
	d := drawing{Rand: rand.New(rand.NewPCG(uint64(h.Seed), uint64(n))), round: &round, target: h.Target, theme: h.mix.theme(n)}
	d.noticed, d.evicted = h.timer("broker.session.timeout.ms", "9000"), max(h.timer("group.min.session.timeout.ms", "6000"), shortestSession)
	s := pick(d, settings)
	about.Client, about.Workload, about.Assignor = s.client, s.workload, s.assignor
	round.Name, round.Hunt, round.Seed = fmt.Sprintf("hunt-%d-round-%d", h.Seed, n), &about, new(d.Int64N(1<<31))
	round.Load.Producer.Linger = pick(d, []time.Duration{0, 5 * time.Millisecond, 20 * time.Millisecond})
	d.draw(h.mix)
	return &round
}

// timer is a broker's setting, as far as it is known before the cluster runs.
func (h *Hunt) timer(name, kafkasDefault string) time.Duration {
	ms, _ := strconv.Atoi(cmp.Or(h.Target.DeclaredTimers[name], h.Target.Settings[name], kafkasDefault))
	return min(max(time.Duration(ms)*time.Millisecond, time.Second), 20*time.Second)
}

// mostUnjudged ends a search whose rounds keep breaking.
const mostUnjudged = 3

func (h *Hunt) search() {
	settings, began, unjudged := h.settings(), time.Now(), 0
	for n := 1; len(settings) > 0 && unjudged < mostUnjudged && (h.tried.rounds+unjudged == 0 || time.Since(began) < h.Duration); n++ {
		round := h.draw(n, settings)
		p, goOn := h.play(fmt.Sprint("round ", n), round)
		if !goOn {
			return
		}
		switch p.Result.Outcome {
		case check.Skip:
			// Whatever is lacking with the default assignor is lacking with the others too.
			settings = slices.DeleteFunc(settings, func(s setting) bool {
				return s.client == round.Hunt.Client && (s.assignor == round.Hunt.Assignor || round.Hunt.Assignor == "") && s.workload == round.Hunt.Workload
			})
		case check.Error, check.Inconclusive:
			unjudged++
		default:
			unjudged = 0
			h.tried.add(p, h.strikesIn(p))
			ends := slices.ContainsFunc(p.Result.Findings, h.endsTheSearch)
			if p.Result.Outcome == check.Fail && (ends || h.found == nil) {
				h.keep(p, time.Since(began))
			}
			if p.Result.Outcome == check.Fail && ends {
				h.shrink()
				return
			}
		}
	}
}

func (h *Hunt) replay() {
	for n := 1; n <= h.Round.Hunt.Rounds; n++ {
		p, goOn := h.play(fmt.Sprint("replay ", n), h.Round)
		if !goOn || !p.Judged() {
			return
		}
		if h.tried.add(p, h.strikesIn(p)); p.Result.Outcome == check.Fail {
			h.keep(p, 0)
			return
		}
	}
}
