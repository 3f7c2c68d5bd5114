package faults

import (
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/disk"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// The faults on a broker's disk and clock.
var (
	PowerCut = onBroker(cluster.PowerCut, cluster.Start, "cut a broker's power", "SIGKILL, and the loss of what was not synced", disk.Unavailable,
		func(t *lab.T, b fault.Broker, _ Fault) { fault.PowerCut(t, b) })
	WipeDisk = onBroker(cluster.WipeDisk, cluster.Start, "wipe a broker's disk", "SIGKILL, and an empty disk", nil,
		func(t *lab.T, b fault.Broker, _ Fault) { fault.WipeDisk(t, b) })
	CorruptLog = onBroker(cluster.CorruptLog, cluster.Start, "damage a broker's log", "SIGKILL, and a damaged byte in each partition", nil,
		func(t *lab.T, b fault.Broker, _ Fault) { fault.CorruptLog(t, b) })
	FillDisk = onBroker(cluster.FillDisk, cluster.Heal, "fill a broker's disk", "writes that fail for lack of space", disk.Unavailable,
		func(t *lab.T, b fault.Broker, _ Fault) { fault.FillDisk(t, b) })
	SkewClock = onBroker(cluster.SkewClock, cluster.Heal, "skew a broker's clock", "a wall clock that is off, --by a time", needsFaketime,
		func(t *lab.T, b fault.Broker, f Fault) { fault.SkewClock(t, b, f.By) }, "by")
)

func needsFaketime() error {
	_, err := cluster.Faketime()
	return err
}

// onBroker makes a kind that strikes only brokers. Unavailable, unless nil, says what the lab's own machine lacks for it.
func onBroker(action, undo cluster.Action, does, help string, unavailable func() error, strike func(*lab.T, fault.Broker, Fault), required ...string) *Kind {
	k := byAction(action, undo, help)
	k.Does, k.Roles, k.Required = does, anyBroker, append(k.Required, required...)
	k.Lacks = func(target cluster.Target) string {
		if target.Can(action) && unavailable != nil {
			if err := unavailable(); err != nil {
				return err.Error()
			}
		}
		return target.LacksAction(action)
	}
	k.Inject = func(t *lab.T, victim Victim, f Fault) func() {
		strike(t, victim.Process.(fault.Broker), f)
		return func() { env.Inflict(t, victim.Process, undo) }
	}
	return k
}

// The faults on a cluster's members and versions. Nothing undoes them.
var (
	AddBroker = lasting(cluster.AddBroker, Kind{Does: "add a broker", Help: "one more broker; it takes no NODE"},
		func(t *lab.T, _ Victim, _ Fault) { fault.AddBroker(t) })
	RemoveBroker = lasting(cluster.RemoveBroker, Kind{
		Does: "remove a broker", Help: "a move of its replicas to the others, and a stop for good",
		Required: []string{"who"}, Optional: []string{"victim"}, Roles: oneBroker,
	}, func(t *lab.T, victim Victim, _ Fault) { fault.RemoveBroker(t, victim.Process.(fault.Broker)) })
	Upgrade = lasting(cluster.Upgrade, Kind{
		Does: "change a node's version", Help: "a restart on the version of --to",
		Required: []string{"to"}, Optional: []string{"who"}, Roles: []Role{Everyone}, InTurn: true,
	}, func(t *lab.T, victim Victim, f Fault) { fault.Upgrade(t, victim.Process.(fault.Broker), f.Version) })
	Finalize = lasting(cluster.Finalize, Kind{Does: "raise the cluster's features", Help: "the new version's features, once every node is upgraded; it takes no NODE"},
		func(t *lab.T, _ Victim, _ Fault) { fault.Finalize(t) })
)

func lasting(action cluster.Action, k Kind, strike func(*lab.T, Victim, Fault)) *Kind {
	k.Name, k.Action = string(action), action
	k.Lacks = func(target cluster.Target) string { return target.LacksAction(action) }
	k.Inject = func(t *lab.T, victim Victim, f Fault) func() {
		strike(t, victim, f)
		return nil
	}
	return &k
}

// The faults that move the workload's own partitions. They need only the admin API.
var (
	Reassign    = onTopics("reassign", topic.Reassign)
	MoveLeaders = onTopics("move-leaders", topic.MoveLeaders)
)

func onTopics(name string, move func(*lab.T, *topic.Topic)) *Kind {
	return &Kind{Name: name, Inject: func(t *lab.T, victim Victim, _ Fault) func() {
		start := t.Now()
		for _, each := range victim.Topics {
			move(t, each)
		}
		t.Record(history.Event{Type: history.Fault, Name: name, Actor: victim.Name, Start: start})
		return nil
	}}
}
