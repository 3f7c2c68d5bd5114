package diagnose

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Denied turns a broker's refusal to authorize a request into a Failure that
// gives the ACLs to grant. It returns any other error as it is.
func Denied(err error, prefix string) error {
	if failure := denial(err, prefix); failure != nil {
		return failure
	}
	return err
}

func denial(err error, prefix string) *Failure {
	prefixed := func(resource string) string {
		return fmt.Sprintf("--resource-pattern-type prefixed --%s %s", resource, prefix)
	}
	for _, grant := range []struct {
		refusal    *kerr.Error
		what, acls string
	}{
		{kerr.TopicAuthorizationFailed, "topics named " + prefix + "*", prefixed("topic") +
			" --operation Create --operation Delete --operation Read --operation Write --operation Alter --operation DescribeConfigs --operation AlterConfigs"},
		{kerr.GroupAuthorizationFailed, "groups named " + prefix + "*", prefixed("group") + " --operation Read --operation Delete --operation AlterConfigs"},
		{kerr.TransactionalIDAuthorizationFailed, "transactional ids named " + prefix + "*", prefixed("transactional-id") + " --operation Write"},
		{kerr.ClusterAuthorizationFailed, "the cluster", "--cluster --operation Describe --operation DescribeConfigs --operation Alter --operation IdempotentWrite"},
	} {
		if errors.Is(err, grant.refusal) {
			remedy := "have them granted: kafka-acls.sh --bootstrap-server HOST:PORT --add --allow-principal User:NAME " + grant.acls
			if grant.refusal != kerr.ClusterAuthorizationFailed {
				remedy = "pass a --topic-prefix that it has rights on, or " + remedy
			}
			return &Failure{ACL, fmt.Sprintf("the connection works, but its principal lacks rights on %s (%s)", grant.what, grant.refusal.Message), remedy}
		}
	}
	return nil
}
