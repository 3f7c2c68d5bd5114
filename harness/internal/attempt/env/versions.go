package env

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/cluster"
)

// versions is what was last seen of each node. It outlasts an attempt, so that a change between two is told in the next.
type versions struct {
	mu     sync.Mutex
	looked time.Time
	nodes  map[int32]*nodeVersion
}

type nodeVersion struct {
	name                     string
	apis, features, defaults map[string]string
}

// VersionInterval is how often the brokers are asked, however many attempts watch them.
const VersionInterval = time.Second

// KnownVersions has an event for each node that has been looked at.
func (c *OpenCluster) KnownVersions() (events []history.Event) {
	c.versions.mu.Lock()
	defer c.versions.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(c.versions.nodes)) {
		events = append(events, versionEvent(id, c.versions.nodes[id].name))
	}
	return events
}

func versionEvent(id int32, name string) history.Event {
	return history.Event{Type: history.Version, Actor: cluster.Name(id), Name: name, Settings: map[string]string{}}
}

// ChangedVersions has an event for each node that answers, and is new or differs from the last look.
// Text has the version that it had, if that was another. It does not look if the last look is younger than notSince.
func (c *OpenCluster) ChangedVersions(ctx context.Context, notSince time.Duration) (events []history.Event) {
	v := &c.versions
	v.mu.Lock()
	defer v.mu.Unlock()
	if time.Since(v.looked) < notSince {
		return nil
	}
	v.looked = time.Now()
	if v.nodes == nil {
		v.nodes = map[int32]*nodeVersion{}
	}
	nodes, _ := c.Cluster.Nodes(ctx) // The next look may do better.
	for _, n := range nodes {
		before := v.nodes[n.ID]
		now := c.versionOf(ctx, n, before)
		if now == nil {
			continue
		}
		e := versionEvent(n.ID, now.name)
		v.nodes[n.ID] = now
		if before != nil {
			addChanges(e.Settings, "API ", before.apis, now.apis, true)
			addChanges(e.Settings, "feature ", before.features, now.features, true)
			addChanges(e.Settings, "default ", before.defaults, now.defaults, false) // Settings come and go by the dozen.
			if before.name != now.name {
				e.Text = before.name
			}
		}
		if before == nil || e.Text != "" || len(e.Settings) > 0 {
			events = append(events, e)
		}
	}
	return events
}

func (c *OpenCluster) versionOf(ctx context.Context, n cluster.Node, before *nodeVersion) *nodeVersion {
	if !n.Broker {
		return &nodeVersion{name: n.Version}
	}
	ctx, cancel := context.WithTimeout(ctx, VersionInterval)
	defer cancel()
	release, err := c.Admin.ReleaseOf(ctx, n.ID)
	// A broker that is starting answers before it has heard of the features.
	if err != nil || before != nil && len(before.features) > 0 && len(release.Features) == 0 {
		return nil
	}
	now := &nodeVersion{name: cmp.Or(n.Version, release.Guess), apis: release.APIs, features: release.Features}
	if before != nil && before.name == now.name && maps.Equal(before.apis, now.apis) {
		now.defaults = before.defaults
		return now
	}
	now.defaults, _ = c.Admin.Defaults(ctx, n.ID) // A login may not be allowed to see them.
	if ctx.Err() != nil {
		return nil
	}
	return now
}

func addChanges(changes map[string]string, kind string, before, after map[string]string, orAbsent bool) {
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
		old, had := before[name]
		now, has := after[name]
		if old != now && (orAbsent || had && has) {
			changes[kind+name] = cmp.Or(old, "none") + " → " + cmp.Or(now, "none")
		}
	}
}
