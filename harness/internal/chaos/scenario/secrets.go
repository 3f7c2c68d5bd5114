package scenario

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"kafkalab/harness/internal/base/secret"
)

// Hide names the secrets of the target's login. The app may know them too, and so may print them.
func (s *Scenario) Hide(login []secret.Text) { s.login = login }

// Scrubber returns a function that hides secrets in a line that the app wrote, or that names it.
func (s *Scenario) Scrubber() func(string) string {
	return scrubber(secret.ByLine(append(s.secrets(), s.App.given()...)))
}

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

// inner finds the values inside a value: after an = or a colon, and a URL's password.
var inner = regexp.MustCompile(`=([^=&;,\s]+)|:([^:@\s]+)@`)

// given is all that the file tells the app in its variables and arguments. Any of it may be a secret, whatever its name. It
// leaves out the names of flags and files, the text around placeholders that is too short to tell, and what the lab fills in.
func (a *App) given() (texts []secret.Text) {
	if a == nil {
		return nil
	}
	values := slices.Collect(maps.Values(a.Env))
	for _, command := range [][]string{a.Command, a.Output.Command} {
		for _, argument := range command[min(1, len(command)):] {
			isFlag := strings.HasPrefix(argument, "--") && !strings.Contains(argument, "=")
			if !isFlag && !a.isFile(argument) {
				values = append(values, argument)
			}
		}
	}
	for _, value := range values {
		for _, part := range anyMark.Split(value, -1) {
			texts = append(texts, secret.Text(part))
			for _, found := range inner.FindAllStringSubmatch(part, -1) {
				texts = append(texts, secret.Text(found[1]+found[2]))
			}
		}
	}
	return secret.Telling(secret.ByLine(texts))
}
