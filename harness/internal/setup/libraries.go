package setup

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"

	"kafkalab/harness/internal/driver"
	"kafkalab/harness/internal/driver/confluent"
	"kafkalab/harness/internal/driver/franz"
	"kafkalab/harness/internal/input"
)

// Libraries are the client libraries, by name.
var Libraries = map[string]driver.Library{driver.Franz: franz.Library{}, driver.Librdkafka: confluent.Library{}}

// ClientNames lists them in the order in which they are shown.
var ClientNames = []string{driver.Franz, driver.Librdkafka}

// ChosenClients reads the values of --client.
func ChosenClients(typedNames []string) ([]string, error) {
	var clients []string
	for _, typed := range typedNames {
		client, err := input.OneOf(typed, ClientNames)
		if err != nil {
			return nil, fmt.Errorf("--client: %w", err)
		}
		if !slices.Contains(clients, client) {
			clients = append(clients, client)
		}
	}
	return clients, nil
}

// release is set by the linker, in scripts/dist.sh.
var release string

// Version is the release's, or else what Go stamped from the repository's tag or commit.
func Version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// Versions has the lab's, Go's and each library's.
func Versions() map[string]string {
	all := map[string]string{"kafkalab": Version(), "go": runtime.Version()}
	for name, library := range Libraries {
		var err error
		if all[name], err = library.Version(); err != nil {
			all[name] = "(not in this build)"
		}
	}
	return all
}
