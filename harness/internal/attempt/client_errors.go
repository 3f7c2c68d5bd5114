package attempt

import (
	"fmt"
	"sync"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
)

// clientErrors counts the errors of an attempt's clients, for a timeout to quote.
type clientErrors struct {
	mu     sync.Mutex
	counts map[string]int64
	// top is the most frequent, and most its count.
	top  history.Event
	most int64
}

func (c *clientErrors) add(e history.Event) {
	switch e.Type {
	case history.Retry, history.ClientError, history.Send, history.Commit, history.Transaction:
	default:
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int64{}
	}
	gist := driver.Gist(e.Error)
	if c.counts[gist] += e.Records(); c.counts[gist] > c.most {
		c.top, c.most = e, c.counts[gist]
	}
}

// TimedOut adds the clients' most frequent error, if they had any, to the reason for a timeout.
// It also sets Usage.Hopeless, by how often that error came.
func (a *Attempt) TimedOut(timeout string) string {
	const persistent = 10
	c := &a.run.clientErrors
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.most == 0 {
		return timeout
	}
	a.env.Hopeless.Store(c.most >= persistent && !a.env.Disturbed())
	return fmt.Sprintf("%s; the clients' most frequent error (%d or more, as from %s): %.400s", timeout, c.most, c.top.Actor, c.top.Error)
}
