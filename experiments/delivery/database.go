package delivery

import (
	"database/sql"
	"errors"
	"net/url"

	"kafkalab/harness/check"

	_ "modernc.org/sqlite" // In plain Go, so that a build without cgo has it too.

	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/worker"
)

// database is the path of a SQLite file, which stays in the run folder.
type database string

func createDatabase(t *lab.T, name, schema string) database {
	d := database(t.File(name + ".sqlite"))
	t.Must(d.use(func(db *sql.DB) error {
		_, err := db.ExecContext(t.Context(), schema)
		return err
	}))
	return d
}

// arg tells a worker of the database, and databaseOf finds it again in the handler.
func (d database) arg() worker.Option { return worker.Arg("database", string(d)) }

func databaseOf(call *lab.Call) database { return database(call.Args["database"]) }

func (d database) use(work func(*sql.DB) error) error {
	// What the crashes test is a killed process, which loses nothing that the kernel has: no need to wait for the disk.
	address := url.URL{Scheme: "file", Path: string(d), RawQuery: "_pragma=synchronous(off)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	return errors.Join(work(db), db.Close())
}

// numbers runs a query for one column of integers.
func numbers(db *sql.DB, query string) ([]int64, error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var found []int64
	for rows.Next() {
		var n int64
		if err := rows.Scan(&n); err != nil {
			return nil, err
		}
		found = append(found, n)
	}
	return found, rows.Err()
}

// recordOrders puts the rows of the table "orders" in the history.
func (d database) recordOrders(t *lab.T) {
	t.Must(d.use(func(db *sql.DB) error {
		ids, err := numbers(db, "SELECT id FROM orders ORDER BY rowid")
		for _, id := range ids {
			t.Record(history.Event{Type: history.Row, Name: "orders", ID: id})
		}
		return err
	}))
}

// storedOrders is the ids that recordOrders found.
func storedOrders(e *check.Evidence) check.Numbers {
	var ids check.Numbers
	for row := range e.Events(history.Row) {
		ids = append(ids, row.ID)
	}
	return ids
}
