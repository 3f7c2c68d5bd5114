package compare

import (
	"cmp"
	"slices"
)

// pairAcrossParams pairs an experiment and client that each side ran with one set of parameters,
// but not with the same one. It leaves sweeps alone, in which no cell could stand for another.
func pairAcrossParams(pairs []pair) []pair {
	places := map[[2]string][]int{}
	for i, p := range pairs {
		key := [2]string{p.Experiment, p.Client}
		places[key] = append(places[key], i)
	}
	for _, at := range places {
		first, last := &pairs[at[0]], &pairs[at[len(at)-1]]
		halves := len(at) == 2 && len(first.next) == 0 && len(last.base) == 0
		if halves {
			first.Params, first.next, first.unlike, last.next = last.Params, last.next, true, nil
		}
		first.alone = halves || len(at) == 1
	}
	return slices.DeleteFunc(pairs, func(p pair) bool { return len(p.base)+len(p.next) == 0 })
}

// paramConditions lists each parameter that differs, once for all clients.
func paramConditions(pairs []pair) []Condition {
	var found []Condition
	for _, p := range pairs {
		if !p.unlike {
			continue
		}
		base := p.base[0].Params
		for _, name := range namesIn(base, p.Params) {
			c := Condition{p.Experiment + " parameter " + name, cmp.Or(base[name], "unset"), cmp.Or(p.Params[name], "unset"), true}
			if c.Base != c.New && !slices.Contains(found, c) {
				found = append(found, c)
			}
		}
	}
	return found
}
