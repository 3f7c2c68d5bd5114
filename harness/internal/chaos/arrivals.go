package chaos

import (
	"context"
	"errors"
)

// source is where records come out. It tells the tracker of each.
type source interface {
	// look holds when the tracker knows of all that has come out so far.
	look(context.Context) error
	// close follows the last look. Afterwards the history has every arrival.
	close()
}

// arrivals is all sources together.
type arrivals []source

func (r *trial) openArrivals() (all arrivals) {
	if len(r.outputs) > 0 {
		all = append(all, r.newReader())
	}
	if r.App != nil && r.App.Query != nil {
		all = append(all, r.newQuery())
	}
	return all
}

func (a arrivals) look(ctx context.Context) (err error) {
	for _, s := range a {
		err = errors.Join(err, s.look(ctx))
	}
	return err
}

func (a arrivals) close() {
	for _, s := range a {
		s.close()
	}
}
