package partition

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
)

func numberedKeys(count int) string {
	var keys strings.Builder
	for i := range count {
		fmt.Fprintf(&keys, "key-%d\r\n", i)
	}
	return keys.String()
}

// partitionAnswer is the JSON of `partition` as a user's script sees it.
type partitionAnswer struct {
	Keys              int
	Mismatches, Moved map[string]int
	Live              struct {
		Outcome string
		Checks  []struct {
			Client                                string
			Partitions, Confirmed, Wrong, Unfixed int
		}
	}

	Records      int
	Unread       int `json:"unread_offsets"`
	SplitKeys    int `json:"split_keys"`
	Unexplained  int `json:"unexplained_records"`
	Explanations []struct {
		Hash                string
		Partitions, Records int
	}
}

func runPartition(u *usertest.User, status int, args string) (answer partitionAnswer) {
	u.T.Helper()
	output := u.Run(status, strings.Fields("partition --format json "+args)...).Stdout.String()
	require.NoError(u.T, json.Unmarshal([]byte(output), &answer))
	return answer
}

func TestPartitionOffline(t *testing.T) {
	u := usertest.New(t)
	u.Write("keys.txt", "\ufeff"+numberedKeys(10_000))
	answer := runPartition(u, 0, "--keys keys.txt --partitions 12 --clients franz-go,librdkafka")
	require.Equal(t, 10_000, answer.Keys)
	require.Equal(t, map[string]int{"franz-go/librdkafka": 9144}, answer.Mismatches)
	require.Nil(t, answer.Moved)

	table := u.Run(0, "partition", "--keys", "keys.txt", "--partitions", "6", "--to", "8").Stdout.String()
	for _, want := range []string{`librdkafka +partitioner=murmur2_random`, `java \+2 +7,615`, `12 +5,017`, `█ 1,728`} {
		require.Regexp(t, want, table)
	}

	rows := u.Run(0, "partition", "--partitions=12", "--format=csv", "--null=NULL", "foobar", "", "NULL", "100:48069").Stdout.String()
	require.Equal(t, `key,java,franz-go,librdkafka,sarama,kafka-go-hash,kafkajs,kafkajs-legacy
foobar,6,6,5,0,0,6,5
,9,9,,3,3,9,0
NULL,,,,,,,
100:48069,9,9,6,3,3,9,6
`, rows)

	u.Write("orders.csv", "Orders\r\n\r\nN;Key\r\n1;666f6f626172\r\n")
	got := u.Run(0, strings.Fields("partition --keys orders.csv --column key --encoding hex --partitions 12 --to 16 --clients java --format csv")...)
	require.Equal(t, "key,java,java@16\n666f6f626172,6,14\n", got.Stdout.String())
	require.Contains(t, got.Stderr.String(), `line 1: "Orders" is above the header`)
}

func TestPartitionRefusals(t *testing.T) {
	u := usertest.New(t)
	u.Write("long.txt", "a\n"+strings.Repeat("x", 1<<20))
	for args, want := range map[string]string{
		"a":                                       "--partitions N",
		"a --partitions 0":                        "from 1 to",
		"a --partitions 3 --to 0":                 "--to must be",
		"--partitions 3":                          "give keys",
		"a --partitions 3 --clients curl":         "choose from java",
		"a --partitions 3 --column id":            "needs --keys",
		"a --partitions 3 --backend kfake":        "needs --live or --topic",
		"a --partitions 3 --live --clients java":  "put one of them in --clients",
		"a --partitions 5000 --live":              "at most 1,000 partitions",
		"--partitions 3 --keys long.txt":          "long.txt: line 2: the key is 1 MiB",
		"--partitions 3 --keys -":                 "standard input: there are no keys",
		"--topic orders --partitions 3":           "does not go with --topic",
		"--topic orders --backend kfake":          "already running",
		"--topic orders --max-read lots":          "such as 500MB",
		"--topic orders --max-read 1,5GB":         "such as 500MB",
		"--partitions 3 --encoding int32 1 2 two": "argument 3",
	} {
		got := u.Run(2, strings.Fields("partition "+args)...)
		require.Contains(t, got.Stderr.String(), want, args)
		require.Empty(t, got.Stdout.String(), args)
	}
}

// writeMixedTopic writes key-0 to key-9999 to 12 partitions with murmur2, and
// again where the program says that librdkafka puts them.
func writeMixedTopic(u *usertest.User, bootstrap, topic string) *kgo.Client {
	t := u.T
	connect := func(options ...kgo.Opt) *kgo.Client {
		client, err := kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(bootstrap, ",")...), kgo.DefaultProduceTopic(topic),
			kgo.DisableClientMetrics(), kgo.MetadataMinAge(50*time.Millisecond))...)
		require.NoError(t, err)
		t.Cleanup(client.Close)
		return client
	}
	hashing, manual := connect(), connect(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	_, err := kadm.NewClient(hashing).CreateTopic(t.Context(), 12, 1, nil, topic)
	require.NoError(t, err)

	u.Write("keys.txt", numberedKeys(10_000))
	rows := u.Run(0, strings.Fields("partition --keys keys.txt --partitions 12 --clients librdkafka --format csv")...).Stdout.String()
	var hashed, placed []*kgo.Record
	for _, row := range strings.Fields(rows)[1:] {
		key, number, _ := strings.Cut(row, ",")
		record := &kgo.Record{Key: []byte(key)}
		_, err := fmt.Sscan(number, &record.Partition)
		require.NoError(t, err)
		hashed, placed = append(hashed, &kgo.Record{Key: record.Key}), append(placed, record)
	}
	require.NoError(t, hashing.ProduceSync(t.Context(), hashed...).FirstErr())
	require.NoError(t, manual.ProduceSync(t.Context(), placed...).FirstErr())
	return hashing
}

func requireMixedTopicFound(t *testing.T, answer partitionAnswer) {
	require.Equal(t, []int{20_000, 0, 9144, 0}, []int{answer.Records, answer.Unread, answer.SplitKeys, answer.Unexplained})
	var found []string
	for _, e := range answer.Explanations {
		found = append(found, fmt.Sprint(e.Hash, "@", e.Partitions, " ", e.Records))
	}
	// Each fits its own 10,000 records, and the other's on the 856 keys where they agree.
	require.ElementsMatch(t, []string{"murmur2@12 10856", "crc32@12 10856"}, found)
}

func TestPartitionOnlyReadsATopic(t *testing.T) {
	u := usertest.New(t)
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.AllowAutoTopicCreation(), kfake.SeedTopics(3, "unused"))
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	var requests sync.Map
	target := " --bootstrap " + broker.ListenAddrs()[0]
	writeMixedTopic(u, broker.ListenAddrs()[0], "orders")
	broker.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		requests.Store(kmsg.NameForKey(request.Key()), true)
		return nil, nil, false
	})

	requireMixedTopicFound(t, runPartition(u, 0, "--topic orders"+target))
	table := u.Run(0, strings.Fields("partition --topic orders"+target)...).Stdout.String()
	require.Regexp(t, `(?s)split across partitions.*9,144.*key-0 +1 on \d+ \(\w+@12\).*partitioner=murmur2_random`, table)

	newest := runPartition(u, 0, "--topic orders --max-records 600"+target)
	require.Equal(t, []int{600, 19_400}, []int{newest.Records, newest.Unread})
	require.Equal(t, "crc32", newest.Explanations[0].Hash)
	small := runPartition(u, 0, "--topic orders --max-read 1B"+target)
	require.Less(t, small.Records, 2000)
	require.Equal(t, 20_000, small.Records+small.Unread)

	require.Zero(t, runPartition(u, 3, "--topic unused"+target).Records)
	require.Contains(t, u.Run(2, strings.Fields("partition --topic Orders"+target)...).Stderr.String(), `no topic "Orders"`)

	_, fetched := requests.Load("Fetch")
	require.True(t, fetched)
	for name := range requests.Range {
		require.Contains(t, []string{"ApiVersions", "Metadata", "ListOffsets", "Fetch"}, name)
	}
}

func TestPartitionOnKafka(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	t.Cleanup(func() { u.Run(0, "down") })
	u.Run(0, "up")
	var status struct{ Bootstrap string }
	require.NoError(t, json.Unmarshal([]byte(u.Run(0, "status", "--format", "json").Stdout.String()), &status))
	require.NotEmpty(t, status.Bootstrap)

	client := writeMixedTopic(u, status.Bootstrap, "orders")
	requireMixedTopicFound(t, runPartition(u, 0, "--topic orders"))

	u.Write("keys.csv", "key\nNULL\n\"\"\n"+numberedKeys(2000))
	live := runPartition(u, 0, "--live --keys keys.csv --column key --null NULL --partitions 7 --to 12 --topic-prefix mine. "+
		"--clients java,franz-go,librdkafka,librdkafka:fnv1a --bootstrap "+status.Bootstrap).Live
	require.Equal(t, "pass", live.Outcome)
	require.Equal(t, "[{franz-go 7 2001 0 1} {librdkafka 7 2000 0 2} {librdkafka:fnv1a 7 2002 0 0} "+
		"{franz-go 12 2001 0 1} {librdkafka 12 2000 0 2} {librdkafka:fnv1a 12 2002 0 0}]", fmt.Sprint(live.Checks))

	usertest.Eventually(t, "only the user's topic is left", func() bool {
		topics, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), client)
		return err == nil && len(slices.DeleteFunc(topics.Topics, func(topic kmsg.MetadataResponseTopic) bool { return topic.IsInternal })) == 1
	})
	manifests, err := os.ReadDir(filepath.Join(u.Home, "manifests"))
	require.NoError(t, err)
	require.Empty(t, manifests)
}
