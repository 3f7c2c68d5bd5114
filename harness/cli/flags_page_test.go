package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write the page of flags, for `make docs`")

func TestThePageOfFlagsIsCurrent(t *testing.T) {
	const path = "../../docs/reference/flags.md"
	var page strings.Builder
	page.WriteString("<!-- Written by `make docs`, from each command's help. Edit the commands, not this page. -->\n\n# Flags\n")
	for _, cmd := range newRoot(nil).Commands() {
		if cmd.Hidden {
			continue
		}
		if jobs := cmd.Flags().Lookup("jobs"); jobs != nil {
			jobs.DefValue = "3 for each core"
		}
		fmt.Fprintf(&page, "\n## %s\n\n%s.\n\n```\n%s\n%s```\n", cmd.Name(), cmd.Short, cmd.UseLine(), cmd.Flags().FlagUsages())
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(page.String()), 0o644))
	}
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, page.String(), string(written), "run `make docs`, and commit the page")
}
