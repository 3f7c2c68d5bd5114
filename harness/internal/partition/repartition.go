package partition

import (
	"cmp"
	"slices"

	"kafkalab/harness/internal/kafka/partitioner"
)

const mostNearby = 5

// Repartition is what the new partition count does to a placement.
type Repartition struct {
	Load
	// Left counts the keys that leave each old partition, and Arrived those that are new to each new one.
	Left    []int64 `json:"left"`
	Arrived []int64 `json:"arrived"`
	// Routes is missing if the two counts allow more than mostRoutes.
	Routes []Route  `json:"routes,omitempty"`
	Nearby []Nearby `json:"nearby"`
}

// Route counts the keys that move from one partition to another.
type Route struct {
	From int   `json:"from"`
	To   int   `json:"to"`
	Keys int64 `json:"keys"`
}

// Nearby is how many distinct keys a partition count would move.
type Nearby struct {
	To    int   `json:"to"`
	Moved int64 `json:"moved"`
}

func (d *Distribution) repartition(c partitioner.Client, where spread) *Repartition {
	r := &Repartition{Load: loadOf(where.after), Left: where.left, Arrived: slices.Clone(where.after)}
	for partition := range min(d.Partitions, d.To) {
		r.Arrived[partition] -= where.before[partition] - where.left[partition]
	}
	for remainder, keys := range where.routes {
		if from, to := remainder%d.Partitions, remainder%d.To; keys > 0 && from != to {
			r.Routes = append(r.Routes, Route{From: from, To: to, Keys: keys})
		}
	}
	slices.SortFunc(r.Routes, func(a, b Route) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	for _, to := range nearbyCounts(d.Partitions, d.To) {
		r.Nearby = append(r.Nearby, Nearby{To: to, Moved: d.distinctMoved(c, to)})
	}
	slices.SortStableFunc(r.Nearby, func(a, b Nearby) int { return cmp.Compare(a.Moved, b.Moved) })
	return r
}

func (d *Distribution) distinctMoved(c partitioner.Client, to int) (moved int64) {
	if c.Hash == partitioner.NoHash {
		return 0
	}
	for _, key := range d.distinct.kept {
		if sum := key.sums[c.Hash]; sum%uint32(d.Partitions) != sum%uint32(to) {
			moved++
		}
	}
	if empty := []byte{}; d.distinct.exact() && d.all.empties > 0 && c.Partition(empty, d.Partitions) != c.Partition(empty, to) {
		moved++
	}
	return d.distinct.scale(moved)
}

// nearbyCounts gives the count that was asked about, and those near it that
// should move the fewest keys: of evenly hashed keys, gcd/max of the two counts
// stay. Near is within half of it, in the same direction, or the next multiple.
func nearbyCounts(from, to int) []int {
	reach := max(4, to/2)
	low, high := max(from+1, to-reach), max(to+reach, (to/from+1)*from)
	if to < from {
		low, high = max(1, to-reach), min(from-1, to+reach)
	}
	var counts []int
	for n := low; n <= min(high, MostPartitions); n++ {
		if n != to && (n <= to+reach || n%from == 0) {
			counts = append(counts, n)
		}
	}
	staying := func(n int) float64 { return float64(gcd(from, n)) / float64(max(from, n)) }
	slices.SortStableFunc(counts, func(a, b int) int { return cmp.Compare(staying(b), staying(a)) })
	return append(counts[:min(mostNearby, len(counts))], to)
}
