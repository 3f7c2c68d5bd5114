package secret

import (
	"regexp"
	"strings"
)

var (
	secretVariable = regexp.MustCompile(`(?i)token|passwd|_(pass|pwd|key)$`)
	urlPassword    = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+@`)
)

// IsVariable says whether an environment variable with this name holds a secret.
func IsVariable(name string) bool { return IsName(name) || secretVariable.MatchString(name) }

// InEnvironment lists the secrets among NAME=value entries. It leaves out values such as
// "true" or "3600", whose hiding would garble any text and protect nothing.
func InEnvironment(entries []string) (secrets []Text) {
	const shortest = 6
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); IsVariable(name) && len(value) >= shortest {
			secrets = append(secrets, Text(value))
		}
	}
	return secrets
}

// ScrubURLs hides the password in each URL that has one.
func ScrubURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlPassword.ReplaceAllString(text, "${1}"+Hidden+"@")
}
