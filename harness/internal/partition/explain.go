package partition

import (
	"fmt"
	"math"
	"slices"

	"kafkalab/harness/internal/kafka/partitioner"
)

const (
	// falseAlarms bounds how often keys placed at random get an explanation.
	falseAlarms = 0.001
	// mostTrials bounds the work of one search: the keys that it looks at, times the partition counts.
	mostTrials = 20_000_000
	// mostTheories is enough for two or three clients on a topic that grew a few times.
	mostTheories = 12
)

// theory is that a producer used a hash while the topic had so many partitions.
type theory struct {
	hash       partitioner.Hash
	partitions int
}

func (t theory) String() string { return fmt.Sprint(t.hash, "@", t.partitions) }

func (t theory) fits(key *keyOnPartition) bool {
	return key.sums[t.hash]%uint32(t.partitions) == uint32(key.partition)
}

// surprise is minus the logarithm of Chernoff's bound on the chance of so many
// fits. A key on a partition that existed at the time fits by chance once in t.partitions.
// It counts once for each partition, whatever its records: a hot key is one piece of evidence.
func (t theory) surprise(seen []*keyOnPartition) float64 {
	var eligible, fitting float64
	for _, key := range seen {
		if int(key.partition) < t.partitions {
			eligible++
			if t.fits(key) {
				fitting++
			}
		}
	}
	expected := eligible / float64(t.partitions)
	if fitting <= expected {
		return 0
	}
	surprise := fitting * math.Log(fitting/expected)
	if others := eligible - fitting; others > 0 {
		surprise += others * math.Log(others/(eligible-expected))
	}
	return surprise
}

// explain picks theories one by one, each the most surprising on what the
// earlier ones left. Topics grow, so it tries every count up to today's, except
// one partition, where every hash fits.
func explain(all []keyOnPartition, hashes []partitioner.Hash, partitions int) (chosen []theory) {
	for len(chosen) < mostTheories {
		left := unexplained(all, chosen)
		left = left[:min(len(left), max(1000, mostTrials/partitions))]
		var best theory
		var bestMargin float64
		for _, h := range hashes {
			for count := partitions; count > 1; count-- {
				// Today's count gets half of the false alarms, and the earlier ones share the rest.
				rivals := 2 * len(hashes)
				if count < partitions {
					rivals *= partitions - 2
				}
				t := theory{h, count}
				if margin := t.surprise(left) - math.Log(float64(rivals)/falseAlarms); margin > bestMargin {
					best, bestMargin = t, margin
				}
			}
		}
		if bestMargin == 0 {
			break
		}
		chosen = append(chosen, best)
	}
	// With 4 and then 8 partitions, say, an early pick may be covered by later ones.
	for i := 0; i < len(chosen); i++ {
		if without := slices.Delete(slices.Clone(chosen), i, i+1); len(unexplained(all, without)) == len(unexplained(all, chosen)) {
			chosen, i = without, i-1
		}
	}
	return chosen
}

func unexplained(all []keyOnPartition, theories []theory) (left []*keyOnPartition) {
	for i := range all {
		if !slices.ContainsFunc(theories, func(t theory) bool { return t.fits(&all[i]) }) {
			left = append(left, &all[i])
		}
	}
	return left
}
