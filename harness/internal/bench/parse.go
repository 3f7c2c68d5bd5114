package bench

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/kafka/traffic"
)

// A value reads a setting's text into a workload, and spells it again in the one way that run.json has it.
type value struct {
	set   func(w *Workload, text string) error
	spell func(w *Workload) string
}

func valueAt[T any](field func(*Workload) *T, parse func(string) (T, error), spell func(T) string) value {
	return value{
		set:   func(w *Workload, text string) (err error) { *field(w), err = parse(text); return err },
		spell: func(w *Workload) string { return spell(*field(w)) },
	}
}

func plainly[T any](v T) string { return fmt.Sprint(v) }

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// amount reads 5000, 5e3 and 5k alike. A lower-case m is a million too: nobody sends milli-records.
func amount(text string) (float64, bool) {
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n, !math.IsNaN(n)
	}
	n, unit, err := humanize.ParseSI(strings.NewReplacer("m", "M", "g", "G").Replace(text))
	return n, err == nil && unit == ""
}

func whole[T int | int64 | uint64](least, most T) func(string) (T, error) {
	return func(text string) (T, error) {
		n, ok := amount(text)
		if !ok || math.Abs(n-math.Round(n)) > 1e-3 || n < float64(least) || n > float64(most) {
			return 0, fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return T(math.Round(n)), nil
	}
}

func bytesUpTo(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := humanize.ParseBytes(text)
		if err != nil || n < uint64(least) || n > uint64(most) {
			return 0, fmt.Errorf("give a size from %d bytes to %s, such as 1000 or 10KB", least, humanize.IBytes(uint64(most)))
		}
		return int(n), nil
	}
}

func durationUpTo(least, most time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil || d < least || d > most {
			return 0, fmt.Errorf("give a time from %v to %v with its unit, such as 5ms, 30s or 2m", least, most)
		}
		return d, nil
	}
}

// spellDuration keeps to ASCII, as a cell's settings name its folder.
func spellDuration(d time.Duration) string { return strings.Replace(d.String(), "µ", "u", 1) }

func oneOf[T ~string](allowed ...T) func(string) (T, error) {
	return func(text string) (T, error) { return input.OneOf(text, allowed) }
}

// orWord lets a word stand for one value.
func orWord[T comparable](word string, meaning T, parse func(string) (T, error), spell func(T) string) (func(string) (T, error), func(T) string) {
	return func(text string) (T, error) {
			if text == word {
				return meaning, nil
			}
			v, err := parse(text)
			if err != nil {
				err = fmt.Errorf("%w, or %s", err, word)
			}
			return v, err
		}, func(v T) string {
			if v == meaning {
				return word
			}
			return spell(v)
		}
}

func parseRate(text string) (float64, error) {
	rate, ok := amount(strings.TrimSuffix(text, "/s"))
	if !ok || rate < 0.01 || rate > 1e9 {
		return 0, errors.New("give records a second, from 0.01 to 1G, such as 5000 or 50k")
	}
	return rate, nil
}

func parseShare(text string) (float64, error) {
	share, err := strconv.ParseFloat(text, 64)
	if err != nil || !(share >= 0 && share <= 1) {
		return 0, errors.New("give a share from 0 to 1, such as 0.5")
	}
	return share, nil
}

func parseKeys(text string) (keys traffic.Keys, err error) {
	if text == "none" {
		return keys, nil
	}
	if draw, count, found := strings.Cut(text, ":"); found {
		keys.Draw, err = oneOf(traffic.Zipf, traffic.Uniform)(draw)
		text = count
	}
	if err == nil {
		keys.Count, err = whole[uint64](1, 1e12)(text)
	}
	if err != nil {
		return keys, errors.New("give none, a number of keys to take in turn, random:N or zipf:N")
	}
	return keys, nil
}

func parseBacklog(text string) (int64, error) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > 1<<50 {
		return 0, errors.New("give a size such as 500MB")
	}
	return int64(n), nil
}
