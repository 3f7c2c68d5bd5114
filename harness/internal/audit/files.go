package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/properties"
)

// line is one setting, by Kafka's name for it, and where the user wrote it.
type line struct {
	name, value string
	// file, written and writtenValue are as the user has them.
	file, written, writtenValue string
	// role is empty for a setting that is for both kinds of client.
	role driver.Role
}

// Files is a user's settings, sorted into a producer's and a consumer's.
type Files struct {
	// lines has an entry for each role that the files are judged as.
	lines map[driver.Role]map[string]line
	// home is, for each role, the file and the prefix that a new line would have.
	home map[driver.Role]line
	// withheld has the reason for each name that is never passed on.
	withheld map[string]string
	// Notes say how something was read.
	Notes []string
	// Librdkafka means that some setting is librdkafka's alone, and none Java's alone.
	Librdkafka bool
	spring     map[driver.Role]bool
}

var roles = []driver.Role{driver.Producing, driver.Consuming}

// Read takes Java's, librdkafka's and Spring's files. A later file wins. With none, both roles have only defaults.
func Read(paths []string) (*Files, error) {
	f := &Files{lines: map[driver.Role]map[string]line{}, home: map[driver.Role]line{}, withheld: map[string]string{}, spring: map[driver.Role]bool{}}
	var java, librdkafka bool
	var files [][]line
	for _, path := range paths {
		lines, err := f.readFile(path)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(lines, func(l line) bool {
			return l.onlyFor() != "" || sharedName.MatchString(l.name) || connection.MatchString(l.name)
		}) {
			return nil, fmt.Errorf("%s has no setting of a Kafka client; audit takes lines such as acks=all or spring.kafka.producer.acks=all, and with no file it audits the defaults", path)
		}
		for _, l := range lines {
			librdkafka = librdkafka || librdkafkaOnly.MatchString(l.written)
			java = java || javaOnly.MatchString(l.name) || isSpring(l.written)
		}
		files = append(files, lines)
	}
	f.Librdkafka = librdkafka && !java
	for _, role := range rolesOf(slices.Concat(files...)) {
		f.lines[role] = map[string]line{}
		for _, lines := range files {
			f.add(role, lines)
		}
	}
	return f, nil
}

// onlyFor is empty for a setting that is for both kinds of client.
func (l line) onlyFor() driver.Role { return cmp.Or(l.role, roleOf(l.name)) }

// rolesOf is both, unless the lines have settings of only one.
func rolesOf(lines []line) []driver.Role {
	present := slices.DeleteFunc(slices.Clone(roles), func(role driver.Role) bool {
		return !slices.ContainsFunc(lines, func(l line) bool { return l.onlyFor() == role })
	})
	if len(present) == 0 {
		return roles
	}
	return present
}

// readFile gives the settings that are for both roles first, since one for a single role wins over them.
func (f *Files) readFile(path string) (lines []line, _ error) {
	values, err := properties.ReadFile(path, "audit")
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(values))
	// The rest of an application's file is not Kafka's.
	ofSpring := slices.ContainsFunc(names, isSpring)
	ofFramework := ofSpring || slices.ContainsFunc(names, prefixed.MatchString)
	for _, written := range names {
		value := strings.TrimSpace(values[written])
		l := line{name: written, value: value, file: path, written: written, writtenValue: value}
		if inProfile.MatchString(written) {
			return nil, fmt.Errorf("%s has settings for a profile, and the audit cannot know which one you mean; give it a file with that profile's settings alone", path)
		}
		switch parts := prefixed.FindStringSubmatch(written); {
		case isSpring(written):
			if l, err = f.fromSpring(l); err != nil {
				return nil, err
			}
		case parts != nil:
			l.name, l.role = parts[2], driver.Role(parts[1])
		case ofFramework && strings.HasPrefix(written, "kafka."):
			l.name = strings.TrimPrefix(written, "kafka.")
		case decisive.MatchString(written) && roleOf(written) == "":
		case (ofSpring || ofFramework && roleOf(written) == "" && !sharedName.MatchString(written)) && !strings.Contains(strings.ToLower(written), "kafka"):
			continue
		}
		if decisive.MatchString(l.name) && roleOf(strings.ToLower(l.name)) == "" {
			return nil, fmt.Errorf("%s has %s, and the audit does not know which client gets that; give it one client's settings under Kafka's own names, such as acks=all",
				path, properties.ShownName(written))
		}
		if lower := strings.ToLower(l.name); lower != l.name && roleOf(lower) != "" {
			return nil, fmt.Errorf("%s has %s, which no client reads, as they tell upper case from lower; write %s", path, properties.ShownName(written), lower)
		}
		lines = append(lines, l)
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.precedence(), b.precedence()) })
	return lines, nil
}

func (l line) precedence() (rank int) {
	if l.role != "" {
		rank += 2
	}
	if strings.Contains(l.written, ".properties") {
		rank++ // Spring applies these last.
	}
	return rank
}

// add takes from one file what a role's client would get.
func (f *Files) add(role driver.Role, lines []line) {
	// A producer's own file says nothing of the consumer. An application's has shared settings for both.
	isOthers := !slices.Contains(rolesOf(lines), role)
	for _, l := range lines {
		if only := l.onlyFor(); only != "" && only != role || isOthers && l.written == l.name {
			continue
		}
		if _, homed := f.home[role]; !homed || l.onlyFor() == role {
			f.home[role] = l
		}
		f.spring[role] = f.spring[role] || isSpring(l.written)
		f.put(role, l)
	}
}

func (f *Files) put(role driver.Role, l line) {
	why := whyWithheld(l.name)
	if why == "" && secret.ScrubURLs(l.value) != l.value {
		why = "it holds a secret"
	}
	if why != "" {
		f.withheld[properties.ShownName(l.written)] = why
		return
	}
	f.takeDefault(&l)
	if word := strings.ToLower(l.value); word == "true" || word == "false" {
		l.value = word // Java and librdkafka take either case.
	}
	earlier, seen := f.lines[role][l.name]
	if seen && isSpring(earlier.written) && isSpring(l.written) && earlier.precedence() > l.precedence() {
		l, earlier = earlier, l // Spring merges its files first.
	}
	if seen && earlier.value != l.value && earlier.file != l.file {
		f.note("%s in %s wins over the one in %s", properties.ShownName(l.written), l.file, earlier.file)
	}
	f.lines[role][l.name] = l
}

// takeDefault replaces a value that is a variable with a default, such as ${ACKS:all}, by that default.
func (f *Files) takeDefault(l *line) {
	if found := withDefault.FindStringSubmatch(l.value); found != nil {
		l.value = found[1]
		f.note("%s has a variable, so its default is taken", properties.ShownName(l.written))
	}
}

func (f *Files) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(f.Notes, text) {
		f.Notes = append(f.Notes, text)
	}
}
