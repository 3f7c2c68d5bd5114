// Package catalogue finds experiments by name, folder, glob or suite.
package catalogue

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"kafkalab/harness/lab"
)

// Catalogue is experiments, in the order in which they are shown.
type Catalogue []*lab.Experiment

// A name becomes a path in the run folder.
var nameForm = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*/[a-z0-9][a-z0-9-]*$`)

// Validate reports a mistake in how an experiment was declared.
func (c Catalogue) Validate() error {
	seen := map[string]bool{}
	for _, e := range c {
		switch {
		case !nameForm.MatchString(e.Name):
			return fmt.Errorf("experiment %q needs a name like folder/name, in lower case", e.Name)
		case seen[e.Name]:
			return fmt.Errorf("two experiments are called %s", e.Name)
		case e.Claim == "" || e.Run == nil || e.Judge == nil:
			return fmt.Errorf("experiment %s needs a Claim, a Run and a Judge", e.Name)
		}
		if err := validateParams(e); err != nil {
			return err
		}
		seen[e.Name] = true
	}
	return nil
}

// Suites are the names that --suite takes. Each holds the one before it.
var Suites = []string{"core", "compat", "all"}

// InSuite is the experiments of one of the Suites.
func (c Catalogue) InSuite(name string) Catalogue {
	return slices.DeleteFunc(slices.Clone(c), func(e *lab.Experiment) bool { return slices.Index(Suites, Suite(e)) > slices.Index(Suites, name) })
}

// Find returns the experiment with that name.
func (c Catalogue) Find(name string) (*lab.Experiment, error) {
	for _, e := range c {
		if e.Name == name {
			return e, nil
		}
	}
	if slices.Contains(c.Folders(), name) {
		return nil, fmt.Errorf("%s is a folder; `kafkalab list %[1]s` shows its experiments", name)
	}
	return nil, fmt.Errorf("there is no experiment %q; %s", name, suggest(name, c.Names()))
}

// Match returns the experiments that any pattern matches. A pattern that
// matches nothing is an error, so that a typo cannot shrink a run in silence.
func (c Catalogue) Match(patterns []string) (Catalogue, error) {
	matched := map[*lab.Experiment]bool{}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("%q is not a valid glob; check its brackets", pattern)
		}
		found := false
		for _, e := range c {
			if matches(strings.ToLower(strings.TrimSuffix(pattern, "/")), e.Name) {
				matched[e], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no experiment matches %q; %s", pattern, suggest(pattern, append(c.Names(), c.Folders()...)))
		}
	}
	return slices.DeleteFunc(slices.Clone(c), func(e *lab.Experiment) bool { return !matched[e] }), nil
}

// matches lets a star span the slash, so that *kill* finds group/kill.
func matches(pattern, name string) bool {
	flatten := func(s string) string { return strings.ReplaceAll(s, "/", ":") }
	whole, _ := path.Match(flatten(pattern), flatten(name))
	return whole || pattern == path.Dir(name)
}

// Names lists the experiments' names.
func (c Catalogue) Names() []string {
	var names []string
	for _, e := range c {
		names = append(names, e.Name)
	}
	return names
}

// Folders lists the experiments' folders.
func (c Catalogue) Folders() []string {
	var folders []string
	for _, e := range c {
		if folder := path.Dir(e.Name); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func suggest(typed string, names []string) string {
	if len(names) == 0 {
		return "the catalogue is empty"
	}
	typed = strings.ToLower(typed[:min(len(typed), 100)])
	distance := func(name string) int {
		return min(levenshtein.ComputeDistance(typed, name), levenshtein.ComputeDistance(typed, path.Base(name)))
	}
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	return fmt.Sprintf("did you mean %s? `kafkalab list` shows them all", nearest)
}
