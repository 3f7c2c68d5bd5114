package setup

import (
	"runtime"
	"runtime/debug"

	"kafkalab/harness/internal/kafka/driver"
)

// release is set by the linker, in scripts/dist.sh and the Dockerfile.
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
func Versions(libraries map[string]driver.Library) map[string]string {
	all := map[string]string{"kafkalab": Version(), "go": runtime.Version()}
	for name, library := range libraries {
		var err error
		if all[name], err = library.Version(); err != nil {
			all[name] = "(not in this build)"
		}
	}
	return all
}
