package scenario

import (
	"os"

	"kafkalab/harness/internal/base/secret"
)

// Hide names the secrets of the target's login. The app may know them too, and so may print them.
func (s *Scenario) Hide(login []secret.Text) { s.login = login }

// Scrubber returns a function that hides secrets in a line that the app wrote, or that names it.
func (s *Scenario) Scrubber() func(string) string { return scrubber(s.secrets()) }

// fileScrubber leaves a password such as "test" alone: it may be part of any word, and the file must still run.
func (s *Scenario) fileScrubber() func(string) string { return scrubber(secret.Telling(s.secrets())) }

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
	return secret.ByLine(append(secret.InEnvironment(entries), s.login...))
}
