package anomaly

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// dependency says that one transaction must come before another: it wrote a
// record that the other then read, or followed in the partition with its own.
type dependency struct {
	from, to   uint32
	written    place
	read       bool
	followerID int64
}

func (c *Checker) depend(d dependency) {
	if n := len(c.dependencies); d.from == d.to || n > 0 && c.dependencies[n-1].from == d.from && c.dependencies[n-1].to == d.to {
		return
	}
	c.dependencies = append(c.dependencies, d)
}

// graph has the dependencies of transaction n at edges[first[n]:first[n+1]].
type graph struct {
	edges []dependency
	first []int
}

func (g graph) from(n uint32) []dependency { return g.edges[g.first[n]:g.first[n+1]] }

// findCycles counts each set of committed transactions that no serial order explains.
func (c *Checker) findCycles() {
	tookEffect := func(n uint32) bool {
		txn := &c.txns.values[n]
		return txn.outcome == committed || txn.outcome == undecided && txn.shown.partition != nil
	}
	g := graph{first: make([]int, len(c.txns.values)+1)}
	g.edges = slices.DeleteFunc(c.dependencies, func(d dependency) bool { return !tookEffect(d.from) || !tookEffect(d.to) })
	slices.SortFunc(g.edges, func(a, b dependency) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	for _, d := range g.edges {
		g.first[d.from+1]++
	}
	for n := range c.txns.values {
		g.first[n+1] += g.first[n]
	}

	for _, component := range g.components() {
		var steps []string
		for _, d := range g.shortCycle(component) {
			steps = append(steps, c.describe(d))
		}
		c.report.Add(WriteCycle, "%s", strings.Join(steps, ", and "))
	}
}

func (c *Checker) describe(d dependency) string {
	from, to := c.txns.texts[d.from], c.txns.texts[d.to]
	if d.read {
		return fmt.Sprintf("%s wrote %v, which %s read", from, d.written, to)
	}
	return fmt.Sprintf("%s wrote %v before %s wrote record %d", from, d.written, to, d.followerID)
}

// components is the strongly connected ones of more than one transaction, each
// sorted, by Tarjan's algorithm. It keeps its own stack: a chain of
// transactions can be as long as the history.
func (g graph) components() [][]uint32 {
	const finished = ^uint32(0)
	type frame struct{ node, order, edgesDone uint32 }
	var components [][]uint32
	var path []frame
	var pending []uint32
	low, visited := make([]uint32, len(g.first)-1), uint32(0)
	enter := func(n uint32) {
		visited++
		low[n], path, pending = visited, append(path, frame{node: n, order: visited}), append(pending, n)
	}
	for root := range low {
		if low[root] == 0 {
			enter(uint32(root))
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			if edges := g.from(top.node); int(top.edgesDone) < len(edges) {
				if next := edges[top.edgesDone].to; low[next] == 0 {
					enter(next)
				} else {
					low[top.node] = min(low[top.node], low[next])
					top.edgesDone++
				}
				continue
			}
			path = path[:len(path)-1]
			if low[top.node] < top.order {
				continue
			}
			at := len(pending) - 1
			for pending[at] != top.node {
				at--
			}
			for _, n := range pending[at:] {
				low[n] = finished
			}
			if len(pending)-at > 1 {
				components = append(components, slices.Sorted(slices.Values(pending[at:])))
			}
			pending = pending[:at]
		}
	}
	slices.SortFunc(components, func(a, b []uint32) int { return cmp.Compare(a[0], b[0]) })
	return components
}

// shortCycle is the shortest cycle through the first transaction of a component.
func (g graph) shortCycle(component []uint32) []dependency {
	start := component[0]
	reachedBy := map[uint32]dependency{}
	for queue := []uint32{start}; ; queue = queue[1:] {
		for _, d := range g.from(queue[0]) {
			if d.to == start {
				cycle := []dependency{d}
				for n := d.from; n != start; n = reachedBy[n].from {
					cycle = append(cycle, reachedBy[n])
				}
				slices.Reverse(cycle)
				return cycle
			}
			_, inComponent := slices.BinarySearch(component, d.to)
			if _, reached := reachedBy[d.to]; inComponent && !reached {
				reachedBy[d.to], queue = d, append(queue, d.to)
			}
		}
	}
}
