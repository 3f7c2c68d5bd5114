package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
)

// createsItselfWithin is how long a topic may stay unknown after its first use.
const createsItselfWithin = 5 * time.Second

func (c *OpenCluster) createsByUse() bool { return c.LacksAPIs(kmsg.CreateTopics) != "" }

// createByUse makes a topic on a target without CreateTopics, and returns the number of partitions
// that it has beyond the plan's. If such topics are known not to fit the plan, it makes none,
// since the target may be unable to delete it.
func (c *OpenCluster) createByUse(ctx context.Context, name string, plan TopicPlan, mayHaveMore bool) (extra int, _ error) {
	lacking := c.LacksAPIs(kmsg.CreateTopics)
	if len(plan.Config) > 0 {
		return 0, lacking + ", so a topic cannot be given " + Lack(strings.Join(slices.Sorted(maps.Keys(plan.Config)), ", "))
	}
	unfit := func(partitions int) error {
		switch {
		case partitions == 0:
			return lacking + ", and its topics do not create themselves"
		case partitions < plan.Partitions || partitions > plan.Partitions && !mayHaveMore:
			return lacking + Lack(fmt.Sprintf(", and a topic that creates itself has %d partitions, not %d", partitions, plan.Partitions))
		}
		return nil
	}
	if known := c.selfMade.Load(); known != nil && unfit(*known) != nil {
		return 0, unfit(*known)
	}
	c.Admin.ShowOnly(name, math.MaxInt32) // Rehearsals use one name again and again.
	var made int
	err := await.Until(ctx, createsItselfWithin, func(ctx context.Context) error {
		partitions, err := c.Admin.CreateByUse(ctx, name)
		made = len(partitions)
		return err
	})
	if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return 0, cmp.Or(c.Denial(err), err)
	}
	c.selfMade.Store(&made)
	return made - plan.Partitions, unfit(made)
}

// MakeTopic is CreateTopic, but can also use a topic that has made itself with
// too many partitions. The attempt's later clients then go through a proxy that hides the others, until release.
func (e *Env) MakeTopic(ctx context.Context, name string, plan TopicPlan, broke func(error)) (release func(), _ error) {
	release = func() {}
	if !e.createsByUse() {
		return release, e.CreateTopic(ctx, name, plan)
	}
	e.mu.Lock()
	// A proxy would be measured too, and a link that is already open leads around it.
	mayHide := e.hiding != nil || !e.Quiet && e.LacksLinks() == "" && e.labels["link"] == 0
	e.mu.Unlock()
	extra, err := e.createByUse(ctx, name, plan, mayHide)
	if err != nil || extra == 0 {
		return release, err
	}
	e.Admin.ShowOnly(name, plan.Partitions)

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.hiding != nil {
		return release, nil
	}
	connection := e.OpenCluster.Connection()
	front, addresses, err := proxy.Divert(connection.Bootstrap, broke)
	if err != nil {
		return release, err
	}
	front.Rewrite(kmsg.Metadata, func(kmsg.Request) func(kmsg.Response) {
		return func(response kmsg.Response) { e.Admin.HidePartitions(response.(*kmsg.MetadataResponse)) }
	})
	connection.Bootstrap, e.hiding = addresses, &connection
	return front.Close, nil
}

// Connection is OpenCluster.Connection, or the way through the proxy that hides partitions.
func (e *Env) Connection() driver.Connection {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.hiding != nil {
		return *e.hiding
	}
	return e.OpenCluster.Connection()
}
