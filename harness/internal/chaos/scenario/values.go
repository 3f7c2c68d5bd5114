package scenario

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/base/yamlfile"
)

// A field reads one key's value.
type field func(yamlfile.Entry) error

// fields are the keys of one mapping.
type fields map[string]field

// read reads a mapping, and notes each key's line under a prefix such as "topic.".
func (s *Scenario) read(mapping *yaml.Node, prefix string, known fields) error {
	if mapping.Tag == "!!null" {
		return nil
	}
	spell := func(typed string) string { return strings.ReplaceAll(strings.ToLower(typed), "-", "_") }
	return s.file.EachSpelled(mapping, spell, func(e yamlfile.Entry) error {
		read, ok := known[e.Key]
		if !ok {
			return s.file.ErrorAt(e.Line, "unknown key %q; %s", e.Typed, choices(e.Key, slices.Sorted(maps.Keys(known))))
		}
		s.places[prefix+e.Key] = place{s.file, e.Line}
		err := read(e)
		if mistake, ok := errors.AsType[badValue](err); ok {
			return s.file.ErrorAt(e.Line, "%s: %s", e.Typed, mistake)
		}
		return err
	})
}

// badValue is a field's error, to which read adds the line and the key.
type badValue string

func (b badValue) Error() string { return string(b) }

func bad(format string, args ...any) error { return badValue(fmt.Sprintf(format, args...)) }

func choices(typed string, allowed []string) string {
	list := "use one of " + strings.Join(allowed, ", ")
	if word, slipped := slipOf(typed, allowed); slipped {
		return fmt.Sprintf("did you mean %s? If not, %s", word, list)
	}
	return list
}

// slipOf finds a word that is at most two keystrokes from what was typed.
func slipOf(typed string, allowed []string) (word string, found bool) {
	const slip = 2
	for _, word := range allowed {
		if len(typed) > slip+1 && len(typed) < 2*len(word) && levenshtein.ComputeDistance(typed, word) <= slip {
			return word, true
		}
	}
	return "", false
}

// scalar makes a field of a parser, which gets the value in lower case and without spaces.
func scalar[T any](into *T, parse func(string) (T, error)) field {
	return func(e yamlfile.Entry) (err error) {
		if e.Value.Kind != yaml.ScalarNode {
			return bad("give one value, not a list or a mapping")
		}
		*into, err = parse(strings.ToLower(strings.Join(strings.Fields(e.Value.Value), "")))
		return err
	}
}

func timeBetween(least, most time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if _, errNumber := strconv.ParseFloat(text, 64); err != nil && errNumber == nil {
			return 0, bad("%s has no unit; write %[1]ss for seconds, or %[1]sms", text)
		}
		if err != nil || d < least || d > most {
			return 0, bad("cannot use %q; give a time from %v to %v with its unit, such as 500ms, 5s or 2m", text, least, most)
		}
		return d, nil
	}
}

// number reads 5000, 5_000 and 5k alike.
func number(text string) (float64, bool) {
	digits, thousands := strings.CutSuffix(strings.ReplaceAll(text, "_", ""), "k")
	n, err := strconv.ParseFloat(digits, 64)
	if thousands {
		n *= 1000
	}
	return n, err == nil && !math.IsNaN(n)
}

func wholeBetween(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, ok := number(text)
		if !ok || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
			return 0, bad("cannot use %q; give a whole number from %d to %d", text, least, most)
		}
		return int(n), nil
	}
}

func bytesUpTo(most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, ok := input.Size(text)
		if !ok || n > uint64(most) {
			return 0, bad("cannot use %q; give a size up to %s, such as 100 or 10KB", text, humanize.Bytes(uint64(most)))
		}
		return int(n), nil
	}
}

func wordOf[T any](meanings map[string]T) func(string) (T, error) {
	return func(text string) (T, error) {
		meaning, ok := meanings[strings.ReplaceAll(text, "_", "-")]
		if !ok {
			return meaning, bad("cannot use %q; %s", text, choices(text, slices.Sorted(maps.Keys(meanings))))
		}
		return meaning, nil
	}
}

func oneOf[T ~string](words ...T) func(string) (T, error) {
	meanings := map[string]T{}
	for _, word := range words {
		meanings[string(word)] = word
	}
	return wordOf(meanings)
}

// anyWord takes whatever is there.
func anyWord[T ~string](text string) (T, error) { return T(text), nil }

// verbatim keeps the value's letter case and spaces.
func verbatim(into *string) field {
	return func(e yamlfile.Entry) error {
		if *into = e.Value.Value; e.Value.Kind != yaml.ScalarNode || *into == "" {
			return bad("give some text; quote it if it has braces")
		}
		return nil
	}
}

// settings reads a mapping of names to text.
func (s *Scenario) settings(into *map[string]string, spell func(string) string) field {
	return func(e yamlfile.Entry) error {
		*into = map[string]string{}
		if e.Value.Tag == "!!null" {
			return nil
		}
		return s.file.EachSpelled(e.Value, spell, func(setting yamlfile.Entry) error {
			if setting.Value.Kind != yaml.ScalarNode || strings.Contains(setting.Typed, "=") {
				return s.file.ErrorAt(setting.Line, "write each entry of %s as name: value, and quote a value that has braces", e.Key)
			}
			(*into)[setting.Key] = setting.Value.Value
			return nil
		})
	}
}

func arguments(into *[]string) field {
	return func(e yamlfile.Entry) error {
		if e.Value.Kind != yaml.SequenceNode || len(e.Value.Content) == 0 {
			return bad(`give a list of arguments, such as [python3, relay.py]; no shell splits it. For a shell, write [sh, -c, "..."]`)
		}
		for _, item := range e.Value.Content {
			if item = yamlfile.Resolve(item); item.Kind != yaml.ScalarNode {
				return bad("an argument is not text; quote each one that has braces or a colon, as in %s", format.Quoting)
			}
			*into = append(*into, item.Value)
		}
		return nil
	}
}

// mapping makes a field of some keys, of which the named ones must be there.
func (s *Scenario) mapping(prefix, example string, known fields, required ...string) field {
	return func(e yamlfile.Entry) error {
		if e.Value.Kind != yaml.MappingNode {
			return bad("write it as %s", example)
		}
		if err := s.read(e.Value, prefix, known); err != nil {
			return err
		}
		for _, key := range required {
			if valueOf(e.Value, key) == nil {
				return bad("it has no %s; write it as %s", key, example)
			}
		}
		return nil
	}
}

// eachItem reads a list, or one item in its place.
func eachItem(read field) field {
	return func(e yamlfile.Entry) error {
		if e.Value.Kind != yaml.SequenceNode {
			return read(e)
		}
		if len(e.Value.Content) == 0 || len(e.Value.Content) > mostTopics {
			return bad("list from 1 to %d", mostTopics)
		}
		for _, item := range e.Value.Content {
			e.Value = yamlfile.Resolve(item)
			if err := read(e); err != nil {
				return err
			}
		}
		return nil
	}
}

var readSwitch = wordOf(map[string]bool{"true": true, "on": true, "yes": true, "false": false, "off": false, "no": false})

// optional tells a value that was given from one that was not.
func optional[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}
