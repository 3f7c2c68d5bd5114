package broken

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestThePageListsTheDefects(t *testing.T) {
	page := string(must(os.ReadFile("../../../docs/contributing/broken-targets.md")))
	for _, trials := range [][]trial{onKfake, onKafka} {
		var table strings.Builder
		table.WriteString("| The target | How it is made | Experiment | Check that fails | It observes |\n|---|---|---|---|---|\n")
		for _, trial := range trials {
			for _, d := range trial.defects {
				fmt.Fprintf(&table, "| %s | %s. | `%s` | `%s` | `%s` |\n", d.name, d.how, trial.experiment, d.check, d.observed)
			}
		}
		require.True(t, strings.Contains(page, table.String()+"\n"), "docs/contributing/broken-targets.md must have this table:\n%s", &table)
	}
}
