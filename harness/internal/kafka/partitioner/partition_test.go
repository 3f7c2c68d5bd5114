package partitioner

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func named(t *testing.T, name string) Client {
	found, err := Find(name)
	require.NoError(t, err)
	return found[0]
}

func TestKeysThatCatchMistakes(t *testing.T) {
	clients := []string{"java", "librdkafka", "sarama", "kafkajs-legacy"}
	for _, c := range []struct {
		why, key   string
		partitions int
		want       [4]int
	}{
		{"all four differ", "TT0124", 15, [4]int{10, 9, 2, 1}},
		{"the old kafkajs hash is not Java's", "100:48069", 12, [4]int{9, 6, 3, 6}},
		{"CRC32 is unsigned", "test", 840, [4]int{479, 76, 251, 652}},
		{"FNV-1a gives the smallest int32", "1468509572224", 50, [4]int{25, 25, 48, 21}},
		{"murmur2 has its sign masked", "foobar", 12, [4]int{6, 5, 0, 5}},
		{"a power of two", "foobar", 16, [4]int{14, 5, 8, 5}},
		{"only librdkafka spreads the empty key", "", 12, [4]int{9, Unfixed, 3, 0}},
	} {
		for i, name := range clients {
			require.Equal(t, c.want[i], named(t, name).Partition([]byte(c.key), c.partitions), "%s: %s", name, c.why)
		}
	}
}

func TestNilKey(t *testing.T) {
	for _, name := range Usual {
		require.Equal(t, Unfixed, named(t, name).Partition(nil, 12), name)
	}
	require.Equal(t, 9, named(t, "librdkafka:murmur2").Partition(nil, 12))
	require.Equal(t, 0, named(t, "librdkafka:consistent").Partition(nil, 12))
}

func TestFollowing(t *testing.T) {
	for _, c := range [][3]string{
		{"librdkafka", "java", "librdkafka:murmur2_random"},
		{"librdkafka", "librdkafka:murmur2", "librdkafka:murmur2"},
		{"librdkafka", "sarama", "librdkafka:fnv1a_random"},
		{"kafkajs-legacy", "franz-go", "kafkajs"},
		{"franz-go", "librdkafka", "franz-go:crc32"},
		{"java", "librdkafka", ""},
	} {
		got, found := named(t, c[0]).Following(named(t, c[1]))
		require.Equal(t, c[2], got.Name)
		require.Equal(t, c[2] != "", found)
	}
}

func TestEveryLibraryCanFollowJava(t *testing.T) {
	java := named(t, "java")
	for _, c := range Clients {
		follower, found := c.Following(java)
		require.True(t, found, c.Name)
		require.Equal(t, java.Spreads, follower.Spreads, c.Name)
	}
}

func TestFind(t *testing.T) {
	found, err := Find(" Sarama", "java", "SARAMA")
	require.NoError(t, err)
	require.Equal(t, []string{"sarama", "java"}, Names(found))
	_, err = Find("kafka-go")
	require.ErrorContains(t, err, "kafka-go-hash")
}

func TestABindingHasItsLibrarysPartitioner(t *testing.T) {
	for name, library := range map[string]string{"confluent-kafka-python": "librdkafka", ".NET": "librdkafka", "kcat:murmur2_random": "librdkafka:murmur2_random", "kafka-python": "java"} {
		found, err := Find(name, library)
		require.NoError(t, err)
		found[0].Name = library
		require.Equal(t, found[1], found[0], name)
	}
}
