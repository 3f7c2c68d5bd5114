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
func (s *Distribution) Summary() *Summary {
	s.distinct.settle()
	summary := &Summary{
		Keys: s.all.keys(), NilKeys: s.all.nils, EmptyKeys: s.all.empties,
		Partitions: s.Partitions, To: s.To, Clients: partitioner.Names(s.Clients),
		Differences: s.all.differences(), Distinct: s.summariseDistinct(),
		Agreements: agreements(s.Clients), Hottest: s.hotKeys(), Forgotten: s.hottest.forgotten,
	}
	if summary.Keys <= mostListed {
		summary.Listed = s.listed
	}
	for _, group := range groupBy(s.Clients, s.all.alike) {
		where := s.all.spreadOf(group[0])
		placement := Placement{
			Clients: partitioner.Names(group), Hash: group[0].Hash.String(),
			Unfixed: summary.Keys - total(where.before), Load: loadOf(where.before),
		}
		if s.To > 0 {
			placement.Repartition = s.repartition(group[0], where)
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

func (s *Distribution) summariseDistinct() Distinct {
	once := newTally(s.Question)
	for _, key := range s.distinct.kept {
		once.add(&key.sums)
	}
	// In a sample, one key stands for many, and the empty key would be overcounted.
	if s.distinct.exact() {
		once.empties = min(s.all.empties, 1)
	}
	d := Distinct{Keys: s.distinct.scale(once.keys()), Approximate: !s.distinct.exact(), Differences: once.differences()}
	for _, counts := range []map[string]int64{d.Mismatches, d.Moved} {
		for name, n := range counts {
			counts[name] = s.distinct.scale(n)
		}
	}
	return d
}

func loadOf(counts []int64) Load {
	load := Load{Counts: counts, Empty: []int{}}
	for number, n := range counts {
		if n == 0 {
			load.Empty = append(load.Empty, number)
		}
	}
	if all := total(counts); all > 0 {
		load.Skew = float64(slices.Max(counts)) * float64(len(counts)) / float64(all)
	}
	return load
}

func (s *Distribution) hotKeys() []HotKey {
	keys := []HotKey{}
	for _, hot := range s.hottest.top(mostHotKeys) {
		key := HotKey{Key: abridge(hot.text), Count: hot.count, AtMost: hot.count + hot.missed, Partitions: map[string]*int{}}
		for _, c := range s.Clients {
			key.Partitions[c.Name] = nil
			if c.Hash != partitioner.NoHash && (!hot.empty || c.Hashes([]byte{})) {
				key.Partitions[c.Name] = new(int(hot.sums[c.Hash] % uint32(s.Partitions)))
			}
		}
		keys = append(keys, key)
	}
	return keys
}
