package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/admin"
)

// find is those of the items that are on the cluster, and those that this login may not see.
// It leaves out what the cluster has no way to delete: groups expire by themselves, and the run has said that its topics stay.
func (m *Manifest) find(ctx context.Context, client *admin.Client) (existing, hidden []Item, _ error) {
	cluster, err := client.Describe(ctx)
	if err != nil {
		return nil, nil, err
	}
	items, err := withDerived(ctx, client, m.Items())
	if err != nil {
		return nil, nil, err
	}
	for _, item := range items {
		exists, needs := client.TopicExists, []kmsg.Key{kmsg.DeleteTopics}
		if item.Kind == Group {
			exists, needs = client.GroupExists, []kmsg.Key{kmsg.DescribeGroups, kmsg.DeleteGroups}
		}
		if cluster.Missing(needs...) != nil {
			continue
		}
		switch found, err := exists(ctx, item.Name); {
		case errors.Is(err, kerr.TopicAuthorizationFailed), errors.Is(err, kerr.GroupAuthorizationFailed):
			hidden = append(hidden, item)
		case err != nil:
			return nil, nil, fmt.Errorf("looking for %s %s: %w", item.Kind, item.Name, err)
		case found:
			existing = append(existing, item)
		}
	}
	return existing, hidden, nil
}

// withDerived replaces each Derived item with the topics that it stands for.
func withDerived(ctx context.Context, client *admin.Client, noted []Item) (items []Item, err error) {
	var topics []string
	for _, item := range noted {
		if item.Kind != Derived {
			items = append(items, item)
			continue
		}
		if topics == nil {
			if topics, err = client.Topics(ctx); err != nil {
				return nil, fmt.Errorf("looking for the topics that the app made: %w", err)
			}
		}
		for _, name := range topics {
			if derived := (Item{Topic, name}); strings.Contains(name, item.Name) && !slices.Contains(noted, derived) && !slices.Contains(items, derived) {
				items = append(items, derived)
			}
		}
	}
	return items, nil
}

// unseen is the error for items that may still be there, if there are any.
func (m *Manifest) unseen(hidden []Item) error {
	if len(hidden) == 0 {
		return nil
	}
	var names []string
	for _, item := range hidden {
		names = append(names, fmt.Sprint(item.Kind, " ", item.Name))
	}
	return fmt.Errorf("this login may not see %s; clean with one that may, or remove %s if they are gone", strings.Join(names, ", "), m.path)
}

// deleteItems removes items from the cluster, and returns those that it could.
func deleteItems(ctx context.Context, client *admin.Client, items []Item) (deleted []Item, failures error) {
	for _, item := range items {
		remove := client.DeleteTopic
		if item.Kind == Group {
			remove = client.DeleteGroup
		}
		if err := remove(ctx, item.Name); err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		deleted = append(deleted, item)
	}
	return deleted, failures
}

// Sweep deletes all that is left of the items, and then the manifest. If it
// cannot, it keeps the manifest.
func (m *Manifest) Sweep(ctx context.Context, client *admin.Client) error {
	existing, hidden, err := m.find(ctx, client)
	if err == nil {
		_, err = deleteItems(ctx, client, existing)
		// A run may go on without rights on groups, and then has made none. It has seen its topics.
		err = errors.Join(err, m.unseen(slices.DeleteFunc(hidden, func(item Item) bool { return item.Kind == Group })))
	}
	if err != nil {
		return errors.Join(fmt.Errorf("some of what the run made is still on the target; `kafkalab clean` with the same target removes it: %w", err), m.Keep())
	}
	return m.Remove()
}

// Cleaning is what Clean did.
type Cleaning struct {
	// Items were deleted, or would be.
	Items []Item
	// Running and Elsewhere count the manifests of live runs, and of other clusters.
	Running, Elsewhere int
}

// Clean deletes what ended runs left on the cluster at these addresses.
func Clean(ctx context.Context, client *admin.Client, bootstrap []string, dryRun bool) (Cleaning, error) {
	cluster, err := client.Describe(ctx)
	if err != nil {
		return Cleaning{}, err
	}
	abandoned, running, failures := takeOver()
	cleaning := Cleaning{Running: running}
	for _, m := range abandoned {
		if len(m.items) > 0 && m.Owner.ClusterID != cluster.ID {
			cleaning.Elsewhere++
			failures = errors.Join(failures, m.Keep())
			continue
		}
		items, hidden, err := m.find(ctx, client)
		// Cluster ids are not unique: Docker images ship with one. If neither the
		// address nor any item confirms this cluster, the manifest may be another's.
		ours := len(m.items) == 0 || len(items) > 0 ||
			slices.ContainsFunc(bootstrap, func(address string) bool { return slices.Contains(m.Owner.Bootstrap, address) })
		if !ours {
			cleaning.Elsewhere++
		}
		if err == nil && !dryRun {
			items, err = deleteItems(ctx, client, items)
		}
		err = errors.Join(err, m.unseen(hidden))
		cleaning.Items = append(cleaning.Items, items...)
		release := m.Keep
		if err == nil && !dryRun && ours {
			release = m.Remove
		}
		failures = errors.Join(failures, err, release())
	}
	return cleaning, failures
}
