package scenario

import (
	"os"
	"slices"
	"strings"

	"kafkalab/harness/internal/secret"
)

// Hide names the secrets of the target's login. The app may know them too, and so may print them.
func (s *Scenario) Hide(login []secret.Text) { s.login = login }

// Scrubber returns a function that hides secrets in a line that the app wrote, or that names it.
func (s *Scenario) Scrubber() func(string) string { return scrubber(s.secrets()) }

// fileScrubber leaves a password such as "test" alone: it may be part of any word, and the file must still run.
func (s *Scenario) fileScrubber() func(string) string {
	const shortest = 6
	return scrubber(slices.DeleteFunc(s.secrets(), func(text secret.Text) bool { return len(text) < shortest }))
}

func scrubber(secrets []secret.Text) func(string) string {
	return func(text string) string { return secret.ScrubURLs(secret.Scrub(text, secrets...)) }
}

func (s *Scenario) secrets() []secret.Text {
	entries := os.Environ()
	if s.App != nil {
		for name, value := range s.App.Env {
			entries = append(entries, name+"="+value)
		}
	}
	secrets := secret.InEnvironment(entries)
	// Logs are scrubbed a line at a time, and a private key has many.
	for _, text := range s.login {
		for line := range strings.Lines(string(text)) {
			secrets = append(secrets, secret.Text(strings.TrimSpace(line)))
		}
	}
	// Scrub takes the first that matches, which must not be the mere beginning of another.
	slices.SortStableFunc(secrets, func(a, b secret.Text) int { return len(b) - len(a) })
	return secrets
}
