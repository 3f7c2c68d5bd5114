package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	secretVariable = regexp.MustCompile(`(?i)token|passwd|_(pass|pwd|key)$`)
	urlPassword    = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s"]+@`)
)

// IsVariable says whether an environment variable with this name holds a secret.
func IsVariable(name string) bool { return IsName(name) || secretVariable.MatchString(name) }

// InEnvironment lists the secrets among NAME=value entries. It leaves out values such as
// "true" or "3600", whose hiding would garble any text and protect nothing. Logs are scrubbed a line
// at a time, so each line of a value such as a private key is a secret of its own.
func InEnvironment(entries []string) (secrets []Text) {
	const shortest = 6
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); IsVariable(name) && len(line) >= shortest {
				secrets = append(secrets, Text(line))
			}
		}
	}
	// Scrub takes the first that matches, which must not be the mere beginning of another.
	slices.SortStableFunc(secrets, func(a, b Text) int { return len(b) - len(a) })
	return secrets
}

// ScrubURLs hides the password in each URL that has one.
func ScrubURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlPassword.ReplaceAllString(text, "${1}"+Hidden+"@")
}
