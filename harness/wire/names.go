package wire

import (
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/lab"
)

// TopicName is a name that no topic has, and that ends in a label and a number. If
// a request makes that topic on a cluster that outlives the run, the run deletes it.
func TopicName(t *lab.T, label string) string { return claim(t, cleanup.Topic, label) }

// GroupName is the same for a group.
func GroupName(t *lab.T) string { return claim(t, cleanup.Group, "group") }

// TransactionalID is one that no other attempt has.
func TransactionalID(t *lab.T) string {
	target := attempt.Env(t)
	return target.TransactionalID(target.Label("transactions"))
}

func claim(t *lab.T, kind cleanup.Kind, label string) string {
	target := attempt.Env(t)
	name, err := target.Name(kind, target.Label(label))
	t.Must(err)
	return name
}
