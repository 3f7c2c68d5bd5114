package chaos

import "context"

// outlet is where records come out. It tells the ledger of each.
type outlet interface {
	// look holds when the ledger knows of all that has come out so far.
	look(context.Context) error
	// close follows the last look. Afterwards the history has every arrival.
	close()
}

func (r *trial) openOutlet() outlet {
	if r.Streams() {
		return r.newReader()
	}
	return r.newQuery()
}
