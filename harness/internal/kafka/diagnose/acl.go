package diagnose

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/internal/kafka/driver"
)

// CheckAccess fails if the login may not even see topics whose names start with
// prefix. It only reads, so the lack of one operation, such as Create, shows
// later: see Denied.
func CheckAccess(ctx context.Context, connection driver.Connection, prefix string) error {
	c := &checker{connection: connection, patience: patience}
	return c.withBroker(ctx, func(ctx context.Context, l *link) *Failure {
		// Any other trouble is for Check, or for the request that it spoils, to report.
		if cluster, err := l.metadata(ctx, prefix+"access-check"); err == nil && len(cluster.Topics) == 1 {
			return denial(kerr.ErrorForCode(cluster.Topics[0].ErrorCode), prefix)
		}
		return nil
	})
}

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
		{kerr.GroupAuthorizationFailed, "groups named " + prefix + "*", prefixed("group") + " --operation Read --operation Delete"},
		{kerr.TransactionalIDAuthorizationFailed, "transactional ids named " + prefix + "*", prefixed("transactional-id") + " --operation Write"},
		{kerr.ClusterAuthorizationFailed, "the cluster", "--cluster --operation Describe --operation DescribeConfigs --operation IdempotentWrite"},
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
