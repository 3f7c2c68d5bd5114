// Package partition answers `kafkalab partition`: where a stream of keys lands
// with each client, and whether real producers and real topics bear that out.
// Its memory does not grow with the number of keys.
package partition

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition/keyfile"
)

// MostPartitions is the limit on a partition count.
const MostPartitions = 100_000

// mostListed is how many keys may each have a line of their own in the summary.
const mostListed = 30

// Question is what the user wants to know.
type Question struct {
	Clients    []partitioner.Client
	Partitions int
	// To is the count after a repartition, or zero.
	To int
}

// counts are the partition counts that the question is about.
func (q Question) counts() []int {
	if q.To == 0 {
		return []int{q.Partitions}
	}
	return []int{q.Partitions, q.To}
}

func hashesOf(clients []partitioner.Client) []partitioner.Hash {
	var hashes []partitioner.Hash
	for _, c := range clients {
		if c.Hash != partitioner.NoHash && !slices.Contains(hashes, c.Hash) {
			hashes = append(hashes, c.Hash)
		}
	}
	return hashes
}

// Distribution takes keys one at a time.
type Distribution struct {
	Question
	all      *tally
	distinct *sample
	hottest  *hottest
	listed   []ListedKey
}

// New starts a distribution.
func New(q Question) *Distribution {
	return &Distribution{Question: q, all: newTally(q), distinct: newSample(), hottest: newHottest()}
}

// Add counts one occurrence of a key.
func (d *Distribution) Add(key keyfile.Key) {
	if d.all.keys() < mostListed {
		d.listed = append(d.listed, d.list(key))
	}
	switch {
	case key.Bytes == nil:
		d.all.nils++
		return
	case len(key.Bytes) == 0:
		d.all.empties++
	}
	// Fingerprints stand for keys. So few are held that a collision is too rare to matter.
	fingerprint, keySums := xxhash.Sum64(key.Bytes), partitioner.SumsOf(key.Bytes)
	known := d.hottest.add(fingerprint, key, &keySums)
	if len(key.Bytes) == 0 {
		return
	}
	d.all.add(&keySums)
	if !known {
		d.distinct.add(fingerprint, &keySums)
	}
}

// ListedKey is one key's partition with each client; null is no fixed partition.
type ListedKey struct {
	// Key is null for a nil key.
	Key        *string         `json:"key"`
	Partitions map[string]*int `json:"partitions"`
	After      map[string]*int `json:"after,omitempty"`
}

func (d *Distribution) list(key keyfile.Key) ListedKey {
	listed := ListedKey{Partitions: map[string]*int{}, After: map[string]*int{}}
	if key.Bytes != nil {
		listed.Key = new(abridge(key.Text))
	}
	for _, c := range d.Clients {
		listed.Partitions[c.Name] = fixed(c.Partition(key.Bytes, d.Partitions))
		if d.To > 0 {
			listed.After[c.Name] = fixed(c.Partition(key.Bytes, d.To))
		}
	}
	return listed
}

// fixed is nil for a key that has no fixed partition.
func fixed(partition int) *int {
	if partition == partitioner.Unfixed {
		return nil
	}
	return &partition
}
