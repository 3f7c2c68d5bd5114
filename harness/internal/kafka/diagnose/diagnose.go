// Package diagnose finds the step at which a connection to a cluster fails.
//
// It speaks the protocol itself, one step at a time, because the client
// libraries retry, and report most of these failures as a closed connection.
package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"

	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/kafka/driver"
)

// Stage is a step of connecting.
type Stage string

// The stages, as messages name them.
const (
	DNS        Stage = "DNS"
	TCP        Stage = "TCP"
	TLS        Stage = "TLS"
	Protocol   Stage = "Kafka protocol"
	SASL       Stage = "SASL"
	Advertised Stage = "advertised listener"
	ACL        Stage = "ACL"
)

var stages = []Stage{DNS, TCP, TLS, Protocol, SASL, Advertised, ACL}

// Failure is a diagnosis. Its text holds no secret.
type Failure struct {
	Stage           Stage
	Problem, Remedy string
}

func (f *Failure) Error() string { return fmt.Sprintf("%s: %s; %s", f.Stage, f.Problem, f.Remedy) }

type checker struct {
	connection driver.Connection
	mechanism  sasl.Mechanism
	// resolver is nil for the system's.
	resolver *net.Resolver
	// patience is for the whole check. The steps take shares of it.
	patience time.Duration
}

const patience = 14 * time.Second

// Check connects to a bootstrap broker, logs in, and does the same with every
// broker that it advertises. It changes nothing, and ends within 15 s. What
// the login may do depends on the names that it uses: see Denied.
func Check(ctx context.Context, connection driver.Connection) error {
	return (&checker{connection: connection, patience: patience}).check(ctx)
}

func (c *checker) check(parent context.Context) error {
	if len(c.connection.Bootstrap) == 0 {
		return errors.New("no brokers are named; pass --bootstrap HOST:PORT")
	}
	if err := c.prepareLogin(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(parent, c.patience)
	defer cancel()
	if failure := c.firstFailure(ctx); failure != nil {
		return cmp.Or(context.Cause(parent), error(failure))
	}
	return nil
}

// firstFailure logs in to one bootstrap broker only, for a wrong password tried on each could lock the account.
func (c *checker) firstFailure(ctx context.Context) *Failure {
	first, failure := c.greetAny(ctx)
	if failure != nil {
		return failure
	}
	defer first.Close()
	if failure := c.logIn(ctx, first); failure != nil {
		return failure
	}
	cluster, failure := c.describe(ctx, first)
	if failure != nil {
		return failure
	}
	return c.visitAll(ctx, cluster, first.address)
}

// greetAny returns the first bootstrap broker to answer, or else the failure of the one that got furthest.
func (c *checker) greetAny(ctx context.Context) (*link, *Failure) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	links := make(chan *link, len(c.connection.Bootstrap))
	failures := make([]*Failure, len(c.connection.Bootstrap))
	var greetings sync.WaitGroup
	for i, address := range c.connection.Bootstrap {
		greetings.Go(func() {
			var l *link
			if l, failures[i] = c.greet(ctx, address); l != nil {
				links <- l
				cancel()
			}
		})
	}
	greetings.Wait()
	close(links)
	first := <-links
	for late := range links {
		_ = late.Close()
	}
	if first != nil {
		return first, nil
	}
	return nil, slices.MaxFunc(failures, func(a, b *Failure) int {
		return slices.Index(stages, a.Stage) - slices.Index(stages, b.Stage)
	})
}

func (c *checker) visitAll(ctx context.Context, cluster *kmsg.MetadataResponse, bootstrap string) *Failure {
	if len(cluster.Brokers) == 0 {
		return &Failure{Advertised, bootstrap + " answers, but lists no brokers", "wait for the cluster to finish starting, and check that this is a broker's port, not a controller's"}
	}
	failures := make([]*Failure, len(cluster.Brokers))
	var visits sync.WaitGroup
	for i, broker := range cluster.Brokers {
		visits.Go(func() {
			address := net.JoinHostPort(text.Plain(broker.Host), strconv.Itoa(int(broker.Port)))
			if failure := c.visit(ctx, address, cluster.ClusterID); failure != nil {
				failure.Problem = fmt.Sprintf("%s answers, but sends clients to broker %d at %s, and that fails (%s: %s)", bootstrap, broker.NodeID, address, failure.Stage, failure.Problem)
				if failure.Stage != TLS && failure.Stage != SASL {
					failure.Remedy = "set that broker's advertised.listeners to an address that this machine can reach, or run the lab inside the cluster's network (a tunnel to the bootstrap address alone is not enough)"
				}
				failure.Stage, failures[i] = Advertised, failure
			}
		})
	}
	visits.Wait()
	return cmp.Or(failures...)
}

func (c *checker) visit(ctx context.Context, address string, clusterID *string) *Failure {
	l, failure := c.connect(ctx, address)
	if failure != nil {
		return failure
	}
	defer l.Close()
	cluster, failure := c.describe(ctx, l)
	if failure == nil && clusterID != nil && cluster.ClusterID != nil && *clusterID != *cluster.ClusterID {
		return &Failure{Stage: Protocol, Problem: "it belongs to another cluster"}
	}
	return failure
}

// describe is the first request that a listener with SASL answers only after a login.
func (c *checker) describe(ctx context.Context, l *link) (*kmsg.MetadataResponse, *Failure) {
	cluster, err := l.metadata(ctx)
	if err == nil {
		return cluster, nil
	}
	if c.connection.SASL == nil {
		if failure := c.wantsLogin(ctx, l.address); failure != nil {
			return nil, failure
		}
	}
	return nil, &Failure{Protocol, fmt.Sprintf("%s did not describe its cluster (%s)", l.address, brief(err)), "check that this is a broker's port, not a controller's, and see the broker's log"}
}
