package conform

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run/sender"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var bytesKept = &lab.Experiment{
	Name: "conform/bytes", Claim: "Keys and values keep every byte, and null stays null.",
	Method: "Send awkward records with the driver and read them with franz-go, and the other way round. An empty value that becomes null is a finding, since some libraries do that.",
	Needs:  lab.Needs{Groups: true}, Writes: small,
	Judge: func(e *check.Evidence, v *check.Verdict) {
		judgeDifferences(e, v)
		for confused := range e.Events(history.Mark) {
			v.Found(check.Protocol, 1, check.BlameClient, "An empty value is %s as null, so it looks like a tombstone.", confused.Name)
		}
	},
	Run: func(t *lab.T) {
		own, reference := attempt.Env(t).Library, attempt.Env(t).Libraries[driver.Franz]
		exchange(t, "sent", own, reference)
		exchange(t, "read", reference, own)
	},
}

func awkwardRecords() []driver.Record {
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	return []driver.Record{
		{Key: nil, Value: []byte("no key")}, {Key: []byte("no value"), Value: nil}, {Key: []byte("empty value"), Value: []byte{}},
		{Key: everyByte, Value: everyByte}, {Key: []byte("large"), Value: bytes.Repeat(everyByte, 2000)}, {Key: []byte("clé\n"), Value: []byte("\"\\\u2028😀")},
	}
}

func exchange(t *lab.T, verb string, writer, reader driver.Library) {
	through, sent := topic.Create(t, topic.Spec{Partitions: 1}), awkwardRecords()
	producer := sender.Connect(t, writer, through.Name(), through.Partitions(), client.Producer{})
	for _, r := range sent {
		answered := make(chan driver.Receipt, 1)
		r.Topic = through.Name()
		producer.Send(t.Context(), r, func(receipt driver.Receipt) { answered <- receipt })
		t.Within("the send has an answer", func(context.Context) error {
			if len(answered) == 0 {
				return errors.New("it has none")
			}
			return nil
		})
		t.Must((<-answered).Err)
	}
	m := membership(t, through)
	consumer, err := reader.NewConsumer((*attempt.Attempt)(t).Reporting(attempt.Env(t).Route(), "consumer"), m, driver.NoListener{})
	t.Must(err)
	defer consumer.Close()
	var got []driver.Record
	t.Within("every record is read", func(context.Context) error {
		records, err := consumer.Poll(100 * time.Millisecond)
		if len(records) > m.PollRecords {
			differs(t, "a poll has %d records, and max.poll.records is %d", len(records), m.PollRecords)
		}
		if got = append(got, records...); len(got) < len(sent) {
			return cmp.Or(err, fmt.Errorf("%d of %d have come", len(got), len(sent)))
		}
		return nil
	})
	for i, want := range sent {
		want.Topic, want.Offset = through.Name(), int64(i)
		if got[i].Value == nil && want.Value != nil && len(want.Value) == 0 {
			t.Mark(verb)
		} else if !reflect.DeepEqual(got[i], want) {
			differs(t, "record %d was %s as %s, and is %s", i, verb, describe(got[i]), describe(want))
		}
	}
}

func describe(r driver.Record) string {
	show := func(b []byte) string {
		if b == nil {
			return "null"
		}
		return fmt.Sprintf("%.20q (%d bytes)", b, len(b))
	}
	return fmt.Sprintf("offset %d, key %s, value %s", r.Offset, show(r.Key), show(r.Value))
}

var receipts = &lab.Experiment{
	Name: "conform/receipts", Claim: "Each send is answered with its own partition and offset, in murmur2's partition, and keeps its timestamp.",
	Method: "Send one record dated ten minutes ago, and then 1,000 keys to 3 partitions without waiting. Send those keys with franz-go too.",
	Writes: small,
	Run: func(t *lab.T) {
		events := topic.Create(t, topic.Spec{Partitions: 3})
		load.Send(t, events, load.Spec{Count: 1, Key: load.Cycle("A"), Age: 10 * time.Minute})
		keys := load.Spec{Count: 1000, Key: load.Numbered("k")}
		load.Send(t.Case("driver"), events, keys)
		load.NewProducerOf(t, driver.Franz, events, client.Producer{}).Send(t.Case("reference"), keys)
		topic.Read(t, events, "final")
		partitions, err := attempt.Env(t).Admin.Partitions(t.Context(), events.Name())
		t.Must(err)
		var old int64
		for _, p := range partitions {
			recent, err := attempt.Env(t).Admin.FirstSince(t.Context(), p, time.Now().Add(-5*time.Minute))
			t.Must(err)
			old += recent
		}
		t.Measure("old_records", float64(old))
	},
	Judge: func(e *check.Evidence, v *check.Verdict) {
		log := check.Log(e, "final")
		v.Expect("acked", check.Sends(e.Case("driver")).Acked, 1000)
		v.Expect("with_an_offset", e.Case("driver").Where(func(send history.Event) bool { return send.Offset >= 0 }).Count(history.Send), 1000)
		v.Expect("lost", len(log.Lost()), 0)
		v.Expect("duplicated", len(log.Duplicated()), 0)
		v.Expect("misplaced", len(log.Misplaced()), 0)
		v.Expect("keys_not_by_murmur2", check.Placement(e.Case("driver")).Mismatches(check.Placement(e.Case("reference"))), 0)
		v.Expect("records_dated_earlier", e.Measure("old_records"), 1)
	},
}

var refusal = &lab.Experiment{
	Name: "conform/error-code", Claim: "A broker's refusal comes back with Kafka's error code.",
	Method: "Send a record that is larger than the topic allows.", Writes: small,
	Run: func(t *lab.T) {
		strict := topic.Create(t, topic.Spec{Partitions: 1, Config: map[string]string{"max.message.bytes": "1000"}})
		load.Send(t, strict, load.Spec{Count: 1, Size: 5000, Payload: load.Random})
	},
	Judge: func(e *check.Evidence, v *check.Verdict) {
		v.Expect("error_code", check.Sends(e).Code, kerr.MessageTooLarge.Code)
	},
}

var transactions = &lab.Experiment{
	Name: "conform/transactions", Claim: "begin and end commit and abort.",
	Method: "Commit records 0-4, abort 5-9, and commit 10-14.", Needs: lab.Needs{Transactions: true}, Writes: small,
	Run: func(t *lab.T) {
		ledger := topic.Create(t, topic.Spec{Partitions: 1})
		producer := load.NewProducer(t, ledger, client.Producer{TransactionalID: "ledger"})
		for _, end := range []func(*lab.T){producer.Commit, producer.Abort, producer.Commit} {
			producer.Begin(t)
			producer.Send(t, load.Spec{Count: 5})
			end(t)
		}
		topic.ReadCommitted(t, ledger, "final")
	},
	Judge: func(e *check.Evidence, v *check.Verdict) {
		v.Expect("ends_acknowledged", e.Where(func(end history.Event) bool { return end.Status == history.Acked }).Count(history.Transaction), 3)
		v.Expect("committed_records", check.Numbers(check.Log(e, "final").Numbers()), "0-4, 10-14")
	},
}
