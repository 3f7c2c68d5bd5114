package partition

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"kafkalab/harness/internal/kafka/partitioner"
)

const mostSplitKeys = 20

// keyOnPartition is one key on one partition.
type keyOnPartition struct {
	fingerprint uint64
	key         string
	sums        partitioner.Sums
	partition   int32
	records     int64
}

// keyLocations gathers where a topic's keys are. Nil and empty keys are only
// counted: some client spreads each of them, so they prove nothing.
type keyLocations struct {
	TopicQuestion
	hashes        []partitioner.Hash
	load          []int64
	nils, empties int64
	index         map[locationID]int
	all           []keyOnPartition
}

type locationID struct {
	fingerprint uint64
	partition   int32
}

func newKeyLocations(q TopicQuestion, partitions int) *keyLocations {
	return &keyLocations{TopicQuestion: q, hashes: hashesOf(q.Clients), load: make([]int64, partitions), index: map[locationID]int{}}
}

func (k *keyLocations) add(key []byte, partition int32) {
	k.load[partition]++
	switch {
	case key == nil:
		k.nils++
		return
	case len(key) == 0:
		k.empties++
		return
	}
	id := locationID{xxhash.Sum64(key), partition}
	i, known := k.index[id]
	if !known {
		i, k.index[id] = len(k.all), len(k.all)
		k.all = append(k.all, keyOnPartition{fingerprint: id.fingerprint, key: abridge(k.Encoding.Spell(key)), sums: partitioner.SumsOf(key), partition: partition})
	}
	k.all[i].records++
}

func (k *keyLocations) report() *TopicReport {
	r := &TopicReport{
		Topic: k.Topic, Partitions: len(k.load), Records: total(k.load), NilKeys: k.nils, EmptyKeys: k.empties,
		Keyed: total(k.load) - k.nils - k.empties, Load: loadOf(k.load), Explanations: []Fit{}, Splits: []Split{},
	}
	// This order puts a key's partitions together, and makes any stretch of them a fair sample.
	k.index = nil
	slices.SortFunc(k.all, func(a, b keyOnPartition) int {
		return cmp.Or(cmp.Compare(a.fingerprint, b.fingerprint), cmp.Compare(a.partition, b.partition))
	})
	for _, h := range k.hashes {
		r.Fits = append(r.Fits, k.fit(theory{h, len(k.load)}))
	}
	slices.SortStableFunc(r.Fits, func(a, b Fit) int { return cmp.Compare(b.Records, a.Records) })

	theories := explain(k.all, k.hashes, len(k.load))
	var writers []partitioner.Client
	for _, t := range theories {
		r.Explanations = append(r.Explanations, k.fit(t))
		writers = append(writers, k.suspects(t.hash)...)
	}
	// One client of each library is enough to show its setting.
	var libraries []partitioner.Client
	for _, same := range groupBy(writers, func(a, b partitioner.Client) bool { return a.Library == b.Library && a.Hash == b.Hash }) {
		if slices.Contains(partitioner.Usual, same[0].Name) || !slices.ContainsFunc(libraries, func(c partitioner.Client) bool { return c.Hash == same[0].Hash }) {
			libraries = append(libraries, same[0])
		}
	}
	if len(hashesOf(libraries)) > 1 {
		r.Agreements = agreements(libraries)
	}
	// With one partition every hash fits, though none stands out as an explanation.
	if r.Partitions > 1 {
		for _, seen := range unexplained(k.all, theories) {
			r.Unexplained += seen.records
		}
	}
	k.findSplits(r, theories)
	return r
}

// suspects lists the clients with a hash, the usual ones first.
func (k *keyLocations) suspects(h partitioner.Hash) []partitioner.Client {
	var usual, others []partitioner.Client
	for _, c := range k.Clients {
		switch {
		case c.Hash != h:
		case slices.Contains(partitioner.Usual, c.Name):
			usual = append(usual, c)
		default:
			others = append(others, c)
		}
	}
	return append(usual, others...)
}

func (k *keyLocations) fit(t theory) Fit {
	fit := Fit{Hash: t.hash.String(), Clients: partitioner.Names(k.suspects(t.hash)), Partitions: t.partitions}
	for i := range k.all {
		if t.fits(&k.all[i]) {
			fit.Records += k.all[i].records
		}
	}
	return fit
}

func (k *keyLocations) findSplits(r *TopicReport, theories []theory) {
	for rest := k.all; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].fingerprint == rest[0].fingerprint {
			n++
		}
		r.DistinctKeys++
		if n > 1 {
			r.SplitKeys++
			split := splitOf(rest[:n], theories)
			at, _ := slices.BinarySearchFunc(r.Splits, split, func(a, b Split) int {
				return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Key, b.Key))
			})
			r.Splits = slices.Insert(r.Splits, at, split)[:min(len(r.Splits)+1, mostSplitKeys)]
		}
		rest = rest[n:]
	}
}

func splitOf(sameKey []keyOnPartition, theories []theory) Split {
	split := Split{Key: sameKey[0].key}
	for _, seen := range sameKey {
		place := Place{Partition: seen.partition, Records: seen.records, Fits: []string{}}
		for _, t := range theories {
			if t.fits(&seen) {
				place.Fits = append(place.Fits, t.String())
			}
		}
		split.Records, split.Places = split.Records+seen.records, append(split.Places, place)
	}
	return split
}
