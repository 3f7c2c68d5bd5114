package delivery

import (
	"database/sql"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var idempotentSink = &lab.Experiment{
	Name:   "delivery/idempotent-sink",
	Claim:  "At-least-once delivery into a database repeats rows after a crash, unless each is an upsert by the record's id.",
	Method: "A consumer writes 100 records to a SQLite file, as plain inserts and as upserts. " + crashingThrice + "The files stay in the run folder.",
	Cure:   []lab.Remedy{{What: "Give each record an id, make that the table's key, and write with INSERT … ON CONFLICT."}},
	Takes:  15 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 200},
	Run:    runIdempotentSink,
	Handlers: map[string]lab.Handler{
		"insert": store("INSERT INTO orders VALUES (?, ?)"),
		"upsert": store("INSERT INTO orders VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body"),
	},
	Judge:    judgeIdempotentSink,
	Revision: 1,
	Labels:   map[string]string{"ids": "records in the table", "deliveries_repeated": "records delivered twice"},
}

func store(statement string) lab.Handler {
	return func(call *lab.Call) error {
		return databaseOf(call).use(func(db *sql.DB) error {
			_, err := db.Exec(statement, call.ID, call.Value)
			return err
		})
	}
}

func runIdempotentSink(t *lab.T) {
	t.Step("write 100 records")
	orders := topic.Create(t, topic.Spec{Partitions: 1})
	load.Send(t, orders, load.Spec{Count: records})
	databases := map[string]database{
		"insert": createDatabase(t, "insert", "CREATE TABLE orders (id INTEGER, body BLOB)"),
		"upsert": createDatabase(t, "upsert", "CREATE TABLE orders (id INTEGER PRIMARY KEY, body BLOB)"),
	}
	sinks := map[string]*worker.Group{}
	for name, d := range databases {
		spec := crashable(name)
		spec.Name, spec.Options = name, []worker.Option{d.arg()}
		sinks[name] = worker.NewGroup(t.Case(name), orders, spec)
	}
	crashThrice(t, sinks)

	t.Step("read the tables")
	for name, d := range databases {
		d.recordOrders(t.Case(name))
	}
}

func judgeIdempotentSink(e *check.Evidence, v *check.Verdict) {
	givenThreeCrashes(e, v)
	inserted, upserted := storedOrders(e.Case("insert")), storedOrders(e.Case("upsert"))

	v.Expect("insert_ids", inserted, "0-99")
	v.Expect("insert_duplicated", len(inserted)-records, repeatedInThreeCrashes)
	v.Shown(check.Duplicate, len(inserted)-records, check.BlameApp, "After three kills of a consumer that inserts, its table has %d rows too many.", len(inserted)-records)
	v.Expect("upsert_deliveries_repeated", len(check.Delivery(e.Group("upsert")).Duplicated()), repeatedInThreeCrashes)
	v.Expect("upsert_ids", upserted, "0-99")
	v.Expect("upsert_duplicated", len(upserted)-records, 0)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
