package hunt

import (
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
)

// family is faults that cost about as much time, and that a round takes or leaves together.
type family int

const (
	onClientRequests family = iota
	onClients
	onPeerRequests
	onTopics
	// onLiveBrokers leave the process running, and onBrokerProcesses cost a restart.
	onLiveBrokers
	onBrokerProcesses
	families
)

// option is a kind of fault, with the sort of victim that it may have.
type option struct {
	kind   *faults.Kind
	family family
}

// mix is all that a hunt may draw.
type mix []option

// Kinds are those that --inject may name.
func Kinds() []*faults.Kind {
	return slices.DeleteFunc(slices.Clone(faults.All), func(k *faults.Kind) bool { return !scenario.Huntable(k) })
}

// newMix has what the target can have of some kinds. If none are named, it has all that safe settings promise to survive.
func newMix(named []*faults.Kind, target scenario.Cluster) (mix, error) {
	var m mix
	for _, kind := range Kinds() {
		if named != nil && !slices.Contains(named, kind) || named == nil && !byDefault(kind, target) {
			continue
		}
		before, lack := len(m), ""
		for family, who := range victimsOf(kind) {
			if why := new(scenario.Scenario).Lacks(faults.Fault{Do: kind, Who: who}, target); why != "" {
				lack = why
			} else {
				m = append(m, option{kind, family})
			}
		}
		if named != nil && len(m) == before {
			return nil, fmt.Errorf("--inject: this target cannot have %s: %s", kind, lack)
		}
	}
	slices.SortStableFunc(m, func(a, b option) int { return int(a.family - b.family) })
	return m, nil
}

func victimsOf(kind *faults.Kind) map[family]faults.Role {
	switch {
	case kind.OnRequest:
		return map[family]faults.Role{onClientRequests: faults.App, onPeerRequests: faults.Brokers}
	case kind.Roles == nil:
		return map[family]faults.Role{onTopics: ""}
	}
	victims := map[family]faults.Role{onLiveBrokers: faults.Random}
	if kind.Undo == cluster.Start || kind == faults.FillDisk {
		victims = map[family]faults.Role{onBrokerProcesses: faults.Random}
	}
	if kind.Takes(faults.App) {
		victims[onClients] = faults.App
	}
	return victims
}

// byDefault leaves out a skewed clock, for which every broker would be slow throughout, and an
// empty disk under a controller, which Raft does not promise to survive.
func byDefault(kind *faults.Kind, target scenario.Cluster) bool {
	combined := slices.ContainsFunc(target.Nodes, func(n cluster.Node) bool { return n.Broker && n.Controller })
	replicated := len(target.BrokerIDs()) >= safeReplicas && !target.NoReplication
	return kind != faults.SkewClock && (kind != faults.WipeDisk || !combined) && (!losesData(kind) || replicated)
}

func losesData(kind *faults.Kind) bool {
	return kind == faults.PowerCut || kind == faults.WipeDisk || kind == faults.CorruptLog
}

// examples has a fault for each option, which is enough to tell what the mix needs of a cluster.
func (m mix) examples() (list []faults.Fault) {
	for _, o := range m {
		list = append(list, faults.Fault{Do: o.kind, Who: victimsOf(o.kind)[o.family]})
	}
	return list
}

func nodeList(ids []int32) faults.Role {
	return faults.Role(strings.ReplaceAll(strings.Trim(fmt.Sprint(slices.Sorted(slices.Values(ids))), "[]"), " ", ","))
}
