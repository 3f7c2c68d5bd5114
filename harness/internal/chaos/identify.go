package chaos

import (
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/chaos/scenario"
)

// arrivalOf finds the id in a record that came out.
func (r *trial) arrivalOf(record *kgo.Record, ids *scenario.Output) arrival {
	s := arrival{id: scenario.NoID, text: record.Value}
	switch {
	case ids.Key:
		s.id, s.text = r.records.InText(record.Key), record.Key
	case ids.JSON != "":
		s.text = r.jsonOf(record.Value, ids)
		s.id = r.records.InJSON(s.text, ids.JSON)
	case ids.Header != "":
		s.text = []byte("a record with no header " + ids.Header)
		for _, header := range record.Headers {
			if strings.EqualFold(header.Key, ids.Header) {
				s.id, s.text = r.records.InText(header.Value), header.Value
			}
		}
	default:
		s.id = r.records.InValue(record.Value)
	}
	return s
}

// jsonOf decodes a value by its output's schema, if it has one, or else by the one that its frame names.
func (r *trial) jsonOf(value []byte, of *scenario.Output) []byte {
	if of != nil && of.Schema != nil {
		if json, err := of.Schema.Decode(value); err == nil {
			return json
		}
		return value
	}
	json, err := r.registry.JSON(r.t.Context(), value)
	if err != nil && r.t.Context().Err() == nil {
		// Going on would count the record as lost.
		(*attempt.Attempt)(r.t).Break(errors.New(r.program.Scrub(err.Error())))
	}
	return json
}

// identify finds the id in a record that the app is sending. In a topic that is no output, it looks wherever any output has its ids.
func (r *trial) identify(record *kgo.Record) (id int64, listed bool) {
	if o := r.outputs[record.Topic]; o != nil && o.ids != nil {
		return r.arrivalOf(record, o.ids).id, true
	}
	if isStreamsOwn(record.Topic) {
		return scenario.NoID, false
	}
	id = r.records.InValue(record.Value)
	for i := 0; i < len(r.App.Outputs) && id == scenario.NoID; i++ {
		id = r.arrivalOf(record, &r.App.Outputs[i]).id
	}
	return id, false
}

const repartitionEnding = "-repartition"

// isStreamsOwn says whether a topic is named as Kafka Streams names those that it keeps for itself.
func isStreamsOwn(topic string) bool {
	return strings.HasSuffix(topic, "-changelog") || strings.HasSuffix(topic, repartitionEnding)
}
