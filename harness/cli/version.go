package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/cluster"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the versions of the lab, its client libraries and its default Kafka",
		Example: "  kafkalab version",
		Args:    takes(0),
		Run: func(*cobra.Command, []string) {
			all := versions()
			for _, name := range append([]string{"kafkalab", "go"}, clientNames...) {
				fmt.Println(name, all[name])
			}
			fmt.Println("default Kafka", cluster.DefaultVersion)
		},
	}
}

// release is set by the linker, in scripts/dist.sh.
var release string

// version is the release's, or else what Go stamped from the repository's tag or commit.
func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

func versions() map[string]string {
	all := map[string]string{"kafkalab": version(), "go": runtime.Version()}
	for name, library := range libraries {
		var err error
		if all[name], err = library.Version(); err != nil {
			all[name] = "(not in this build)"
		}
	}
	return all
}
