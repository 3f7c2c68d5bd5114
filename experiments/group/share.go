package group

import (
	"cmp"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var share = &lab.Experiment{
	Name: "group/share",
	Claim: "The members of a share group (KIP-932) share partitions, and acknowledge single records. From Kafka 4.2, a strict limit on each fetch " +
		"puts them all to work, though they outnumber the partitions, at the price of order.",
	Method: "Eight members read 600 records with 12 keys from 6 partitions, sent at 400 a second, and acknowledge each. Where the broker can, they take at most 2 records at a time. " +
		"A cluster with share.version=0, as 4.1 has, is replaced by a broker with 1.",
	Cure: []lab.Remedy{{
		What: "To use more consumers than partitions where order does not matter, use a share group with a strict limit.",
		Java: "KafkaShareConsumer, share.acquire.mode=record_limit", Librdkafka: "none in 2.14", FranzGo: "ShareGroup, ShareMaxRecords, ShareMaxRecordsStrict",
	}},
	Takes:    15 * time.Second,
	Needs:    lab.Needs{Groups: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 6, Bytes: 5000},
	Run:      runShare,
	Judge:    judgeShare,
	Revision: 1,
	Labels: map[string]string{
		"partitions_with_several_readers": "partitions that several members read", "acknowledged": "records acknowledged",
		"acknowledgements_refused": "acknowledgements refused",
	},
}

const sharers = 8

func runShare(t *lab.T) {
	if !t.ClientHas(client.ShareGroups) {
		t.Skip("%s has no share groups", t.Client())
	}
	if broker.Feature(t, "share.version") == 0 {
		if broker.APIVersion(t, kmsg.ShareFetch.Int16()) < 1 {
			t.Skip("the target has no share groups; Kafka has them from 4.1")
		}
		t.Step("boot a broker with share.version=1")
		t = broker.Boot(t, broker.Spec{Features: map[string]int{"share.version": 1}, Settings: map[string]string{
			"share.coordinator.state.topic.num.partitions": "1",
			"group.share.heartbeat.interval.ms":            "300", "group.share.min.heartbeat.interval.ms": "300",
		}})
	}
	consumer := client.Consumer{Assignor: client.Share}
	if broker.APIVersion(t, kmsg.ShareFetch.Int16()) >= 2 { // That version brought the strict limit.
		consumer.ShareLimit = 2
		t.Mark("strict")
	}

	t.Step("start 8 members")
	queue := topic.Create(t, topic.Spec{Partitions: partitions})
	group := worker.NewGroup(t, queue, worker.Spec{Consumer: consumer, Work: work, Commit: worker.After(1)})
	group.StartStable("member", sharers)
	group.RecordMembership()

	t.Step("read 600 records")
	load.Send(t, queue, load.Spec{Count: records, Every: work / 4, Key: func(i int) string { return fmt.Sprint("k", i%12) }})
	t.Within("every record is processed", group.Processed(records))
	group.Stop()
}

func judgeShare(e *check.Evidence, v *check.Verdict) {
	membership := e.Require(history.Membership, "share")
	delivered := check.Delivery(e)
	_, refused := check.Commits(e)
	v.Given("records acknowledged by the broker", check.Sends(e).Acked, records)

	v.Count("assignments", int(membership.Value))
	v.ExpectAtLeast("partitions_with_several_readers", withSeveralReaders(e), 1)
	v.Expect("processed", len(delivered.Processed()), records)
	v.Expect("acknowledged", acknowledged(e), records)
	v.Expect("acknowledgements_refused", refused, 0)
	_, strict := e.First(history.Mark, "strict")
	v.Fact("strict_limit", strict)
	if strict {
		v.ExpectAtLeast("members_working", len(delivered.Workers()), sharers)
		v.ExpectAtLeast("overtaken", len(check.Overtaken(e)), 1)
	} else {
		v.Count("members_working", len(delivered.Workers()))
	}
}

// acknowledged counts the records that a confirmed commit followed. A library may hand out a whole batch in one poll.
func acknowledged(e *check.Evidence) (records int) {
	open := map[string]int{}
	for event := range e.Events(history.Process, history.Commit) {
		held := fmt.Sprint(event.Actor, " ", event.Partition)
		if event.Type == history.Process {
			open[held]++
		} else if event.Error == "" {
			records, open[held] = records+open[held], 0
		}
	}
	return records
}

func withSeveralReaders(e *check.Evidence) int {
	first, shared := map[int32]string{}, map[int32]bool{}
	for processed := range e.Events(history.Process) {
		first[processed.Partition] = cmp.Or(first[processed.Partition], processed.Actor)
		if first[processed.Partition] != processed.Actor {
			shared[processed.Partition] = true
		}
	}
	return len(shared)
}
