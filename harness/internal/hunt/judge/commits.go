package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

type groupPartition struct {
	group     string
	partition int32
}

// commitsIn has each commit as it ended. A client reports one as unknown first, in case it is killed.
func commitsIn(e *check.Evidence) map[groupPartition][]history.Event {
	type identity struct {
		groupPartition
		actor string
		start time.Duration
	}
	commits, places := map[groupPartition][]history.Event{}, map[identity]int{}
	for commit := range e.Events(history.Commit) {
		of := groupPartition{commit.Group, commit.Partition}
		if at, begun := places[identity{of, commit.Actor, commit.Start}]; begun {
			commits[of][at] = commit
		} else {
			places[identity{of, commit.Actor, commit.Start}], commits[of] = len(commits[of]), append(commits[of], commit)
		}
	}
	return commits
}

// delays says whether a fault can keep back an actor's commit until after its retry. The instance app-N has link-N.
// A delayed request of any API keeps back those behind it on its connection.
func delays(fault history.Event, actor string) bool {
	instance, _, _ := strings.Cut(actor, "/")
	link := strings.Replace(instance, "app-", "link-", 1)
	return fault.Actor == link+" and brokers" || fault.Name == "disconnect" && strings.HasPrefix(fault.Actor, link+", ")
}

// lastAcked is the latest to begin, of the commits that had been acknowledged by some time.
func lastAcked(commits []history.Event, before time.Duration) (last history.Event) {
	for _, c := range commits {
		if c.Status == history.Acked && c.T < before && c.Start > last.Start {
			last = c
		}
	}
	return last
}

// positionsAround bounds a partition's position at the time of a commit, which may be another partition's, by its own commits before and after.
func positionsAround(commits []history.Event, at history.Event) (least, most int64) {
	least, most = lastAcked(commits, at.Start).Offset, math.MaxInt64
	passed := least
	for _, c := range commits {
		if c.Start <= at.T {
			passed = max(passed, c.Offset)
		}
	}
	for _, c := range commits {
		if c.Status == history.Acked && c.Start > at.T && c.Offset > passed {
			most = min(most, c.Offset-1)
		}
	}
	return least, most
}

// lostCommits describes each acknowledged commit that a coordinator's offset later fell behind, with no other commit to explain it.
func lostCommits(e *check.Evidence) (cases []string) {
	commits, told := commitsIn(e), map[string]bool{}
	faults := slices.Collect(e.Events(history.Fault))
	delayed := func(c history.Event) bool {
		return slices.ContainsFunc(faults, func(f history.Event) bool { return f.Start <= c.T && c.Start <= f.T && delays(f, c.Actor) })
	}
	// Kafka does not order a client's commits. One that failed, or that a fault made it send twice, may take effect at any time.
	mayBeLate := func(c history.Event) bool { return c.Status != history.Acked || delayed(c) }
	var lateInTransactions []history.Event
	for _, all := range commits {
		for _, c := range all {
			if c.Txn != "" && delayed(c) {
				lateInTransactions = append(lateInTransactions, c)
			}
		}
	}
	for seen := range e.Events(history.Committed) {
		all := commits[groupPartition{seen.Group, seen.Partition}]
		last := lastAcked(all, seen.Start)
		// A transaction commits the library's own positions, which the history lacks: they pass markers, and cover every partition that it owns.
		mayHaveCarried := func(c history.Event) bool {
			if c.Group != seen.Group || c.Start > seen.T {
				return false
			}
			least, most := positionsAround(all, c)
			return least <= seen.Offset && seen.Offset <= most
		}
		explains := func(c history.Event) bool {
			concurrent := c.Status == history.Acked && c.T >= last.Start
			return c.Start <= seen.T && (concurrent && c.Offset <= seen.Offset || c.Offset == seen.Offset && mayBeLate(c))
		}
		if last.Type == "" || slices.ContainsFunc(all, explains) || slices.ContainsFunc(lateInTransactions, mayHaveCarried) {
			continue
		}
		if lost := fmt.Sprintf("the commit of offset %d for partition %d in %s was acknowledged", last.Offset, last.Partition, last.Group); !told[lost] {
			told[lost], cases = true, append(cases, fmt.Sprintf("%s, and %v later the coordinator had %d", lost, (seen.T-last.T).Round(time.Millisecond), seen.Offset))
		}
	}
	return cases
}

// twoOwners counts a member as an owner only until its last acknowledged commit. Kafka cannot
// stop an evicted member from believing that it owns a partition, but must stop it from committing.
func twoOwners(e *check.Evidence) []string {
	commits := commitsIn(e)
	var proven check.Tenures
	for _, t := range check.Ownership(e) {
		until := t.From
		for _, c := range commits[groupPartition{t.Group, t.Partition}] {
			// A relay's commits are its producer's, and an open transaction may be committed after an eviction.
			if c.Actor == t.Actor && c.Status == history.Acked && t.From < c.Start && c.Start < t.To {
				until = max(until, c.Start)
			}
		}
		if until > t.From {
			proven = append(proven, check.Tenure{Group: t.Group, Topic: t.Topic, Actor: t.Actor, Partition: t.Partition, From: t.From, To: until})
		}
	}
	return proven.TwoOwners()
}
