package partition

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition/keyfile"
	"kafkalab/harness/internal/report/terminal"
)

func clients(t *testing.T, names ...string) []partitioner.Client {
	found, err := partitioner.Find(names...)
	require.NoError(t, err)
	return found
}

func keyOf(key string) keyfile.Key { return keyfile.Key{Text: []byte(key), Bytes: []byte(key)} }

func numbered(q Question, count int) *Distribution {
	s := New(q)
	for i := range count {
		s.Add(keyOf(fmt.Sprint("key-", i)))
	}
	return s
}

func table(t *testing.T, s *Summary) string {
	var out strings.Builder
	require.NoError(t, s.WriteTable(&out, terminal.Style{}))
	return out.String()
}

func TestKnownFigures(t *testing.T) {
	both := clients(t, "franz-go", "librdkafka")
	require.Equal(t, map[string]int64{"franz-go/librdkafka": 9144}, numbered(Question{both, 12, 0}, 10_000).Summary().Mismatches)

	summary := numbered(Question{both, 6, 8}, 10_000).Summary()
	require.EqualValues(t, 7615, summary.Moved["franz-go"])
	nearby := summary.Placements[0].Repartition.Nearby
	require.Equal(t, Nearby{To: 12, Moved: 5017}, nearby[0])
	require.Contains(t, nearby, Nearby{To: 8, Moved: 7615})
	require.Empty(t, summary.Hottest)
}

// The distribution counts by hash, and adds nil and empty keys later. This counts each client's answers one by one.
func TestSummaryMatchesPlainCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, counts := range [][2]int{{6, 8}, {12, 5}, {1, 3}, {7, 7}, {499, 503}} {
		q := Question{partitioner.Clients, counts[0], counts[1]}
		s, keys, distinct := New(q), [][]byte{nil, nil, {}, {}, {}}, map[string]bool{}
		for range 400 {
			keys = append(keys, fmt.Append(nil, random.IntN(150)))
		}
		all, once := Differences{map[string]int64{}, map[string]int64{}}, Differences{map[string]int64{}, map[string]int64{}}
		for _, key := range keys {
			s.Add(keyfile.Key{Text: key, Bytes: key})
			countPlainly(q, key, all)
			if key != nil && !distinct[string(key)] {
				distinct[string(key)] = true
				countPlainly(q, key, once)
			}
		}
		summary := s.Summary()
		require.Equal(t, all, summary.Differences)
		require.Equal(t, Distinct{Keys: int64(len(distinct)), Differences: once}, summary.Distinct)
		for _, at := range summary.Placements {
			for _, c := range clients(t, at.Clients...) {
				checkPlacement(t, q, c, keys, at)
			}
		}
		require.Contains(t, table(t, summary), "405 keys")
	}
}

func countPlainly(q Question, key []byte, d Differences) {
	one := map[bool]int64{true: 1}
	for i, a := range q.Clients {
		d.Moved[a.Name] += one[a.Partition(key, q.Partitions) != a.Partition(key, q.To)]
		for _, b := range q.Clients[i+1:] {
			d.Mismatches[a.Name+"/"+b.Name] += one[a.Partition(key, q.Partitions) != b.Partition(key, q.Partitions)]
		}
	}
}

func checkPlacement(t *testing.T, q Question, c partitioner.Client, keys [][]byte, at Placement) {
	before, after, arrived := make([]int64, q.Partitions), make([]int64, q.To), make([]int64, q.To)
	routes, reported := map[[2]int]int64{}, map[[2]int]int64{}
	for _, key := range keys {
		if from, to := c.Partition(key, q.Partitions), c.Partition(key, q.To); from != partitioner.Unfixed {
			before[from]++
			after[to]++
			if from != to {
				arrived[to]++
				routes[[2]int{from, to}]++
			}
		}
	}
	require.Equal(t, before, at.Counts, c.Name)
	require.Equal(t, after, at.Repartition.Counts, c.Name)
	require.Equal(t, arrived, at.Repartition.Arrived, c.Name)
	require.Equal(t, int64(len(keys))-total(before), at.Unfixed, c.Name)
	for _, route := range at.Repartition.Routes {
		reported[[2]int{route.From, route.To}] = route.Keys
	}
	if q.Partitions*q.To <= mostRoutes {
		require.Equal(t, routes, reported, c.Name)
	}
}

func TestSkew(t *testing.T) {
	s := New(Question{Clients: clients(t, "java", "librdkafka"), Partitions: 12})
	for _, key := range []string{"foobar", "100:48069", "foobar", "foobar", "", "", "foobar", "100:48069"} {
		s.Add(keyOf(key))
	}
	summary := s.Summary()
	require.Equal(t, Load{Counts: []int64{6: 4, 9: 4, 11: 0}, Empty: []int{0, 1, 2, 3, 4, 5, 7, 8, 10, 11}, Skew: 6}, summary.Placements[0].Load)
	require.Equal(t, []HotKey{
		{"foobar", 4, 4, map[string]*int{"java": new(6), "librdkafka": new(5)}},
		{"", 2, 2, map[string]*int{"java": new(9), "librdkafka": nil}},
		{"100:48069", 2, 2, map[string]*int{"java": new(9), "librdkafka": new(6)}},
	}, summary.Hottest)
}

func TestManyDistinctKeysAreEstimatedAndSaidToBe(t *testing.T) {
	const distinct = 500_000
	s := New(Question{clients(t, "java"), 6, 12})
	for i := range distinct {
		s.Add(keyOf(fmt.Sprint("key-", i)))
		if i%10 == 0 {
			s.Add(keyOf("hot"))
		}
		// Seen once, forgotten, and hot only at the end.
		if i == 1 || i >= distinct-1000 {
			s.Add(keyOf("late"))
		}
	}
	require.LessOrEqual(t, len(s.distinct.kept), mostSampled)
	require.Equal(t, mostWatched, cap(s.hottest.counters))

	summary := s.Summary()
	require.True(t, summary.Distinct.Approximate)
	require.InEpsilon(t, distinct, summary.Distinct.Keys, 0.01)
	require.InEpsilon(t, distinct/2, summary.Distinct.Moved["java"], 0.015)
	require.Len(t, summary.Hottest, 2)
	hot, late := summary.Hottest[0], summary.Hottest[1]
	require.Equal(t, []any{"hot", int64(50_000), int64(50_000)}, []any{hot.Key, hot.Count, hot.AtMost})
	require.Equal(t, []any{"late", int64(1000)}, []any{late.Key, late.Count})
	require.Greater(t, late.AtMost, late.Count)
	require.LessOrEqual(t, summary.Forgotten, 2*summary.Keys/mostWatched)
	require.Regexp(t, `(?s)\(about [\d,]+ distinct\).*late +1,000 to 1,0`, table(t, summary))
}

func TestAdviceEndsTheDisagreement(t *testing.T) {
	for _, agreement := range agreements(partitioner.Clients) {
		for _, change := range agreement.Changes {
			if change.Becomes == "" {
				require.NotEmpty(t, change.Caveat)
				continue
			}
			s := numbered(Question{Clients: clients(t, agreement.Follow, change.Becomes), Partitions: 15}, 200)
			name := pair(agreement.Follow, change.Becomes)
			require.Zero(t, s.Summary().Mismatches[name], name)
			s.Add(keyfile.Key{})
			s.Add(keyOf(""))
			require.Equal(t, change.Caveat != "", s.Summary().Mismatches[name] > 0, name)
		}
	}
	require.Equal(t, Agreement{"java", "murmur2", []Change{{"librdkafka", "partitioner=murmur2_random", "librdkafka:murmur2_random", ""}}},
		agreements(clients(t, "librdkafka", "java"))[0])
	require.Empty(t, agreements(clients(t, "java", "franz-go", "kafkajs")))
}

func TestNearbyCounts(t *testing.T) {
	require.Equal(t, []int{200, 150, 125, 120, 140, 110}, nearbyCounts(100, 110))
	require.Equal(t, []int{4, 8, 3, 9, 2, 6}, nearbyCounts(12, 6))
	require.Equal(t, []int{MostPartitions}, nearbyCounts(MostPartitions, MostPartitions))
}

func TestNumbersThatASpreadsheetRewritesAreGuarded(t *testing.T) {
	rows := NewCSV(nil, Question{}, keyfile.Text)
	for key, guarded := range map[string]bool{"12E345": true, "1.50": true, ".5": true, "1e-3": true, "17": false, "e5": false, "1.2.3": false, "12e4-5678": false} {
		require.Equal(t, guarded, rows.needsGuard([]byte(key)), key)
	}
}

func TestKeysStayText(t *testing.T) {
	var out strings.Builder
	q := Question{clients(t, "librdkafka:random"), 3, 0}
	rows, s := NewCSV(&out, q, keyfile.Text), New(q)
	for _, key := range []string{"=1+1", " @x", "-1", "'a", "007", "0", "1234567890123456", "123456789012345", `a,"b"`, "\x1b[2J\tz"} {
		require.NoError(t, rows.Add(keyOf(key)))
		s.Add(keyOf(key))
	}
	require.NoError(t, rows.Flush())
	require.Equal(t, "key,librdkafka:random\n'=1+1,\n' @x,\n'-1,\n''a,\n'007,\n0,\n'1234567890123456,\n123456789012345,\n\"a,\"\"b\"\"\",\n\"\x1b[2J\tz\",\n", out.String())
	require.Contains(t, table(t, s.Summary()), `"\x1b[2J\tz"`)
}
