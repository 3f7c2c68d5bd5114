package load

import (
	"context"
	"fmt"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// Begin opens a transaction, on a producer with a TransactionalID.
func (p *Producer) Begin(t *lab.T) {
	if err := p.sender.Begin(); err != nil {
		t.Must(driver.Fatal{Err: fmt.Errorf("%s cannot begin a transaction: %w", p.sender.Name, err)})
	}
	p.begun++
	p.txn = fmt.Sprintf("%s/%d", p.sender.Name, p.begun)
}

// Commit asks to commit. Whether that took effect is in the history.
func (p *Producer) Commit(t *lab.T) { t.Within("the commit has ended", p.StartCommit(t)) }

// Abort asks to abort. Whether that took effect is in the history.
func (p *Producer) Abort(t *lab.T) { t.Within("the abort has ended", p.end(t, "abort")) }

// StartCommit is Commit without the wait. The condition holds once it has ended.
func (p *Producer) StartCommit(t *lab.T) lab.Condition { return p.end(t, "commit") }

// InDoubt says whether the last commit or abort ended unknown. The library may then begin no more, and a new producer with the same id settles it.
func (p *Producer) InDoubt() bool { return p.inDoubt.Load() }

func (p *Producer) end(t *lab.T, how string) lab.Condition {
	e := history.Event{Type: history.Transaction, Name: how, Actor: p.sender.Name, Txn: p.txn, Start: t.Now()}
	txn := p.txn
	p.txn = ""
	ended := make(chan struct{})
	p.sender.Background.Go(func() {
		defer close(ended)
		e = p.sender.End(t.Context(), how == "commit").Ends(e, p.sender.Resolved)
		p.inDoubt.Store(e.Status == history.Unknown)
		t.Record(e)
	})
	return func(context.Context) error {
		select {
		case <-ended:
			return nil
		default:
			return fmt.Errorf("the %s of %s has no answer", how, txn)
		}
	}
}
