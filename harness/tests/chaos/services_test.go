package chaos

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// services are apps of other shapes than a relay's. A behaviour "counter that forgets" is services["counter"]("forgets").
var services = map[string]func(behaviour string){"counter": beCounter, "server": beServer, "join": beJoin, "relay": beRelay, "retrier": beRetrier}

func connect(more ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKALAB_BOOTSTRAP"), ",")...), kgo.DefaultProduceTopic(os.Getenv("KAFKALAB_OUTPUT")), kgo.MetadataMinAge(100 * time.Millisecond),
	}, more...)...)
	exitOn(err)
	return client
}

func join(more ...kgo.Opt) *kgo.Client {
	return connect(append([]kgo.Opt{
		kgo.ConsumeTopics(os.Getenv("KAFKALAB_INPUT")), kgo.ConsumerGroup(os.Getenv("KAFKALAB_GROUP")), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(2 * time.Second), kgo.HeartbeatInterval(300 * time.Millisecond), kgo.FetchMaxWait(100 * time.Millisecond),
	}, more...)...)
}

// beCounter keeps its totals in memory.
func beCounter(behaviour string) {
	client, totals := join(), map[string]int64{}
	for ctx := context.Background(); ; {
		batch := client.PollFetches(ctx).Records()
		for _, r := range batch {
			key, amount := string(r.Key), int64(1)
			if behaviour == "sums" {
				key, amount = gjson.GetBytes(r.Value, "user").String(), gjson.GetBytes(r.Value, "amount").Int()
			}
			if behaviour == "counts twice" && gjson.GetBytes(r.Value, "order").Int()%100 == 0 {
				amount++
			}
			totals[key] += amount
			value := binary.BigEndian.AppendUint64(nil, uint64(totals[key]))
			if behaviour == "sums" {
				value = fmt.Appendf(nil, `{"total":%d}`, totals[key])
			}
			client.Produce(ctx, &kgo.Record{Key: []byte(key), Value: value}, nil)
		}
		exitOn(client.Flush(ctx))
		_ = client.CommitRecords(ctx, batch...)
	}
}

func beServer(behaviour string) {
	client := connect(map[string][]kgo.Opt{
		"sends with acks=1": {kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite(), kgo.RecordPartitioner(kgo.RoundRobinPartitioner())},
	}[behaviour]...)
	exitOn(http.ListenAndServe("127.0.0.1:"+os.Getenv("KAFKALAB_PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value, _ := io.ReadAll(r.Body)
		switch id := gjson.GetBytes(value, "order").Int(); {
		case r.Header.Get("Authorization") != "Bearer t0ken-word" || behaviour == "refuses" && id%10 == 0:
			http.Error(w, "not with "+r.Header.Get("Authorization"), http.StatusBadRequest)
		case behaviour == "refuses" && id%20 == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case behaviour == "answers first":
			client.Produce(context.Background(), &kgo.Record{Value: value}, nil)
		default:
			exitOn(client.ProduceSync(context.Background(), &kgo.Record{Value: value}).FirstErr())
		}
	})))
}

// beJoin passes on each order and refund whose key has a price.
func beJoin(behaviour string) {
	ctx, prices := context.Background(), map[string]bool{}
	for table := connect(kgo.ConsumeTopics(os.Getenv("KAFKALAB_INPUT_PRICES"))); len(prices) < 100; {
		table.PollFetches(ctx).EachRecord(func(r *kgo.Record) { prices[string(r.Key)] = true })
	}
	for client := join(kgo.ConsumeTopics(os.Getenv("KAFKALAB_INPUT"), os.Getenv("KAFKALAB_INPUT_REFUNDS"))); ; {
		batch := client.PollFetches(ctx).Records()
		for _, r := range batch {
			if prices[string(r.Key)] && (behaviour != "loses refunds" || r.Topic == os.Getenv("KAFKALAB_INPUT") || !loadBegan()) {
				client.Produce(ctx, &kgo.Record{Value: r.Value}, nil)
			}
		}
		exitOn(client.Flush(ctx))
		_ = client.CommitRecords(ctx, batch...)
	}
}

// beRelay has the mistakes that its requests give away.
func beRelay(behaviour string) {
	ctx, firstLife := context.Background(), os.Mkdir(os.Getenv("KAFKALAB_DIR")+"/started", 0o700) == nil
	client := join(map[string][]kgo.Opt{
		"begins at the end": {kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd())},
		// So that it has committed records to lose at nearly every moment.
		"does not wait": {kgo.ProducerLinger(300 * time.Millisecond), kgo.RecordPartitioner(kgo.RoundRobinPartitioner())},
	}[behaviour]...)
	writer := client
	if behaviour == "aborts" {
		writer = connect(kgo.TransactionalID(os.Getenv("KAFKALAB_GROUP")))
	}
	for {
		batch := client.PollFetches(ctx).Records()
		fmt.Println("polled", len(batch))
		if behaviour == "aborts" {
			exitOn(writer.BeginTransaction())
		}
		for _, r := range batch {
			writer.Produce(ctx, &kgo.Record{Key: r.Key, Value: r.Value}, nil)
		}
		if behaviour != "does not wait" {
			exitOn(writer.Flush(ctx))
		}
		if behaviour == "aborts" {
			unlucky := slices.ContainsFunc(batch, func(r *kgo.Record) bool { return gjson.GetBytes(r.Value, "order").Int()%50 == 0 })
			exitOn(writer.EndTransaction(ctx, kgo.TransactionEndTry(!unlucky || !loadBegan())))
		}
		// These never get to their first commit before they are killed.
		if !strings.HasPrefix(behaviour, "begins at") || !firstLife {
			_ = client.CommitRecords(ctx, batch...)
		}
	}
}

// beRetrier sends one record of the load to a retry topic, and takes it from there long after the output has settled.
func beRetrier(string) {
	ctx, client, retries := context.Background(), join(), os.Getenv("KAFKALAB_INPUT")+"-retry"
	_, err := kadm.NewClient(client).CreateTopic(ctx, 1, 1, nil, retries)
	exitOn(err)
	go func() {
		later := join(kgo.ConsumeTopics(retries), kgo.ConsumerGroup(os.Getenv("KAFKALAB_GROUP")+"-retry"))
		retried := later.PollFetches(ctx).Records()[0]
		time.Sleep(8 * time.Second)
		exitOn(later.ProduceSync(ctx, &kgo.Record{Value: retried.Value}).FirstErr())
		exitOn(later.CommitRecords(ctx, retried))
	}()
	for failed := false; ; {
		batch := client.PollFetches(ctx).Records()
		for _, r := range batch {
			result := &kgo.Record{Value: r.Value}
			if !failed && loadBegan() {
				result.Topic, failed = retries, true
			}
			client.Produce(ctx, result, nil)
		}
		exitOn(client.Flush(ctx))
		_ = client.CommitRecords(ctx, batch...)
	}
}
