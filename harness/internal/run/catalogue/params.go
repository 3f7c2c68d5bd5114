package catalogue

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkalab/harness/lab"
)

// ParseSet reads the NAME=NUMBER pairs of --set. Each must suit every experiment
// that declares the name, and one must declare it: a typo cannot run the defaults in silence.
func (c Catalogue) ParseSet(pairs []string) (map[string]int, error) {
	set := map[string]int{}
	for _, pair := range pairs {
		name, text, found := strings.Cut(pair, "=")
		if name = strings.ToLower(strings.TrimSpace(name)); !found || name == "" {
			return nil, fmt.Errorf("--set %q is not of the form NAME=NUMBER, such as partitions=30", pair)
		}
		value, err := c.parseParam(name, strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--set %s: %w", pair, err)
		}
		if earlier, twice := set[name]; twice && earlier != value {
			return nil, fmt.Errorf("--set gives %s both %d and %d; a run takes one value, so run twice and compare", name, earlier, value)
		}
		set[name] = value
	}
	return set, nil
}

func (c Catalogue) parseParam(name, text string) (int, error) {
	// A number too large for an int comes back as the largest, which no range holds.
	value, err := strconv.Atoi(text)
	declared := false
	for _, e := range c {
		at := slices.IndexFunc(e.Params, func(p lab.Param) bool { return p.Name == name })
		if at < 0 {
			continue
		}
		declared = true
		switch p := e.Params[at]; {
		case errors.Is(err, strconv.ErrSyntax):
			return 0, fmt.Errorf("%q is not a whole number; give one from %d to %d, with no unit, such as %s=%d", text, p.Min, p.Max, name, p.Default)
		case value < p.Min || value > p.Max:
			return 0, fmt.Errorf("that is out of range for %s; give a number from %d to %d", e.Name, p.Min, p.Max)
		}
	}
	if !declared {
		return 0, c.undeclared(name)
	}
	return value, nil
}

func (c Catalogue) undeclared(name string) error {
	cause := fmt.Sprintf("none of the chosen experiments has a parameter %q", name)
	if len(c) == 1 {
		cause = fmt.Sprintf("%s has no parameter %q", c[0].Name, name)
	}
	var names []string
	for _, p := range c.Params() {
		names = append(names, p.Name)
	}
	if len(names) == 0 {
		return fmt.Errorf("%s, nor any other; leave --set out, or choose an experiment for which `kafkalab explain` lists parameters", cause)
	}
	return fmt.Errorf("%s; use one of %s, which `kafkalab explain` describes", cause, strings.Join(names, ", "))
}

// Params has each parameter's first declaration, in the order of their names.
func (c Catalogue) Params() []lab.Param {
	var params []lab.Param
	for _, e := range c {
		params = append(params, e.Params...)
	}
	slices.SortStableFunc(params, func(a, b lab.Param) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(params, func(a, b lab.Param) bool { return a.Name == b.Name })
}

var paramForm = regexp.MustCompile(`^[a-z][a-z0-9_.-]*$`)

func validateParams(e *lab.Experiment) error {
	seen := map[string]bool{}
	for _, p := range e.Params {
		switch {
		case !paramForm.MatchString(p.Name) || seen[p.Name]:
			return fmt.Errorf("parameter %q of %s needs a name of its own, in lower case", p.Name, e.Name)
		case p.Default < p.Min || p.Default > p.Max:
			return fmt.Errorf("parameter %s of %s needs a Min and a Max that hold its Default", p.Name, e.Name)
		}
		seen[p.Name] = true
	}
	return nil
}
