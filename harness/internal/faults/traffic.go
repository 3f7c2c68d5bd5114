package faults

import (
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
)

// Cut stands for every step of package network on a path between brokers.
var Cut = &Kind{Name: string(lab.Cut), Does: "cut the network between brokers", OnTraffic: true, Lacks: cluster.Target.LacksPeerProxy}

// Delay slows a victim's traffic, each way.
var Delay = &Kind{
	Name: "delay", Does: "slow the network between brokers", Required: []string{"who", "by"}, Optional: []string{"for", "victim"}, Roles: anyVictim,
	OnTraffic: true, Lacks: cluster.Target.LacksPeerProxy,
	Inject: func(t *lab.T, victim Victim, f Fault) func() { return network.Delay(t, victim.traffic(), f.By).Heal },
}

// Isolate cuts a victim's traffic. A broker's is left to its backend, which may have another means than the proxy.
var Isolate = func() *Kind {
	byBackend := byAction(cluster.Isolate, cluster.Heal, "a cut from the other nodes, but not from clients")
	k := *byBackend
	k.OnTraffic = true
	k.Inject = func(t *lab.T, victim Victim, f Fault) func() {
		if f.OnBrokers() {
			return byBackend.Inject(t, victim, f)
		}
		return network.Cut(t, victim.traffic()).Heal
	}
	return &k
}()
