package partitioner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Unfixed stands for the partition of a key that the client spreads around.
const Unfixed = -1

// Client is a library with one of its partitioners.
type Client struct {
	Name, Library string
	Hash          Hash
	Spreads       Spreads
	// Setting selects this partitioner, in the library's own words. The oracles
	// run this very text. It is empty for what the library does unasked.
	Setting string
}

// Spreads says which keys a client does not hash.
type Spreads uint8

// A client that spreads no key hashes nil as it does the empty key.
const (
	NoKey Spreads = iota
	NilKey
	NilAndEmptyKeys
	EveryKey
)

func (s Spreads) String() string {
	return [...]string{"hashes nil and empty keys", "spreads nil keys, and hashes empty ones", "spreads nil and empty keys", "spreads every key"}[s]
}

// Clients lists every model. Where a library has several for one hash, the
// one to recommend comes first.
var Clients = []Client{
	{"java", "java", Murmur2, NilKey, ""},

	{"franz-go", "franz-go", Murmur2, NilKey, ""},
	{"franz-go:crc32", "franz-go", CRC32, NilKey, "kgo.RecordPartitioner(kgo.StickyKeyPartitioner(kgo.SaramaHasher(crc32.ChecksumIEEE)))"},
	{"franz-go:fnv1a", "franz-go", FNV1a, NilKey,
		"kgo.RecordPartitioner(kgo.StickyKeyPartitioner(kgo.SaramaCompatHasher(func(k []byte) uint32 { h := fnv.New32a(); h.Write(k); return h.Sum32() })))"},

	{"librdkafka", "librdkafka", CRC32, NilAndEmptyKeys, ""},
	{"librdkafka:consistent_random", "librdkafka", CRC32, NilAndEmptyKeys, "partitioner=consistent_random"},
	{"librdkafka:consistent", "librdkafka", CRC32, NoKey, "partitioner=consistent"},
	{"librdkafka:murmur2_random", "librdkafka", Murmur2, NilKey, "partitioner=murmur2_random"},
	{"librdkafka:murmur2", "librdkafka", Murmur2, NoKey, "partitioner=murmur2"},
	{"librdkafka:fnv1a_random", "librdkafka", FNV1a, NilKey, "partitioner=fnv1a_random"},
	{"librdkafka:fnv1a", "librdkafka", FNV1a, NoKey, "partitioner=fnv1a"},
	{"librdkafka:random", "librdkafka", NoHash, EveryKey, "partitioner=random"},

	{"sarama", "sarama", FNV1a, NilKey, ""},
	{"sarama:murmur2", "sarama", Murmur2, NilKey, "config.Producer.Partitioner = sarama.NewMurmur2Partitioner"},
	{"sarama:crc32", "sarama", CRC32, NilKey, "config.Producer.Partitioner = sarama.NewConsistentCRCHashPartitioner"},
	{"sarama:reference", "sarama", MaskedFNV1a, NilKey, "config.Producer.Partitioner = sarama.NewReferenceHashPartitioner"},

	{"kafka-go-hash", "kafka-go", FNV1a, NilKey, "writer.Balancer = &kafka.Hash{}"},
	{"kafka-go-murmur2", "kafka-go", Murmur2, NilKey, "writer.Balancer = kafka.Murmur2Balancer{}"},
	{"kafka-go-crc32", "kafka-go", CRC32, NilAndEmptyKeys, "writer.Balancer = kafka.CRC32Balancer{}"},
	{"kafka-go-reference", "kafka-go", MaskedFNV1a, NilKey, "writer.Balancer = &kafka.ReferenceHash{}"},

	{"kafkajs", "kafkajs", Murmur2, NilKey, "kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })"},
	{"kafkajs-legacy", "kafkajs", LegacyMurmur2, NilKey, "kafka.producer({ createPartitioner: Partitioners.LegacyPartitioner })"},
}

// bindings gives the library behind each name under which people know it. A binding leaves the partitioner to its library.
// kafka-python and aiokafka are no bindings, but copy Java's.
var bindings = map[string]string{
	"confluent-kafka-python": "librdkafka", "confluent-kafka": "librdkafka", "confluent-kafka-go": "librdkafka",
	"confluent-kafka-javascript": "librdkafka", "confluent-kafka-dotnet": "librdkafka", "confluent.kafka": "librdkafka", ".net": "librdkafka", "dotnet": "librdkafka",
	"kcat": "librdkafka", "kafkacat": "librdkafka", "node-rdkafka": "librdkafka", "rust-rdkafka": "librdkafka", "php-rdkafka": "librdkafka",
	"kafka-python": "java", "aiokafka": "java", "spring-kafka": "java", "kafka-streams": "java", "kafka-clients": "java",
}

// Usual names the clients that are compared unless the user names others.
var Usual = []string{"java", "franz-go", "librdkafka", "sarama", "kafka-go-hash", "kafkajs", "kafkajs-legacy"}

// Names lists the clients' names.
func Names(clients []Client) []string {
	names := make([]string, len(clients))
	for i, c := range clients {
		names[i] = c.Name
	}
	return names
}

// Find looks clients up by name, in any letter case, and drops repeats.
func Find(names ...string) ([]Client, error) {
	var found []Client
	for _, name := range names {
		typed := strings.ToLower(strings.TrimSpace(name))
		library, setting, _ := strings.Cut(typed, ":")
		model := strings.TrimSuffix(cmp.Or(bindings[strings.ReplaceAll(library, "_", "-")], library)+":"+setting, ":")
		i := slices.IndexFunc(Clients, func(c Client) bool { return c.Name == model })
		if i < 0 {
			return nil, fmt.Errorf("there is no client %q; choose from %s; or name one that is built on these: %s",
				name, strings.Join(Names(Clients), ", "), strings.Join(slices.Sorted(maps.Keys(bindings)), ", "))
		}
		client := Clients[i]
		if client.Name = strings.TrimSuffix(typed, ":"); !slices.Contains(found, client) {
			found = append(found, client)
		}
	}
	return found, nil
}

// Hashes says whether the client gives a key a fixed partition.
func (c Client) Hashes(key []byte) bool {
	switch {
	case key == nil:
		return c.Spreads < NilKey
	case len(key) == 0:
		return c.Spreads < NilAndEmptyKeys
	default:
		return c.Spreads < EveryKey
	}
}

// Partition is where the client puts a key, or Unfixed. A nil key is Kafka's null.
func (c Client) Partition(key []byte, partitions int) int {
	if !c.Hashes(key) {
		return Unfixed
	}
	return int(c.Hash.Sum(key) % uint32(partitions))
}

// Following finds the partitioner of this client's library that comes closest
// to another client. It agrees on every key that is not nil or empty, and on
// those too if its Spreads is the same.
func (c Client) Following(leader Client) (best Client, found bool) {
	for _, other := range Clients {
		if other.Library != c.Library || other.Hash != leader.Hash {
			continue
		}
		if other.Spreads == leader.Spreads {
			return other, true
		}
		if !found {
			best, found = other, true
		}
	}
	return best, found
}
