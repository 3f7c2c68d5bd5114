// Package franz adapts franz-go.
package franz

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

// Library is franz-go.
type Library struct{}

// Name is the library's name.
func (Library) Name() string { return driver.Franz }

// Traits is what the library has.
func (Library) Traits() []client.Trait {
	return append([]client.Trait{client.ShareGroups, client.TransactionsV2, client.GreedyAutoCommit}, driver.LinkedTraits...)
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

// NewClient connects a client for the lab's own requests. It opens with version 0 of
// ApiVersions, which every broker answers, and so does not learn the feature levels.
func NewClient(connection driver.Connection, options ...kgo.Opt) (*kgo.Client, error) {
	connection.Handshake = new(int16(0))
	return NewOrdinaryClient(connection, options...)
}

// NewOrdinaryClient connects a client that opens as an application's would, up to connection.Handshake.
func NewOrdinaryClient(connection driver.Connection, options ...kgo.Opt) (*kgo.Client, error) {
	options, err := clientOptions(connection, options)
	if err != nil {
		return nil, err
	}
	return kgo.NewClient(options...)
}

func clientOptions(connection driver.Connection, options []kgo.Opt) ([]kgo.Opt, error) {
	secured, err := security(connection)
	versions := kversion.Stable()
	if connection.Handshake != nil {
		versions.SetMaxKeyVersion(kmsg.ApiVersions.Int16(), *connection.Handshake)
	}
	if hear := retryLog(connection.OnRetry); hear != nil {
		options = append(slices.Clip(options), kgo.WithLogger(hear), kgo.WithHooks(hear))
	}
	shared := []kgo.Opt{kgo.MaxVersions(versions), kgo.SeedBrokers(connection.Bootstrap...), kgo.ClientID(driver.ClientID)}
	if connection.Given == nil {
		// The default age of 5 s would add that much to every leader change.
		shared = append(shared, kgo.RetryBackoffFn(func(int) time.Duration { return driver.RetryBackoff }), kgo.MetadataMinAge(driver.RetryBackoff), kgo.DisableClientMetrics())
	}
	return slices.Concat(shared, secured, options), err
}

// readBack asks the client what it holds for some options, by their names.
func readBack(client *kgo.Client, options ...string) map[string]string {
	settings := map[string]string{"RetryBackoffFn": client.OptValue("RetryBackoffFn").(func(int) time.Duration)(1).String()}
	for _, name := range append(options, "MetadataMinAge") {
		settings[name] = fmt.Sprint(client.OptValue(name))
	}
	return settings
}
