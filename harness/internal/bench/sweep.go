package bench

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

const mostCells = 256

// Given is a setting's text, and where the user wrote it, such as "--rate".
type Given struct{ Text, Place string }

// Request is what the user asked for.
type Request struct {
	// Values are by the settings' names. The others keep their defaults.
	Values        map[string]Given
	TopicSettings map[string]string
	Payload       []byte
	Samples       [][]byte
	FindMax       bool
	Goals         []Goal

	// sizeOverridden keeps Payload only in the cells whose size it has. Otherwise another size is an error.
	sizeOverridden bool
}

// Override lays flags, by name, over what files have asked for. A flag replaces the
// setting of its name, and also drops whatever else of the files' would contradict it.
func (r *Request) Override(flags map[string]string) {
	for name := range flags {
		switch name {
		case "records":
			delete(r.Values, "duration")
		case "acks":
			if r.Values["idempotence"].Text == "on" {
				delete(r.Values, "idempotence") // It is then on wherever it can be.
			}
		case "random", "pool":
			r.Payload = nil
		case "size":
			r.sizeOverridden = true
		}
	}
	for name, text := range flags {
		r.Values[name] = Given{Text: text, Place: "--" + name}
	}
}

// Cell is a workload, and how it is named among the others.
type Cell struct {
	Workload
	// Params has every setting but the client, and Variant those that differ between cells.
	Params  map[string]string
	Variant string
}

// Cells gives every combination of the settings' lists.
func (r Request) Cells() ([]Cell, error) {
	workloads := []Workload{{TopicSettings: r.TopicSettings, Payload: r.Payload, Samples: r.Samples, FindMax: r.FindMax, Goals: r.Goals}}
	var swept []Setting
	for _, s := range Settings {
		given, isGiven := r.Values[s.Name]
		if !isGiven && s.Default == "" {
			continue
		}
		if !isGiven {
			given.Text = s.Default
		}
		texts := strings.Split(given.Text, ",")
		if len(texts) > 1 && !s.Sweeps {
			return nil, fmt.Errorf("%s: %q has a comma, and this setting takes no list; write one value, such as 10000 or 1.5s", given.Place, given.Text)
		}
		if len(workloads)*len(texts) > mostCells {
			return nil, fmt.Errorf("the lists make more than %d combinations; sweep fewer values", mostCells)
		}
		var more []Workload
		for _, w := range workloads {
			for _, text := range texts {
				if err := s.set(&w, strings.ToLower(strings.TrimSpace(text))); err != nil {
					return nil, fmt.Errorf("%s: cannot use %q; %w%s", given.Place, text, err, listHint(texts))
				}
				more = append(more, w)
			}
		}
		workloads = more
		if len(texts) > 1 && s.Name != "client" {
			swept = append(swept, s)
		}
	}
	return r.cellsOf(workloads, swept)
}

func listHint(texts []string) string {
	if len(texts) == 1 {
		return ""
	}
	return " (a comma separates the values of a sweep)"
}

func (r Request) cellsOf(workloads []Workload, swept []Setting) (cells []Cell, _ error) {
	transacts := slices.ContainsFunc(workloads, func(w Workload) bool { return w.Transaction > 0 })
	for _, w := range workloads {
		if _, chosen := r.Values["client"]; !chosen && transacts {
			w.Client = driver.Franz // In every cell, or the sweep would compare two engines.
		}
		if r.sizeOverridden && len(w.Payload) != w.Size {
			w.Payload = nil
		}
		if w.Consumers == 0 {
			w.Group = ""
		}
		if w.Samples != nil {
			w.Size = traffic.StampSize + len(slices.Concat(w.Samples...))/len(w.Samples)
		}
		if w.Workers > 0 {
			_, partitionsGiven := r.Values["partitions"]
			w.provideForWorkers(partitionsGiven)
		}
		if err := errors.Join(r.setTimes(&w), w.check()); err != nil {
			return nil, err
		}
		if given, asked := r.Values["idempotence"]; asked && !w.Producer.NoIdempotence && w.Producer.Acks != client.AcksAll {
			return nil, fmt.Errorf("%s: idempotence needs acks=all, and not %s; leave it out, and it is on wherever it can be", given.Place, w.Producer.Acks)
		}
		w.Producer.NoIdempotence = driver.Resolve(w.Producer).NoIdempotence
		var variant []string
		for _, s := range swept {
			variant = append(variant, s.Name+"="+s.spell(&w))
		}
		cell := Cell{Workload: w, Params: w.params(), Variant: strings.Join(variant, " ")}
		// Two spellings of one value, such as 1k and 1000, are one cell.
		if !slices.ContainsFunc(cells, func(c Cell) bool { return c.Client == cell.Client && c.Variant == cell.Variant }) {
			cells = append(cells, cell)
		}
	}
	return cells, nil
}

// setTimes gives the defaults that depend on each other.
func (r Request) setTimes(w *Workload) error {
	const usual, trial, longestWarmUp = 10 * time.Second, 3 * time.Second, 5 * time.Second
	switch {
	case w.Records > 0 && w.Duration > 0:
		return errors.New("--records and --duration each say when to stop; leave one of them out")
	case w.Records > 0:
		return nil
	case w.FindMax:
		w.Duration = cmp.Or(w.Duration, trial)
		w.Confirm = cmp.Or(w.Confirm, 3*w.Duration)
	default:
		w.Duration = cmp.Or(w.Duration, usual)
	}
	if _, given := r.Values["warmup"]; !given {
		w.WarmUp = min(w.Duration/2, longestWarmUp)
	}
	return nil
}

func (w *Workload) params() map[string]string {
	params := map[string]string{}
	for _, s := range Settings {
		if text := s.spell(w); text != s.Default || !slices.Contains(unsaidByDefault, s.Name) {
			params[s.Name] = text
		}
	}
	delete(params, "client")
	if w.Records > 0 {
		delete(params, "duration")
	} else {
		delete(params, "records")
	}
	if !w.FindMax {
		delete(params, "confirm")
	}
	if w.Workers == 0 {
		delete(params, "workers")
	}
	for name, own := range map[string][]byte{"payload": w.Payload, "samples": slices.Concat(w.Samples...)} {
		if own != nil {
			params[name] = fmt.Sprintf("sha256:%.6x", sha256.Sum256(own))
			delete(params, "random")
			delete(params, "pool")
		}
	}
	for name, value := range secret.Hide(w.TopicSettings) {
		params["topic."+name] = value
	}
	for _, goal := range w.Goals {
		params["slo."+goal.name()] = spellDuration(goal.Limit)
	}
	return params
}

// ReadSamples takes a file with a value on each line, or a folder with one in each file.
func ReadSamples(path string) (values [][]byte, _ error) {
	const largestSamples = 64 << 20
	samples, err := input.Samples(path, largestSamples)
	for _, sample := range samples {
		if len(sample.Value) > largestValue-traffic.StampSize {
			return nil, fmt.Errorf("%s is over the limit of 16 MiB for a value", sample.Place)
		}
		values = append(values, []byte(sample.Value))
	}
	return values, err
}
