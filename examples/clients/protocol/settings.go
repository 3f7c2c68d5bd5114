package protocol

import (
	"cmp"
	"fmt"
	"strconv"
	"time"
)

// Settings remembers which settings a driver has read. The others are reported as ignored.
// Each method takes the library's default, and returns what is in force.
type Settings struct {
	given, effective map[string]string
	err              error
}

// Has says whether a setting is given.
func (s *Settings) Has(name string) bool { return s.given[name] != "" }

// Text reads a setting. With an empty default, one that is not given is not reported.
func (s *Settings) Text(name, standard string) string {
	value := cmp.Or(s.given[name], standard)
	if value != "" {
		s.effective[name] = value
	}
	return value
}

// Number reads a whole number.
func (s *Settings) Number(name string, standard int) int {
	n, err := strconv.Atoi(s.Text(name, strconv.Itoa(standard)))
	if err != nil {
		s.err = fmt.Errorf("%s must be a number: %w", name, err)
	}
	return n
}

// Millis reads a setting that ends in .ms.
func (s *Settings) Millis(name string, standard time.Duration) time.Duration {
	return time.Duration(s.Number(name, int(standard.Milliseconds()))) * time.Millisecond
}

// Flag reads true or false.
func (s *Settings) Flag(name string, standard bool) bool {
	return Choose(s, name, strconv.FormatBool(standard), map[string]bool{"true": true, "false": false})
}

// Choose reads one of a few words. Any other is something that the library does not have.
func Choose[T any](s *Settings, name, standard string, choices map[string]T) T {
	word := s.Text(name, standard)
	choice, has := choices[word]
	if !has && word != "" {
		s.err = Unsupported(fmt.Sprintf("the library has nothing for %s=%s", name, word))
	}
	return choice
}

func (s *Settings) resolved() (Answer, error) {
	ignored := map[string]string{}
	for name := range s.given {
		if _, read := s.effective[name]; !read {
			ignored[name] = "the library has no such option"
		}
	}
	return Answer{Effective: s.effective, Ignored: ignored}, s.err
}
