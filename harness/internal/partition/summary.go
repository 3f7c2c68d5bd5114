package partition

import (
	"slices"

	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition/keyfile"
)

const mostHotKeys = 10

// Summary is the answer, in the shape that --format json prints. A key counts
// as often as it occurs, and exactly, except under Distinct and Nearby.
type Summary struct {
	Keys       int64    `json:"keys"`
	NilKeys    int64    `json:"nil_keys"`
	EmptyKeys  int64    `json:"empty_keys"`
	Partitions int      `json:"partitions"`
	To         int      `json:"to,omitempty"`
	Clients    []string `json:"clients"`
	Differences
	Distinct   Distinct    `json:"distinct"`
	Agreements []Agreement `json:"agreements"`
	Placements []Placement `json:"placements"`
	Hottest    []HotKey    `json:"hottest"`
	// Forgotten is the most that a key can have occurred without being a candidate for Hottest.
	Forgotten int64 `json:"hottest_error"`
	// Listed has every key, if there are only a few.
	Listed   []ListedKey       `json:"listed,omitempty"`
	Warnings []keyfile.Warning `json:"warnings,omitempty"`
	Live     *LiveReport       `json:"live,omitempty"`
}

// Differences counts keys by pair of clients ("a/b"), and by client.
type Differences struct {
	Mismatches map[string]int64 `json:"mismatches"`
	Moved      map[string]int64 `json:"moved,omitempty"`
}

// Distinct counts each key once. Nil is not a key here.
type Distinct struct {
	Keys int64 `json:"keys"`
	// Approximate covers these figures, and Nearby's.
	Approximate bool `json:"approximate"`
	Differences
}

// Placement is where the clients that treat these keys alike put them.
type Placement struct {
	Clients []string `json:"clients"`
	Hash    string   `json:"hash"`
	// Unfixed keys have no fixed partition, and are in none of the loads.
	Unfixed int64 `json:"unfixed"`
	Load
	Repartition *Repartition `json:"repartition,omitempty"`
}

// Load is how many keys each partition gets.
type Load struct {
	Counts []int64 `json:"load"`
	Empty  []int   `json:"empty_partitions"`
	// Skew is the busiest partition's load over the mean.
	Skew float64 `json:"skew"`
}

// HotKey occurred from Count to AtMost times.
type HotKey struct {
	Key        string          `json:"key"`
	Count      int64           `json:"count"`
	AtMost     int64           `json:"at_most"`
	Partitions map[string]*int `json:"partitions"`
}

// Summary sums up the keys so far.
func (d *Distribution) Summary() *Summary {
	d.distinct.settle()
	summary := &Summary{
		Keys: d.all.keys(), NilKeys: d.all.nils, EmptyKeys: d.all.empties,
		Partitions: d.Partitions, To: d.To, Clients: partitioner.Names(d.Clients),
		Differences: d.all.differences(), Distinct: d.summariseDistinct(),
		Agreements: agreements(d.Clients), Hottest: d.hotKeys(), Forgotten: d.hottest.forgotten,
	}
	if summary.Keys <= mostListed {
		summary.Listed = d.listed
	}
	for _, group := range groupBy(d.Clients, d.all.alike) {
		where := d.all.spreadOf(group[0])
		placement := Placement{
			Clients: partitioner.Names(group), Hash: group[0].Hash.String(),
			Unfixed: summary.Keys - total(where.before), Load: loadOf(where.before),
		}
		if d.To > 0 {
			placement.Repartition = d.repartition(group[0], where)
		}
		summary.Placements = append(summary.Placements, placement)
	}
	return summary
}

func groupBy(clients []partitioner.Client, alike func(a, b partitioner.Client) bool) (groups [][]partitioner.Client) {
	for _, c := range clients {
		if i := slices.IndexFunc(groups, func(group []partitioner.Client) bool { return alike(group[0], c) }); i >= 0 {
			groups[i] = append(groups[i], c)
		} else {
			groups = append(groups, []partitioner.Client{c})
		}
	}
	return groups
}

func pair(a, b string) string { return a + "/" + b }

func (t *tally) differences() Differences {
	d := Differences{Mismatches: map[string]int64{}, Moved: map[string]int64{}}
	for i, c := range t.Clients {
		for _, later := range t.Clients[i+1:] {
			d.Mismatches[pair(c.Name, later.Name)] = t.mismatches(c, later)
		}
		if t.To > 0 {
			d.Moved[c.Name] = total(t.spreadOf(c).left)
		}
	}
	return d
}

func (d *Distribution) summariseDistinct() Distinct {
	once := newTally(d.Question)
	for _, key := range d.distinct.kept {
		once.add(&key.sums)
	}
	// In a sample, one key stands for many, and the empty key would be overcounted.
	if d.distinct.exact() {
		once.empties = min(d.all.empties, 1)
	}
	distinct := Distinct{Keys: d.distinct.scale(once.keys()), Approximate: !d.distinct.exact(), Differences: once.differences()}
	for _, counts := range []map[string]int64{distinct.Mismatches, distinct.Moved} {
		for name, n := range counts {
			counts[name] = d.distinct.scale(n)
		}
	}
	return distinct
}

func loadOf(counts []int64) Load {
	load := Load{Counts: counts, Empty: []int{}}
	for partition, n := range counts {
		if n == 0 {
			load.Empty = append(load.Empty, partition)
		}
	}
	if all := total(counts); all > 0 {
		load.Skew = float64(slices.Max(counts)) * float64(len(counts)) / float64(all)
	}
	return load
}

func (d *Distribution) hotKeys() []HotKey {
	keys := []HotKey{}
	for _, hot := range d.hottest.top(mostHotKeys) {
		key := HotKey{Key: abridge(hot.text), Count: hot.count, AtMost: hot.count + hot.missed, Partitions: map[string]*int{}}
		for _, c := range d.Clients {
			key.Partitions[c.Name] = nil
			if c.Hash != partitioner.NoHash && (!hot.empty || c.Hashes([]byte{})) {
				key.Partitions[c.Name] = new(int(hot.sums[c.Hash] % uint32(d.Partitions)))
			}
		}
		keys = append(keys, key)
	}
	return keys
}
