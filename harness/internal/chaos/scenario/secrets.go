package scenario

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"kafkalab/harness/internal/base/secret"
)

// Hide names the secrets of the target's login. The app may know them too, and so may print them.
func (s *Scenario) Hide(login []secret.Text) { s.login = login }

// Scrubber returns a function that hides secrets in a line that the app wrote, or that names it.
func (s *Scenario) Scrubber() func(string) string {
	return scrubber(secret.ByLine(slices.Concat(s.knownSecrets(), s.App.possibleSecrets(s.Load.Command), s.Load.possibleSecrets())))
}

// fileScrubber hides only the login: the file has nothing of the app, and a variable such as ROUTING_KEY may have a word of the
// load for its value. It leaves a password such as "test" alone: it may be part of any word, and the file must still run.
func (s *Scenario) fileScrubber() func(string) string {
	return scrubber(secret.Telling(secret.ByLine(s.login)))
}

func scrubber(secrets []secret.Text) func(string) string {
	return func(text string) string { return secret.ScrubURLs(secret.Scrub(text, secrets...)) }
}

// knownSecrets are the login's, and the variables that look like secrets: the lab's own and the app's.
func (s *Scenario) knownSecrets() []secret.Text {
	entries := os.Environ()
	if s.App != nil {
		for name, value := range s.App.Env {
			entries = append(entries, name+"="+value)
		}
	}
	return append(secret.InEnvironment(entries), s.login...)
}

var (
	// inner finds the values inside a value: after an = or a colon, a URL's password, and after a flag of one letter.
	inner = regexp.MustCompile(`=["']?([^=&;,\s"']+)|:([^:@\s]+)@|^-\w(\w+)$`)
	// script matches a program's file even if it is not there, so that a mistyped name shows.
	script = regexp.MustCompile(`^[\w./-]+\.(py|js|ts|rb|sh|jar)$`)
	// word finds the other pieces of a value. One with a digit is no plain word, and so may be a token.
	word = regexp.MustCompile(`[^\s"'=&;,:@/{}]*\d[^\s"'=&;,:@/{}]*`)
)

// possibleSecrets is all that the file tells the app in its variables and arguments. Any of it may be a secret, whatever its name. It
// leaves out the names of flags and files, the text around placeholders that is too short to tell, and what the lab fills in.
func (a *App) possibleSecrets(loadCommand []string) (texts []secret.Text) {
	if a == nil {
		return nil
	}
	values := append(slices.Collect(maps.Values(a.Env)), a.Registry)
	for _, command := range [][]string{a.Command, a.Query, a.Check, loadCommand} {
		for _, argument := range command[min(1, len(command)):] {
			isFlag := strings.HasPrefix(argument, "--") && !strings.Contains(argument, "=")
			if !isFlag && !a.isFile(argument) && !script.MatchString(argument) {
				values = append(values, argument)
			}
		}
	}
	for _, value := range values {
		for _, part := range placeholder.Split(value, -1) {
			texts = append(texts, secret.Text(part))
			for _, found := range inner.FindAllStringSubmatch(part, -1) {
				texts = append(texts, secret.Text(found[1]+found[2]+found[3]))
			}
			for _, found := range word.FindAllString(part, -1) {
				if strings.ContainsFunc(found, unicode.IsLetter) {
					texts = append(texts, secret.Text(found))
				}
			}
		}
	}
	texts = secret.Telling(secret.ByLine(texts))
	for name, value := range a.Env {
		if secret.IsName(name) { // However short it is.
			texts = append(texts, secret.Text(value))
		}
	}
	return texts
}

// possibleSecrets is what an HTTP load may log in with: its headers that are the same for every record, and the values in its address.
func (l Load) possibleSecrets() (texts []secret.Text) {
	for name, value := range l.Headers {
		if l.URL != "" && !anyMark.MatchString(value) && !strings.EqualFold(name, "Content-Type") {
			texts = append(texts, secret.Text(value), secret.Text(value[strings.LastIndex(value, " ")+1:]))
		}
	}
	for _, found := range inner.FindAllStringSubmatch(l.URL, -1) {
		texts = append(texts, secret.Text(found[1]+found[2]))
	}
	return secret.Telling(texts)
}
