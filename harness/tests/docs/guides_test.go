package docs

import (
	"flag"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

var runGuides = flag.Bool("guides", false, "run the guides' commands, as make test-guides does")

func blocksOf(page, language string) (blocks []string) {
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

func TestTheGuidesQuoteGoAsTheSourceHasIt(t *testing.T) {
	sources := strings.Join(slices.Collect(maps.Values(filesWith(t, ".", ".go"))), "")
	for path, page := range filesWith(t, "docs/guides", ".md") {
		for _, code := range blocksOf(page, "go") {
			assert.True(t, strings.Contains(sources, code), "%s quotes:\n%s", path, code)
		}
	}
}

func TestTheGuidesUseFlagsThatTheCommandsHave(t *testing.T) {
	u, helps := usertest.New(t), map[string]string{}
	for path, page := range filesWith(t, "docs/guides", ".md") {
		for _, typed := range regexp.MustCompile("bin/kafkalab (\\w+)([^`#\\n]*)").FindAllStringSubmatch(page, -1) {
			command := typed[1]
			if helps[command] == "" {
				helps[command] = u.Run(0, command, "--help").Stdout.String()
			}
			for _, name := range regexp.MustCompile(` --[\w-]+`).FindAllString(typed[2], -1) {
				assert.True(t, strings.Contains(helps[command], name+" "), "%s gives %s the flag%s", path, command, name)
			}
		}
	}
	require.NotEmpty(t, helps)
}

// Each guide gets one shell, in a copy of the repository. A command must exit with 0, unless its comment says "exits with 1".
func TestTheGuidesCommandsRun(t *testing.T) {
	if !*runGuides {
		t.Skip("it takes minutes; see make test-guides")
	}
	u := usertest.New(t)
	said, err := exec.Command("sh", "-c", `cd "$0" && git ls-files -z | tar -c --null -T - | tar -x -C "$1"`, root, u.Dir).CombinedOutput()
	require.NoError(t, err, "%s", said)
	guides := filesWith(t, "docs/guides", ".md")
	for _, path := range slices.Sorted(maps.Keys(guides)) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			script := `trap 'bin/kafkalab down' EXIT` + "\n"
			for line := range strings.Lines(strings.Join(blocksOf(guides[path], "sh"), "")) {
				status := 0
				if strings.Contains(line, "# exits with 1") {
					status = 1
				}
				if strings.TrimSpace(line) != "" {
					script += fmt.Sprintf("%s[ $? = %d ] || exit 9\n", line, status)
				}
			}
			require.Contains(t, script, "exit 9", "a guide has commands to run")
			u.In(t).Command("bash", "-xc", script).Start().Exits(0)
		})
	}
}
