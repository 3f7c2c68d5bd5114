package delivery

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var outbox = &lab.Experiment{
	Name:  "delivery/outbox",
	Claim: "A service that writes to its database and then sends an event loses the event if it dies in between; with an outbox table it loses none.",
	Method: "A service takes 100 requests from a topic. It stores each new order in a SQLite file and announces it on another topic, either directly or " +
		"through an outbox row and a relay. It gets kill -9 between storing and sending order 35, and again just after sending order 70.",
	Cure:     []lab.Remedy{{What: "Write the event to an outbox table in the order's own transaction, and let a relay send it. Readers must tolerate repeats."}},
	Takes:    12 * time.Second,
	Needs:    lab.Needs{Groups: true},
	Writes:   lab.Writes{Topics: 3, Partitions: 3, Bytes: 1000},
	Run:      runOutbox,
	Handlers: map[string]lab.Handler{"dual": dualWrite, "outbox": writeThroughOutbox},
	Judge:    judgeOutbox,
	Revision: 1,
	Labels:   map[string]string{"orders": "orders in the database", "lost_events": "orders with no event"},
}

const (
	outboxSchema = "CREATE TABLE orders (id INTEGER PRIMARY KEY); CREATE TABLE outbox (id INTEGER PRIMARY KEY)"
	// A repeated request finds its order stored, and changes nothing.
	storeOrder          = "INSERT INTO orders VALUES (?) ON CONFLICT DO NOTHING"
	dieBefore, dieAfter = 35, 70
)

// announce sends an order's event. The crashes happen here, alike for both designs.
func announce(call *lab.Call, order int64) error {
	id := fmt.Sprint(order)
	if call.Args["die before"] == id {
		call.Hold()
	}
	err := call.Send(nil, []byte(id))
	if call.Args["die after"] == id {
		call.Hold()
	}
	return err
}

func isNew(stored sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	changed, err := stored.RowsAffected()
	return changed > 0, err
}

func dualWrite(call *lab.Call) error {
	return databaseOf(call).use(func(db *sql.DB) error {
		if fresh, err := isNew(db.Exec(storeOrder, call.ID)); !fresh {
			return err
		}
		return announce(call, call.ID)
	})
}

func writeThroughOutbox(call *lab.Call) error {
	return databaseOf(call).use(func(db *sql.DB) error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		fresh, err := isNew(tx.Exec(storeOrder, call.ID))
		if fresh {
			_, err = tx.Exec("INSERT INTO outbox VALUES (?)", call.ID)
		}
		if err != nil {
			return errors.Join(err, tx.Rollback())
		}
		if err := tx.Commit(); err != nil {
			return err
		}
		return relayOutbox(call, db)
	})
}

func relayOutbox(call *lab.Call, db *sql.DB) error {
	unsent, err := numbers(db, "SELECT id FROM outbox ORDER BY id")
	for _, order := range unsent {
		if err := announce(call, order); err != nil {
			return err
		}
		if _, err := db.Exec("DELETE FROM outbox WHERE id = ?", order); err != nil {
			return err
		}
	}
	return err
}

func runOutbox(t *lab.T) {
	t.Step("write 100 requests")
	requests := topic.Create(t, topic.Spec{Partitions: 1})
	load.Send(t, requests, load.Spec{Count: records})
	services, databases, announcements := map[string]*worker.Group{}, map[string]database{}, map[string]*topic.Topic{}
	for _, name := range []string{"dual", "outbox"} {
		t := t.Case(name)
		databases[name], announcements[name] = createDatabase(t, name, outboxSchema), topic.Create(t, topic.Spec{Partitions: 1})
		spec := crashable(name)
		spec.Name, spec.Output, spec.Options = name, announcements[name], []worker.Option{databases[name].arg()}
		services[name] = worker.NewGroup(t, requests, spec)
	}
	crashInTurn(t, services, worker.Arg("die before", dieBefore), worker.Arg("die after", dieAfter))

	t.Step("read the tables and the announcements")
	for name, d := range databases {
		d.recordOrders(t.Case(name))
		topic.Read(t.Case(name), announcements[name], "final")
	}
}

func judgeOutbox(e *check.Evidence, v *check.Verdict) {
	v.Given("kills", e.Count(history.Fault), 4)
	v.Given("evictions", check.Ownership(e).Evictions(), 0)
	compare := func(name string) (unannounced check.Numbers, repeated int) {
		orders, log := storedOrders(e.Case(name)), check.Log(e.Case(name), "final")
		announced := log.Numbers()
		v.Expect(name+"_orders", orders, "0-99")
		v.Count(name+"_requests_repeated", len(check.Delivery(e.Group(name)).Duplicated()))
		unannounced = slices.DeleteFunc(slices.Clone(orders), func(id int64) bool { return slices.Contains(announced, id) })
		return unannounced, len(log.Duplicated())
	}
	unannounced, repeated := compare("dual")
	v.Expect("dual_lost_events", unannounced, fmt.Sprint(dieBefore))
	v.Expect("dual_duplicated", repeated, 0)
	v.Shown(check.Lost, len(unannounced), check.BlameApp, "After a kill between the database write and the send, the order %v has no event.", unannounced)
	unannounced, repeated = compare("outbox")
	v.Expect("outbox_lost_events", unannounced, "none")
	v.Expect("outbox_duplicated", repeated, 1)
	v.Shown(check.Duplicate, repeated, check.BlameApp, "After a kill between the send and its removal from the outbox, %d event was sent twice.", repeated)
}
