// Package franz adapts franz-go.
package franz

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

// Library is franz-go.
type Library struct{}

// Name is the library's name.
func (Library) Name() string { return driver.Franz }

// Traits is what the library has.
func (Library) Traits() []client.Trait {
	return []client.Trait{client.ShareGroups, client.TransactionsV2, client.GreedyAutoCommit}
}

// Version is the version that this build linked.
func (Library) Version() (string, error) {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "github.com/twmb/franz-go" {
				return module.Version, nil
			}
		}
	}
	return "unknown", nil
}

// NewClient connects a franz-go client. Everything in the lab that uses
// franz-go starts here, so that all of it reaches a cluster in the same way.
func NewClient(connection driver.Connection, options ...kgo.Opt) (*kgo.Client, error) {
	options, err := clientOptions(connection, options)
	if err != nil {
		return nil, err
	}
	return kgo.NewClient(options...)
}

func clientOptions(connection driver.Connection, options []kgo.Opt) ([]kgo.Opt, error) {
	secured, err := security(connection)
	return slices.Concat([]kgo.Opt{
		kgo.SeedBrokers(connection.Bootstrap...),
		kgo.ClientID(driver.ClientID),
		kgo.RetryBackoffFn(func(int) time.Duration { return driver.RetryBackoff }),
		// The default of 5 s would add that much to every leader change.
		kgo.MetadataMinAge(driver.RetryBackoff),
		kgo.DisableClientMetrics(),
	}, secured, options), err
}

// readBack asks the client what it holds for some options, by their names.
func readBack(client *kgo.Client, options ...string) map[string]string {
	settings := map[string]string{"RetryBackoffFn": driver.RetryBackoff.String()}
	for _, name := range append(options, "MetadataMinAge") {
		settings[name] = fmt.Sprint(client.OptValue(name))
	}
	return settings
}
