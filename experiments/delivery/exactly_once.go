package delivery

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var exactlyOnce = &lab.Experiment{
	Name:   "delivery/exactly-once",
	Claim:  "A relay that commits its offsets in the transaction with its output gives one output for each input, however often it is killed; without, it repeats.",
	Method: "A relay copies 100 records to another topic, with transactions and without. " + crashingThrice + "The output is read under read_committed.",
	Cure: []lab.Remedy{{
		What: "Write the output and the input's offsets in one transaction, and read the output with read_committed.",
		Java: "transactional.id, and sendOffsetsToTransaction()", Librdkafka: "transactional.id, and send_offsets_to_transaction()", FranzGo: "NewGroupTransactSession, with TransactionalID(id)",
	}},
	Takes:    16 * time.Second,
	Compat:   true,
	Needs:    lab.Needs{Groups: true, Transactions: true},
	Writes:   lab.Writes{Topics: 4, Partitions: 4, Bytes: 1000},
	Run:      runExactlyOnce,
	Handlers: map[string]lab.Handler{"relay": func(call *lab.Call) error { return call.Send(call.Key, call.Value) }},
	Judge:    judgeExactlyOnce,
	Revision: 1,
	Labels:   map[string]string{"outputs": "records in the output", "aborted_outputs": "aborted records in the output"},
}

func runExactlyOnce(t *lab.T) {
	t.Step("write 100 records for each relay")
	relays, outputs := map[string]*worker.Group{}, map[string]*topic.Topic{}
	for _, name := range []string{"plain", "transactional"} {
		t := t.Case(name)
		input := topic.Create(t, topic.Spec{Partitions: 1})
		outputs[name] = topic.Create(t, topic.Spec{Partitions: 1})
		load.Send(t, input, load.Spec{Count: records})
		spec := crashable("relay")
		spec.Output, spec.Transactional, spec.Consumer.ReadCommitted = outputs[name], name == "transactional", true
		relays[name] = worker.NewGroup(t, input, spec)
	}
	crashThrice(t, relays)

	t.Step("read the outputs")
	for name, output := range outputs {
		topic.ReadCommitted(t.Case(name), output, "final")
	}
	topic.Read(t.Case("transactional"), outputs["transactional"], "uncommitted")
}

func judgeExactlyOnce(e *check.Evidence, v *check.Verdict) {
	givenThreeCrashes(e, v)
	plain, transactional := check.Log(e.Case("plain"), "final").Numbers(), check.Log(e.Case("transactional"), "final").Numbers()

	v.Expect("plain_outputs", check.Numbers(plain), "0-99")
	v.Expect("plain_duplicated", len(plain)-records, repeatedInThreeCrashes)
	v.Shown(check.Duplicate, len(plain)-records, check.BlameApp, "After three kills of a relay without transactions, its output has %d records too many.", len(plain)-records)
	v.Expect("transactional_outputs", check.Numbers(transactional), "0-99")
	v.Expect("transactional_duplicated", len(transactional)-records, 0)
	v.Expect("aborted_outputs", len(check.Log(e.Case("transactional"), "uncommitted").Numbers())-len(transactional), repeatedInThreeCrashes)
	v.ExpectAnomalies(check.Anomalies(e.Case("transactional")), nil, nil)
}
