package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
)

// Condition is something about the runs themselves that differs.
type Condition struct {
	Name string `json:"name"`
	Base string `json:"base"`
	New  string `json:"new"`
	// Unlike means that it keeps speed from being gated.
	Unlike bool `json:"unlike"`
}

// kindOf is equal for two targets that should be able to do the same things.
func kindOf(t cluster.Target) string {
	if t.Backend == "jvm" || t.Backend == "docker" {
		return "bundled " + t.Product
	}
	return t.Backend + " " + t.Product
}

// conditions lists what differs. A version is never unlike, since an upgrade is
// what a gate is for. Nor are an experiment's own client settings looked at: a
// changed linger is a slowdown to catch, not an excuse for one.
func conditions(base, next *runfolder.Run) []Condition {
	found := []Condition{}
	add := func(name, before, after string, unlike bool) {
		if before != after {
			found = append(found, Condition{name, cmp.Or(before, "unset"), cmp.Or(after, "unset"), unlike})
		}
	}
	if !alike(base.Machine, next.Machine) {
		found = append(found, Condition{"machine", base.Machine.String(), next.Machine.String(), true})
	}
	from, to := base.Target, next.Target
	add("backend", from.Backend, to.Backend, true)
	add("product", from.Product, to.Product, true)
	add("timers", string(from.Timers), string(to.Timers), true)
	// Between two kinds of target all of these differ, and would bury the rest.
	if kindOf(from) == kindOf(to) {
		add("cluster", addresses(from), addresses(to), true)
		add("security protocol", from.Protocol, to.Protocol, true)
		add("topology", string(from.DefaultTopology()), string(to.DefaultTopology()), true)
		add("nodes", fmt.Sprint(len(from.Nodes)), fmt.Sprint(len(to.Nodes)), true)
		for _, name := range namesIn(from.Settings, to.Settings) {
			add("broker setting "+name, from.Settings[name], to.Settings[name], true)
		}
		add("version", from.Version, to.Version, false)
		add("runtime", from.Runtime, to.Runtime, false)
	}
	add("kernel", base.Machine.Kernel, next.Machine.Kernel, false)
	for _, name := range namesIn(base.Versions, next.Versions) {
		add(name, base.Versions[name], next.Versions[name], false)
	}
	return found
}

func addresses(t cluster.Target) string {
	return strings.Join(slices.Sorted(slices.Values(t.Bootstrap)), ",")
}

// Two boots of one type of machine report slightly different memory.
const memoryTolerance = 0.05

func alike(a, b runfolder.Machine) bool {
	memoryGap := math.Abs(float64(a.MemoryBytes) - float64(b.MemoryBytes))
	return a.OS == b.OS && a.Arch == b.Arch && a.CPU == b.CPU && a.Cores == b.Cores &&
		memoryGap <= memoryTolerance*float64(max(a.MemoryBytes, b.MemoryBytes))
}

// unlike names the conditions that keep speed from being gated, or is empty.
func (c *Comparison) unlike() string {
	const mostNamed = 3
	var names []string
	for _, condition := range c.Conditions {
		if condition.Unlike {
			names = append(names, condition.Name)
		}
	}
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// namesIn is the keys of any of the maps, sorted.
func namesIn[V any](all ...map[string]V) []string {
	union := map[string]V{}
	for _, m := range all {
		maps.Copy(union, m)
	}
	return slices.Sorted(maps.Keys(union))
}
