package partition

import "kafkalab/harness/internal/kafka/partitioner"

// mostRoutes bounds the pairs of old and new partition that are counted one by one.
const mostRoutes = 1 << 16

// tally counts keys exactly. Clients that share a hash differ only on nil and
// empty keys, so other keys are counted once for each hash, and those two are
// added by each client's own rule when it is asked about.
type tally struct {
	Question
	hashes                  []partitioner.Hash
	ordinary, nils, empties int64
	differ                  [partitioner.NoHash][partitioner.NoHash]int64
	spreads                 [partitioner.NoHash]spread
}

// spread is where one hash puts keys.
type spread struct {
	before, after []int64
	// left counts the keys that leave each partition.
	left []int64
	// routes counts keys by their remainder modulo the least common multiple of
	// the two counts, which decides both partitions. It is nil if that is too large.
	routes []int64
}

func newSpread(q Question) spread {
	s := spread{before: make([]int64, q.Partitions)}
	if q.To > 0 {
		s.after, s.left = make([]int64, q.To), make([]int64, q.Partitions)
		if routes := q.Partitions / gcd(q.Partitions, q.To) * q.To; routes <= mostRoutes {
			s.routes = make([]int64, routes)
		}
	}
	return s
}

func (s *spread) add(sum uint32, count int64) (from uint32) {
	from = sum % uint32(len(s.before))
	s.before[from] += count
	if s.after != nil {
		to := sum % uint32(len(s.after))
		s.after[to] += count
		if to != from {
			s.left[from] += count
		}
		if s.routes != nil {
			s.routes[sum%uint32(len(s.routes))] += count
		}
	}
	return from
}

func newTally(q Question) *tally {
	t := &tally{Question: q, hashes: hashesOf(q.Clients)}
	for _, h := range t.hashes {
		t.spreads[h] = newSpread(q)
	}
	return t
}

func (t *tally) keys() int64 { return t.ordinary + t.nils + t.empties }

// add counts a key that is neither nil nor empty.
func (t *tally) add(keySums *partitioner.Sums) {
	t.ordinary++
	var places partitioner.Sums
	for i, h := range t.hashes {
		places[h] = t.spreads[h].add(keySums[h], 1)
		for _, earlier := range t.hashes[:i] {
			if places[earlier] != places[h] {
				t.differ[earlier][h]++
			}
		}
	}
}

type oddKey struct {
	key   []byte
	count int64
}

func (t *tally) oddKeys() []oddKey { return []oddKey{{nil, t.nils}, {[]byte{}, t.empties}} }

// mismatches counts a key that only one of the two clients fixes, but not one that both spread.
func (t *tally) mismatches(a, b partitioner.Client) (n int64) {
	switch {
	case a.Hash == b.Hash:
	case a.Hash == partitioner.NoHash || b.Hash == partitioner.NoHash:
		n = t.ordinary
	default:
		n = t.differ[a.Hash][b.Hash] + t.differ[b.Hash][a.Hash]
	}
	for _, odd := range t.oddKeys() {
		if a.Partition(odd.key, t.Partitions) != b.Partition(odd.key, t.Partitions) {
			n += odd.count
		}
	}
	return n
}

// spreadOf is where a client puts the keys to which it gives a fixed partition.
func (t *tally) spreadOf(c partitioner.Client) spread {
	s := newSpread(t.Question)
	if c.Hash != partitioner.NoHash {
		shared := &t.spreads[c.Hash]
		copy(s.before, shared.before)
		copy(s.after, shared.after)
		copy(s.left, shared.left)
		copy(s.routes, shared.routes)
	}
	for _, odd := range t.oddKeys() {
		if c.Hashes(odd.key) {
			s.add(c.Hash.Sum(odd.key), odd.count)
		}
	}
	return s
}

// alike says whether two clients treat these keys the same at any partition count.
func (t *tally) alike(a, b partitioner.Client) bool {
	for _, odd := range t.oddKeys() {
		if odd.count > 0 && a.Hashes(odd.key) != b.Hashes(odd.key) {
			return false
		}
	}
	return a.Hash == b.Hash
}

func total(counts []int64) (sum int64) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
