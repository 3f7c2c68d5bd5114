package chaos

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// asApp makes the test binary be a user's service, with the behaviour that its value names.
const asApp = "KAFKALAB_TEST_AS_APP"

func TestMain(m *testing.M) {
	if service, behaviour, shaped := strings.Cut(os.Getenv(asApp), " that "); shaped {
		services[service](behaviour)
	} else if behaviour := service; behaviour != "" {
		beApp(behaviour)
	}
	os.Exit(m.Run())
}

// beApp reads with auto.offset.reset=latest, as most libraries do by default, and commits after each batch.
func beApp(behaviour string) {
	fmt.Println("instance", os.Getenv("KAFKALAB_INSTANCE"), "logs in with", os.Getenv("DB_PASSWORD"))
	if behaviour == "forks" {
		child := exec.Command("sleep", "600")
		exitOn(child.Start())
		fmt.Println("child", child.Process.Pid)
	}
	reset := kgo.NewOffset().AtEnd()
	if behaviour == "reads new partitions whole" {
		reset = kgo.NewOffset().AtStart()
	}
	client, err := kgo.NewClient(
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKALAB_BOOTSTRAP"), ",")...), kgo.ConsumeResetOffset(reset),
		kgo.ConsumeTopics(os.Getenv("KAFKALAB_INPUT")), kgo.ConsumerGroup(os.Getenv("KAFKALAB_GROUP")), kgo.DefaultProduceTopic(os.Getenv("KAFKALAB_OUTPUT")),
		kgo.SessionTimeout(2*time.Second), kgo.HeartbeatInterval(300*time.Millisecond), kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		kgo.MetadataMinAge(100*time.Millisecond), kgo.MetadataMaxAge(time.Second), kgo.FetchMaxWait(100*time.Millisecond),
	)
	exitOn(err)
	if behaviour == "makes topics" || behaviour == "has dead letters" && os.Getenv("KAFKALAB_INSTANCE") == "1" {
		_, err := kadm.NewClient(client).CreateTopics(context.Background(), 1, 1, nil, os.Getenv("KAFKALAB_INPUT")+"-dlt", os.Getenv("KAFKALAB_GROUP")+"-counts-changelog")
		exitOn(err)
		fmt.Println("made its topics")
	}
	for ctx := context.Background(); ; client.AllowRebalance() {
		batch := client.PollFetches(ctx).Records()
		var results []*kgo.Record
		for _, r := range batch {
			results = append(results, handle(behaviour, r)...)
		}
		if behaviour == "starts slowly" && len(results) > 0 {
			first := results[0]
			behaviour, results = "relays", results[1:]
			time.AfterFunc(3*time.Second, func() {
				fmt.Println("the load began before the warm-up ended:", loadBegan())
				exitOn(client.ProduceSync(ctx, first).FirstErr())
			})
		}
		if behaviour == "commits and writes later" && loadBegan() {
			_ = client.CommitRecords(ctx, batch...)
			time.AfterFunc(8*time.Second, func() { exitOn(client.ProduceSync(ctx, results...).FirstErr()) })
			continue
		}
		exitOn(client.ProduceSync(ctx, results...).FirstErr())
		if behaviour == "commits one short" {
			for _, r := range batch {
				r.Offset--
			}
		}
		if behaviour != "never commits" {
			_ = client.CommitRecords(ctx, batch...)
		}
	}
}

func handle(behaviour string, r *kgo.Record) []*kgo.Record {
	result, id := &kgo.Record{Key: r.Key, Value: r.Value}, gjson.GetBytes(r.Value, "order")
	switch own := filepath.Join(os.Getenv("KAFKALAB_DIR"), "store"); {
	case behaviour == "header":
		result = &kgo.Record{Value: []byte("done"), Headers: []kgo.RecordHeader{{Key: "Order-Id", Value: []byte(id.String())}}}
	case behaviour == "key":
		result = &kgo.Record{Key: []byte(id.String())}
	case behaviour == "stores":
		copies := []int{0, 2, 1, 1, 1, 1, 1, 1, 1, 1}[id.Int()%10]
		appendTo(own, strings.Repeat(id.String()+"\r\n", copies))
		return nil
	case (behaviour == "drops" || behaviour == "never commits") && id.Int()%10 == 0:
		return nil
	case behaviour == "has dead letters" && id.Int()%10 == 0:
		result.Topic = r.Topic + "-dlt"
	case behaviour == "copies headers":
		result = &kgo.Record{Key: r.Headers[0].Value}
	case behaviour == "repeats" && id.Int()%10 == 0:
		return []*kgo.Record{result, {Key: r.Key, Value: r.Value}}
	case behaviour == "hangs" && loadBegan():
		time.Sleep(time.Hour)
	case behaviour == "crashes once" && loadBegan() && os.Mkdir(own, 0o700) == nil:
		panic("a bug")
	}
	return []*kgo.Record{result}
}

// loadBegan goes by a file that the lab writes once the first record of the load has come through.
func loadBegan() bool {
	_, err := os.Stat(filepath.Join(os.Getenv("KAFKALAB_DIR"), "..", "e2e.hlog"))
	return err == nil
}

func appendTo(path, text string) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	exitOn(err)
	_, err = file.WriteString(text)
	exitOn(err)
	exitOn(file.Close())
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
