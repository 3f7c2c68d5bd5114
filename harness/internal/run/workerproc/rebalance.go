package workerproc

import (
	"context"
	"maps"
	"slices"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
)

func (m *member) Assigned(places []driver.Place) {
	m.reportPlaces(history.Event{Type: history.Assign}, places)
}

func (m *member) Revoked(places []driver.Place) {
	m.giveUp(history.Event{Type: history.Revoke}, places)
}

func (m *member) Lost(places []driver.Place) {
	lose := history.Event{Type: history.Lose}
	if m.closing.Load() && m.job.Program != nil && m.job.Program.Title == driver.Java {
		lose.Name = "closing"
	}
	m.giveUp(lose, places)
}

func (m *member) leave() {
	m.closing.Store(true)
	m.consumer.Close()
}

func (m *member) giveUp(how history.Event, places []driver.Place) {
	if len(places) == 0 {
		return
	}
	m.inHand.drop(places...)
	// franz-go holds a lock here that the end of a transaction needs, so a relay
	// must not wait for its batch. Its commit is refused, and the batch redone.
	if m.job.TransactionalID == "" {
		m.busy.Lock()
		defer m.busy.Unlock()
		if how.Type == history.Revoke && !m.job.CommitFirst {
			m.commit(context.Background())
		}
		m.batch.forget(places)
		for _, place := range places {
			delete(m.failures, place)
		}
	}
	m.reportPlaces(how, places)
}

// reportPlaces gives each topic an event.
func (m *member) reportPlaces(e history.Event, places []driver.Place) {
	byTopic := map[string][]int32{}
	for _, place := range places {
		byTopic[place.Topic] = append(byTopic[place.Topic], place.Partition)
	}
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		e.Topic, e.Partitions = topic, byTopic[topic]
		m.report(e)
	}
}
