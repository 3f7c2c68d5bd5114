package chaos

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/fates"
)

// mostTotals bounds the keys of a state, each of which is a line in the history.
const mostTotals = 200_000

// stateRule is that each key's last output holds the count or the sum of its input.
type stateRule struct {
	*trial
	mu   sync.Mutex
	keys map[string]*keyTotal
	// subtracts means that some amount is negative, so that a total may rightly fall.
	subtracts bool
}

func (s *stateRule) of(key string) *keyTotal {
	if s.keys[key] == nil {
		if len(s.keys) == mostTotals {
			(*attempt.Attempt)(s.t).Break(fmt.Errorf("the app's state has more than %d keys; group by a field with fewer values, or use app.check", mostTotals))
			return new(keyTotal)
		}
		s.keys[key] = new(keyTotal)
	}
	return s.keys[key]
}

func (s *stateRule) sent(r scenario.Record, send history.Event) {
	status := send.Status
	if r.Exempt || status == history.Rejected || send.Name == notConnected {
		return
	}
	key, amount, _ := s.App.State.Share(r) // Each template was tried when the scenario was read.
	s.mu.Lock()
	defer s.mu.Unlock()
	total := s.of(key)
	if s.subtracts = s.subtracts || amount < 0; status == history.Acked || amount < 0 {
		total.Least += amount
	}
	if status == history.Acked || amount > 0 {
		total.Most += amount
	}
}

func (s *stateRule) received(record *kgo.Record) {
	if record.Topic != s.output.Name() {
		return
	}
	value, err := s.numberIn(record.Value)
	if err != nil {
		s.tracker.arrive(arrival{id: scenario.NoID, text: record.Value})
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.of(string(record.Key)).output(value, record.ProducerID, s.t.Now())
}

// numberIn takes a tombstone for nothing.
func (s *stateRule) numberIn(value []byte) (float64, error) {
	switch state := s.App.State; {
	case value == nil:
		return 0, nil
	case state.JSON != "":
		return finite(strconv.ParseFloat(gjson.GetBytes(s.jsonOf(value, s.outputs[s.output.Name()].ids), state.JSON).String(), 64))
	case state.Number == scenario.Text:
		return finite(strconv.ParseFloat(strings.TrimSpace(string(value)), 64))
	case state.Number == scenario.Int && len(value) == 4:
		return float64(int32(binary.BigEndian.Uint32(value))), nil
	case state.Number == scenario.Long && len(value) == 8:
		return float64(int64(binary.BigEndian.Uint64(value))), nil
	case state.Number == scenario.Double && len(value) == 8:
		return finite(math.Float64frombits(binary.BigEndian.Uint64(value)), nil)
	}
	return 0, errNoNumber
}

var errNoNumber = errors.New("it is no number")

func finite(n float64, err error) (float64, error) {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, errNoNumber
	}
	return n, err
}

// unreadable says why the totals cannot be judged, if no output is for a key that was sent. Every one would look wrong.
func (s *stateRule) unreadable() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var stranger *string
	for key, total := range s.keys {
		if total.outputs > 0 && total.Bounds != (fates.Bounds{}) {
			return nil
		} else if total.outputs > 0 {
			stranger = &key
		}
	}
	switch {
	case stranger != nil:
		return fmt.Errorf("the app's output has none of the input's keys, but such as %.100q. Name the field that it groups by, with state.by, or judge it with app.check", s.program.Scrub(*stranger))
	case s.tracker.totals().unmatched > 0:
		return fmt.Errorf("the app's output has no number where state.value says (%s), such as: %s. Give text, long, int, double or {json: PATH}",
			cmp.Or(s.App.State.JSON, string(s.App.State.Number)), s.tracker.firstExample(fates.Unmatched))
	}
	return errNothingArrived
}

func (s *stateRule) conclude() error {
	if err := s.unreadable(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var first time.Duration
	lost := history.Event{Type: history.Cause, Name: fates.StateLost}
	for _, key := range slices.Sorted(maps.Keys(s.keys)) {
		total, shown := s.keys[key], s.program.Scrub(key)
		s.t.Record(history.Event{Type: history.Total, Key: &shown, Value: total.last, Count: total.outputs, Settings: total.Settings()})
		at, how := total.fellBack()
		if instance, _ := s.lastEnded(at); how == "" || instance == nil || s.subtracts {
			continue
		}
		if lost.Count++; lost.Key == nil || at < first {
			first, lost.Key = at, new(fmt.Sprintf("the key %q %s", shown, how))
		}
	}
	if lost.Key == nil {
		return nil
	}
	// The lab does not know whose key it was, so it names each instance that had ended.
	var ended []string
	for _, i := range s.instances {
		if slices.ContainsFunc(i.Ends(), func(end time.Duration) bool { return end <= first }) {
			ended = append(ended, i.Name())
		}
	}
	instance, end := s.lastEnded(first)
	lost.Actor, lost.Start, lost.Text = english.WordSeries(ended, "and"), end, instance.LogAt(end)
	s.t.Record(lost)
	return nil
}
