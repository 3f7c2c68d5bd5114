package env

import (
	"errors"
	"regexp"
)

// DefaultPrefix starts the name of every topic and group.
const DefaultPrefix = "kafkalab-"

// Names is what a run's topics and groups start with: the prefix, then the run's id.
type Names struct{ Prefix, Run string }

// Kafka allows 249 of these characters in a topic's name, and the lab adds about 40.
var prefixForm = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,150}$`)

// CheckPrefix fails for a prefix that no topic could have.
func CheckPrefix(prefix string) error {
	if !prefixForm.MatchString(prefix) {
		return errors.New("that cannot start a topic's name; use 1 to 150 letters, digits, dots, dashes and underscores")
	}
	return nil
}
