package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	secretVariable = regexp.MustCompile(`(?i)token|passwd|passphrase|apikey|_(pass|pwd|key)$|(^|_)(auth|dsn)$`)
	urlPassword    = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s"]+@`)
	namedValue     = regexp.MustCompile(`(?i)((?:password|passwd|passphrase|secret)=["']?)[^\s&;"']+`)
)

// IsVariable says whether an environment variable with this name holds a secret.
func IsVariable(name string) bool { return IsName(name) || secretVariable.MatchString(name) }

// InEnvironment lists the secrets among NAME=value entries, line by line, without those that Telling leaves out.
func InEnvironment(entries []string) (secrets []Text) {
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); IsVariable(name) {
			secrets = append(secrets, Text(value))
		}
	}
	return Telling(ByLine(secrets))
}

// Telling keeps the secrets that are long enough to recognise. It leaves out
// values such as "true" or "3600", whose hiding would garble any text.
func Telling(secrets []Text) []Text {
	const shortest = 6
	return slices.DeleteFunc(slices.Clone(secrets), func(s Text) bool { return len(s) < shortest })
}

// ByLine is for text that is scrubbed a line at a time: each line of a private key is then a secret of its own.
func ByLine(secrets []Text) (lines []Text) {
	for _, s := range secrets {
		for line := range strings.Lines(string(s)) {
			lines = append(lines, Text(strings.TrimSpace(line)))
		}
	}
	// Scrub takes the first that matches, which must not be the mere beginning of another.
	slices.SortStableFunc(lines, func(a, b Text) int { return len(b) - len(a) })
	return lines
}

// ScrubURLs hides the password in each URL or connection string that has one.
func ScrubURLs(text string) string {
	if strings.Contains(text, "=") {
		text = namedValue.ReplaceAllString(text, "${1}"+Hidden)
	}
	if !strings.Contains(text, "://") {
		return text
	}
	return urlPassword.ReplaceAllString(text, "${1}"+Hidden+"@")
}
