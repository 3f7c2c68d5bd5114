package properties

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"kafkalab/harness/internal/base/secret"
)

// aliases gives one key to the names that mean the same, so that -X in one
// dialect overrides a file in the other.
var aliases = map[string]string{
	"metadata.broker.list": "bootstrap.servers",
	"sasl.mechanisms":      "sasl.mechanism",

	"sasl.oauthbearer.client.credentials.client.id":     "sasl.oauthbearer.client.id",
	"sasl.oauthbearer.client.credentials.client.secret": "sasl.oauthbearer.client.secret",
}

// setting is a value, and where the user wrote it.
type setting struct {
	name, value string
	// file is empty for the command line.
	file string
}

// settings remembers which of its values were asked for.
type settings struct {
	byKey map[string]setting
	taken map[string]bool
	// err is the first value that must not be used, such as a placeholder.
	err error
}

func newSettings() *settings {
	return &settings{byKey: map[string]setting{}, taken: map[string]bool{}}
}

// add lays one source over the earlier ones.
func (s *settings) add(values map[string]string, file string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key := strings.ToLower(strings.TrimSpace(name))
		key = cmp.Or(aliases[key], key)
		added := setting{name: name, value: strings.TrimSpace(values[name]), file: file}
		if profile, rest, _ := strings.Cut(key, "."); strings.HasPrefix(profile, "%") && strings.HasPrefix(rest, "kafka.") {
			s.err = cmp.Or(s.err, added.errorf("is for one of Quarkus's profiles, and the lab cannot tell which you mean; copy that profile's lines to a file of their own, without the prefix %s", profile))
		}
		if earlier, ok := s.byKey[key]; ok && earlier.file == file && earlier.value != added.value && settingName.MatchString(key) {
			s.err = cmp.Or(s.err, added.errorf("disagrees with %s, which means the same; keep one of them", earlier.name))
		}
		s.byKey[key] = added
	}
}

// A placeholder is a whole value, for a real password may hold any of these signs.
var placeholder = regexp.MustCompile(`^(\{\{[\w .-]+\}\}|<[A-Za-z][A-Za-z _-]*>|\$\{([A-Z_][A-Z\d_]+|[\w.-]+:.+|[\w-]+(\.[\w-]+)+)\})(:\d+)?$`)

// take returns the strongest of some alternatives: the command line's, or else the first with a value.
func (s *settings) take(keys ...string) setting {
	var best setting
	var bestKey string
	for _, key := range keys {
		candidate, ok := s.byKey[key]
		if ok && (bestKey == "" || best.file != "" && candidate.file == "" || best.file == candidate.file && best.value == "") {
			best, bestKey = candidate, key
		}
	}
	if bestKey == "" {
		return setting{}
	}
	s.taken[bestKey] = true
	if placeholder.MatchString(best.value) {
		s.err = cmp.Or(s.err, best.unfilled(best.value))
	}
	if strings.ContainsRune(best.value, utf8.RuneError) {
		s.err = cmp.Or(s.err, best.errorf("has a character that is not UTF-8; save it as UTF-8"))
	}
	return best
}

// Anything else in a key's place may be a piece of a secret that lost its line.
var settingName = regexp.MustCompile(`^(acks|retries|debug|partitioner|log_level|[a-z]+(\.[a-z][a-z\d_-]*)+)$`)

// ShownName is a key that is safe to show.
func ShownName(key string) string {
	if !settingName.MatchString(strings.ToLower(key)) {
		return "text that is not a setting"
	}
	return key
}

func (s *settings) unused() []string {
	var names []string
	for key, unused := range s.byKey {
		if !s.taken[key] && !strings.HasPrefix(key, jaasOption) && (unused.value != "" || !settingName.MatchString(key)) {
			names = append(names, ShownName(key))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var trailingComment = regexp.MustCompile(`\s#`)

func (s setting) hasComment() bool {
	return s.name != "--bootstrap" && trailingComment.MatchString(s.value)
}

func (s setting) errorf(format string, args ...any) error {
	where := s.name
	if s.file != "" {
		where += " in " + s.file
	}
	hint := ""
	if s.hasComment() {
		hint = " (a # after a value does not start a comment, but is part of the value; move the comment to a line of its own)"
	}
	return fmt.Errorf("%s %s%s", where, fmt.Sprintf(format, args...), hint)
}

func (s setting) notOneOf(choices string) error {
	return s.errorf("is %s; it must be %s", excerpt(s.value), choices)
}

func (s setting) unfilled(text string) error {
	// Only the braces are sure not to be someone's odd password.
	if secret.IsName(s.name) && !strings.HasPrefix(text, "{{") {
		return s.errorf("is an unfilled placeholder; put the real value in its place (variables and config providers are not expanded)")
	}
	return s.errorf("has the unfilled placeholder %s; put the real value in its place", text)
}

var harmless = regexp.MustCompile(`^[\pL\pN_"'.:/\[\]-]{0,80}`)

// excerpt quotes the start of a bad value. It stops at the first sign of
// something else, which may be the next setting or a password in a URL.
func excerpt(value string) string {
	if strings.Contains(value, "@") {
		return "a value with an @"
	}
	start := harmless.FindString(value)
	if secret.IsName(start) {
		start, _, _ = strings.Cut(start, ":") // Here a colon may be a setting's, and not an address's.
	}
	if start != value {
		start += "…"
	}
	return "`" + start + "`"
}
