package group

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var zombie = &lab.Experiment{
	Name:  "group/zombie",
	Claim: "A consumer that is frozen past its session wakes up and processes records that another now owns. Kafka cannot stop that, but it refuses the zombie's commit.",
	Method: "A consumer has polled 100 of 200 records when it gets SIGSTOP. A second joins, and SIGCONT comes once that one has committed all 200. " +
		"The session is 6 s (2 s with fast timers). In the control, the same freeze falls within a session of 45 s.",
	Cure:     []lab.Remedy{outlastPauses, {What: "No session rules a zombie out, so also make the handler idempotent, as in delivery/idempotent-sink, or fence it, as in delivery/exactly-once."}},
	Takes:    12 * time.Second,
	Needs:    lab.Needs{Groups: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 600},
	Run:      runZombie,
	Judge:    judgeZombie,
	Revision: 1,
	Labels:   map[string]string{"processed_as_zombie": "records that the zombie processed"},
}

const zombieBatch = 100

func runZombie(t *lab.T) {
	t.Step("freeze two consumers in the middle of a batch")
	queue := topic.Create(t, topic.Spec{Partitions: 1})
	load.Send(t, queue, load.Spec{Count: 2 * zombieBatch})
	freeze := func(name string, session time.Duration) (*worker.Group, *worker.Worker) {
		group := worker.NewGroup(t, queue, worker.Spec{
			Name: name, Work: 2 * work, Commit: worker.After(1), Consumer: client.Consumer{SessionTimeout: session, PollRecords: zombieBatch},
		})
		frozen := group.Start(name + "-frozen")
		t.Reach("the batch has begun", frozen.Processed(1))
		fault.Pause(t, frozen)
		group.Start(name + "-second")
		return group, frozen
	}
	expired, evicted := freeze("expired", 6*time.Second)
	control, spared := freeze("control", 0)

	t.Step("let a successor finish")
	t.Within("the successor catches up", expired.CaughtUp)

	t.Step("wake both")
	fault.Resume(t, evicted)
	fault.Resume(t, spared)
	t.Within("the zombie tries to commit", evicted.Reported(1, history.Commit))
	expired.RecordCommitted("after the zombie")
	t.Within("the zombie finds out", evicted.Reported(1, history.Lose))
	t.Within("the control catches up", control.CaughtUp)
	expired.Stop()
	control.Stop()
}

func judgeZombie(e *check.Evidence, v *check.Verdict) {
	evicted, control := e.Actor("expired-frozen"), e.Group("control")
	evicted.Require(history.Fault, "pause")
	e.Actor("control-frozen").Require(history.Fault, "pause")
	woken := evicted.Require(history.Fault, "resume")
	commit := evicted.Require(history.Commit, "")
	v.Given("records acknowledged", check.Sends(e).Acked, 2*zombieBatch)
	v.GivenThat("its first commit", commit.T > woken.Start && commit.Offset == zombieBatch, "of the whole batch, after waking", commit.Offset)
	v.Given("evictions in the control", check.Ownership(control).Evictions(), 0)
	v.Given("evictions of the successor", check.Ownership(e.Actor("expired-second")).Evictions(), 0)
	// A zombie whose heartbeat is still unanswered after the batch goes on with the next, which it had fetched already.
	told := evicted.Require(history.Lose, "")
	v.Given("records that it processed between that commit and finding out", evicted.Between(commit.T, told.T).Count(history.Process), 0)

	v.ExpectAtLeast("processed_as_zombie", evicted.Between(woken.Start, commit.T).Count(history.Process), 1)
	delivered := check.Delivery(e.Group("expired"))
	lost, twice := delivered.Lost(), delivered.Duplicated()
	v.Expect("repeated", len(twice), zombieBatch)
	v.ExpectThat("lost", len(lost) == 0, "none", lost)
	v.Shown(check.Duplicate, len(twice), check.BlameApp, "After a consumer was frozen past its session, the records %v were processed twice.", twice)
	v.Expect("commit_refused", commit.Status == history.Rejected, true)
	v.Expect("committed", check.Offsets(e, "after the zombie"), []int{2 * zombieBatch})
	v.Expect("control_repeated", len(check.Delivery(control).Duplicated()), 0)
	v.Expect("control_lost", len(check.Delivery(control).Lost()), 0)
}
