package chaos

import "context"

// arrivals is where records come out. It tells the tracker of each.
type arrivals interface {
	// look holds when the tracker knows of all that has come out so far.
	look(context.Context) error
	// close follows the last look. Afterwards the history has every arrival.
	close()
}

func (r *trial) openArrivals() arrivals {
	if r.Streams() {
		return r.newReader()
	}
	return r.newQuery()
}
