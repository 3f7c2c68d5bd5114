package cli

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

var writeCommands = flag.String("write-commands", "", "write the commands and flags to this file, for `make release-snapshot`")

func TestReleasedCommandsAndFlagsAreKept(t *testing.T) {
	root := newRoot(nil)
	root.InitDefaultVersionFlag()
	current := factsOf(root)
	if *writeCommands != "" {
		require.NoError(t, os.WriteFile(*writeCommands, []byte(strings.Join(current, "\n")+"\n"), 0o644))
		return
	}
	released, err := os.ReadFile("../tests/released/testdata/commands.txt")
	require.NoError(t, err)
	for _, fact := range strings.Split(strings.TrimSpace(string(released)), "\n") {
		if !slices.Contains(current, fact) {
			t.Errorf("the release has this, and the program no longer does: %s", fact)
		}
	}
}

// factsOf has a line for each thing that a user's script may rely on, so that more may be added and none removed.
func factsOf(cmd *cobra.Command) []string {
	facts := []string{cmd.CommandPath()}
	add := func(format string, args ...any) {
		facts = append(facts, cmd.CommandPath()+" "+fmt.Sprintf(format, args...))
	}
	for _, word := range wordsOf(cmd, cmd.ValidArgsFunction) {
		add("accepts %s", word)
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		kind, initial := f.Value.Type(), f.DefValue
		switch {
		case strings.Contains(kind, "|"):
			kind = "choice"
		case kind == "func":
			kind = "string"
		case f.Name == "jobs" && initial == strconv.Itoa(3*runtime.NumCPU()):
			initial = "3 for each core"
		}
		add("--%s: %s, default %q", f.Name, kind, initial)
		if f.Shorthand != "" {
			add("--%s is also -%s", f.Name, f.Shorthand)
		}
		complete, _ := cmd.GetFlagCompletionFunc(f.Name)
		for _, word := range wordsOf(cmd, complete) {
			if f.Value.Set(word) == nil {
				add("--%s accepts %s", f.Name, word)
			}
		}
	})
	for _, child := range cmd.Commands() {
		facts = append(facts, factsOf(child)...)
	}
	return facts
}

// wordsOf is what the shell would offer, unless that is files.
func wordsOf(cmd *cobra.Command, complete cobra.CompletionFunc) []string {
	if complete != nil {
		if words, directive := complete(cmd, nil, ""); directive&cobra.ShellCompDirectiveNoFileComp != 0 {
			return words
		}
	}
	return nil
}
