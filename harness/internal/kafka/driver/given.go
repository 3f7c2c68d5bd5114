package driver

import (
	"maps"
	"strconv"
	"time"
)

// Role is a kind of client.
type Role string

// The roles.
const (
	Producing Role = "producer"
	Consuming Role = "consumer"
)

// Settings are a client's, by Kafka's own names.
type Settings map[string]string

// Number is a setting's value, or zero if it has none.
func (s Settings) Number(name string) int {
	n, _ := strconv.ParseFloat(s[name], 64) // librdkafka's linger.ms may have a fraction.
	return int(n)
}

// Millis is the value of a setting that ends in .ms.
func (s Settings) Millis(name string) time.Duration {
	return time.Duration(s.Number(name)) * time.Millisecond
}

// With is a copy with some changes.
func (s Settings) With(changes Settings) Settings {
	changed := Settings{}
	maps.Copy(changed, s)
	maps.Copy(changed, changes)
	return changed
}

// Resolved is what a library makes of some settings.
type Resolved struct {
	// Effective is what is in force, defaults included. docs/reference/drivers.md lists the names that must be there.
	Effective Settings `json:"effective"`
	// Ignored has, for each setting that has no effect, the reason.
	Ignored map[string]string `json:"ignored,omitempty"`
}
