package env

import (
	"errors"
	"fmt"
	"regexp"

	"kafkalab/harness/internal/cluster/cleanup"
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

func (c *OpenCluster) qualified(name string) string { return c.names.Prefix + c.names.Run + "-" + name }

// Claim gives the full name for a new topic or group, once it is in the manifest.
func (c *OpenCluster) Claim(kind cleanup.Kind, name string) (string, error) {
	name = c.qualified(name)
	if c.manifest == nil {
		return name, nil
	}
	return name, c.manifest.Note(cleanup.Item{Kind: kind, Name: name})
}

// ClaimDerived makes the run delete the topics that a user's app names after one of the run's own names.
func (c *OpenCluster) ClaimDerived(name string) error {
	if c.manifest == nil {
		return nil
	}
	return c.manifest.Note(cleanup.Item{Kind: cleanup.Derived, Name: name})
}

// Label gives the short name of the attempt's next topic, group or producer: "topic-1".
func (u *Usage) Label(kind string) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.labels == nil {
		u.labels = map[string]int{}
	}
	u.labels[kind]++
	return fmt.Sprintf("%s-%d", kind, u.labels[kind])
}

// Name turns a label into a name on the cluster, which is in the manifest.
func (e *Env) Name(kind cleanup.Kind, label string) (string, error) {
	if e.Rehearsal && kind == cleanup.Topic && e.createsByUse() {
		return e.Claim(kind, "probe") // It stays empty, and may be impossible to delete.
	}
	return e.Claim(kind, fmt.Sprintf("%d-%s", e.Number, label))
}

// TransactionalID turns a label into an id that no other attempt has, unless it
// is empty. It is not in the manifest: Kafka cannot delete one, and expires it by itself.
func (e *Env) TransactionalID(label string) string {
	if label == "" {
		return ""
	}
	return e.qualified(fmt.Sprintf("%d-%s", e.Number, label))
}
