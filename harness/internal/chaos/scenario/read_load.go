package scenario

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/chaos/serde"
)

func (s *Scenario) readLoad(e yamlfile.Entry) error {
	if err := s.read(e.Value, "load.", s.loadFields()); err != nil {
		return err
	}
	if slices.ContainsFunc([]string{"samples", "hex", "schema", "headers", "http", "command"}, func(key string) bool { return s.has("load." + key) }) {
		if err := s.leaveInFile("load"); err != nil {
			return err
		}
	}
	return s.checkRecords(s.Load, "load.")
}

func (s *Scenario) loadFields() fields {
	load := &s.Load
	known := fields{
		"acks":        scalar(&load.Producer.Acks, wordOf(map[string]client.Acks{"0": client.AcksNone, "1": client.AcksLeader, "all": client.AcksAll, "-1": client.AcksAll})),
		"idempotence": scalar(&load.Producer.NoIdempotence, wordOf(map[string]bool{"true": false, "on": false, "false": true, "off": true})),
		"linger":      scalar(&load.Producer.Linger, timeBetween(0, 10*time.Second)),
		"idle": s.mapping("load.idle.", "{every: 10s, for: 3s}", fields{
			"every": scalar(&load.Idle.Every, timeBetween(100*time.Millisecond, longest)), "for": scalar(&load.Idle.For, timeBetween(time.Millisecond, longest)),
		}, "every", "for"),
		"http":    s.mapping("load.http.", `{url: "http://127.0.0.1:{port}/orders"}`, fields{"url": webAddress(&load.URL)}, "url"),
		"command": arguments(&load.Command),
	}
	maps.Copy(known, s.recordFields(load, "load."))
	return known
}

// recordFields are the keys that the load shares with every other input.
func (s *Scenario) recordFields(load *Load, prefix string) fields {
	one := func(read func(*yaml.Node) (string, error)) field {
		return func(e yamlfile.Entry) error {
			template, err := read(e.Value)
			load.Values = []string{template}
			return err
		}
	}
	return fields{
		"rate":     scalar(&load.Rate, readRate),
		"size":     scalar(&load.Size, bytesUpTo(largestValue)),
		"keys":     scalar(&load.Keys, readKeys),
		"key":      verbatim(&load.Key),
		"template": one(readTemplate),
		"hex":      one(readHex),
		"samples": func(e yamlfile.Entry) (err error) {
			var path string
			if err = verbatim(&path)(e); err == nil {
				load.Values, err = readSamples(s.beside(path))
			}
			return err
		},
		"headers": s.settings(&load.Headers, strings.TrimSpace),
		"schema":  s.schema(&load.Schema, prefix+"schema."),
	}
}

var inputName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// unset stands for the keys of an input that are to be the load's.
const unset = -1

func (s *Scenario) readInputs(e yamlfile.Entry) error {
	if e.Value.Kind != yaml.MappingNode || len(e.Value.Content) > 2*mostTopics {
		return bad(`give up to %d topics by name, such as refunds: {rate: 20, template: {refund: "refund-{id}"}}`, mostTopics)
	}
	if err := s.leaveInFile("inputs"); err != nil {
		return err
	}
	variable := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }
	return s.file.EachSpelled(e.Value, variable, func(e yamlfile.Entry) error {
		if !inputName.MatchString(e.Typed) {
			return s.file.ErrorAt(e.Line, "an input cannot be called %q; use letters, digits, - and _", e.Typed)
		}
		const defaultRate, defaultSize = 10, 100
		input, prefix := Input{Name: e.Typed, Load: Load{Rate: defaultRate, Size: defaultSize, Keys: unset}}, "inputs."+e.Typed+"."
		var compacted bool
		if err := s.read(e.Value, prefix, s.inputFields(&input, &compacted, prefix)); err != nil {
			return err
		}
		if compacted && !input.Compacted() {
			input.Config = merged(input.Config, map[string]string{"cleanup.policy": "compact"})
		}
		s.Inputs = append(s.Inputs, input)
		return s.checkRecords(input.Load, prefix)
	})
}

func (s *Scenario) inputFields(input *Input, compacted *bool, prefix string) fields {
	known := s.recordFields(&input.Load, prefix)
	known["compacted"], known["config"] = scalar(compacted, readSwitch), s.settings(&input.Config, strings.ToLower)
	return known
}

// inherit gives an input the load's keys, unless it has its own, so that a join finds them in both.
func (i *Input) inherit(load Load) {
	if i.Keys == unset {
		i.Keys = load.Keys
	}
	i.Key = cmp.Or(i.Key, load.Key)
}

// TopicConfig is an input's settings, laid over those of every topic.
func (s *Scenario) TopicConfig(i Input) map[string]string { return merged(s.Topic.Config, i.Config) }

func merged(under, over map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

// schema takes a file, or a mapping with one.
func (s *Scenario) schema(into **serde.Schema, prefix string) field {
	return func(e yamlfile.Entry) (err error) {
		path, message, framed := e.Value.Value, "", true
		if e.Value.Kind != yaml.ScalarNode {
			known := fields{"file": verbatim(&path), "message": verbatim(&message), "framed": scalar(&framed, readSwitch)}
			if err := s.mapping(prefix, "order.avsc or {file: order.proto, message: Order}", known, "file")(e); err != nil {
				return err
			}
		}
		if *into, err = serde.Load(s.beside(path), message); err != nil {
			return bad("cannot use %s: %v", path, err)
		}
		(*into).Framed = framed
		return nil
	}
}

// webAddress does not quote a mistake, as it may hold a login.
func webAddress(into *string) field {
	return func(e yamlfile.Entry) error {
		*into = strings.TrimSpace(e.Value.Value)
		parsed, err := url.Parse(placeholder.ReplaceAllString(*into, "1"))
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return bad("give an address that begins with http:// or https://, and quote it if it has braces")
		}
		return nil
	}
}

func readRate(text string) (float64, error) {
	rate, ok := number(strings.TrimSuffix(text, "/s"))
	if !ok || rate < 1 || rate > highestRate {
		return 0, bad("cannot use %q; give records a second, from 1 to %d. For more, use `kafkalab bench`", text, highestRate)
	}
	return rate, nil
}

func readKeys(text string) (int, error) {
	if text == "none" {
		return 0, nil
	}
	return wholeBetween(1, mostKeys)(text)
}
