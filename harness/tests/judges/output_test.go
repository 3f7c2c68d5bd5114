package judges

// What a reader is shown of each kept history, over the whole catalogue.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/chart"
	"kafkalab/harness/internal/report/picture"
	"kafkalab/harness/lab"
)

func eachKept(t *testing.T, test func(*testing.T, *lab.Experiment, attempt, check.Verdict)) {
	t.Parallel()
	for _, e := range withClients {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			kept := load(t, filepath.Join("testdata", e.Name))
			test(t, e, kept, kept.judge(e))
		})
	}
}

func TestEveryCheckHasALabel(t *testing.T) {
	eachKept(t, func(t *testing.T, _ *lab.Experiment, _ attempt, v check.Verdict) {
		for _, c := range v.Checks {
			words, _, _ := strings.Cut(c.Title(), " ")
			assert.False(t, c.Kind != check.Precondition && strings.Contains(words, "_"), "give %s one of the experiment's Labels", c.Name)
		}
	})
}

var countsDamage = regexp.MustCompile(`(^|_)(lost|skipped|unprocessed|duplicated|repeated|out_of_order)$`)

// bugsOfFranzGo counts the findings that the release in the kept histories earns.
var bugsOfFranzGo = map[string]int{"group/late-join": 1}

func TestAPassThatCountsDamageHasAFinding(t *testing.T) {
	eachKept(t, func(t *testing.T, e *lab.Experiment, _ attempt, v check.Verdict) {
		for _, c := range v.Checks {
			if countsDamage.MatchString(c.Name) && c.Observed != "0" && c.Observed != "none" {
				assert.NotEmpty(t, v.Findings, "%s is %s", c.Name, c.Observed)
			}
		}
		assert.Len(t, v.Unplanned(), bugsOfFranzGo[e.Name], "the kept histories are franz-go's, on Kafka")
		for _, f := range v.Findings {
			assert.Regexp(t, `^[A-Z][^\n]*\.$`, f.Text)
			assert.NotContains(t, f.Text, "%!")
		}
	})
}

func (a attempt) pictures(t *testing.T) []chart.Chart {
	var text bytes.Buffer
	for _, event := range a.events {
		require.NoError(t, json.NewEncoder(&text).Encode(event))
	}
	folder := &runfolder.Folder{Dir: t.TempDir()}
	require.NoError(t, os.WriteFile(folder.Path("history.jsonl"), text.Bytes(), 0o600))
	return picture.Tell(folder, runfolder.Result{History: "history.jsonl"}).Charts
}

// A picture may show damage only as far as the verdict tells of it, in a check, a count or a finding.
func TestPicturesCountWhatTheirResultCounts(t *testing.T) {
	eachKept(t, func(t *testing.T, _ *lab.Experiment, kept attempt, v check.Verdict) {
		told := []string{"0"}
		for _, c := range v.Checks {
			told = append(told, strings.TrimSuffix(strings.Fields(c.Observed + " -")[0], ","))
		}
		for _, n := range v.Counts {
			told = append(told, fmt.Sprint(n))
		}
		for _, f := range v.Findings {
			told = append(told, fmt.Sprint(f.Count))
		}
		for _, c := range kept.pictures(t) {
			var once, twice, never int
			if _, err := fmt.Sscanf(c.Caption, "Processed once: %d. Twice or more: %d. Never: %d.", &once, &twice, &never); err != nil {
				continue
			}
			assert.Subset(t, told, []string{fmt.Sprint(twice), fmt.Sprint(never)}, "%s: %s", c.Title, c.Caption)
			for name, count := range map[string]int{"twice or more": twice, "never": never} {
				drawn := 0
				if at := slices.IndexFunc(c.Series, func(s chart.Series) bool { return s.Name == name }); at >= 0 {
					for _, span := range c.Series[at].Points {
						drawn += int(span[2] - span[0])
					}
				}
				assert.Equal(t, count, drawn, "%s: %s", c.Title, name)
			}
		}
	})
}

func TestPicturesShowTheirOwnFaults(t *testing.T) {
	eachKept(t, func(t *testing.T, _ *lab.Experiment, kept attempt, _ check.Verdict) {
		victims, groupOf := map[string]string{}, map[string]string{}
		for _, e := range kept.events {
			switch {
			case e.Type == history.Fault && !cluster.Action(e.Name).Restores():
				victims[e.Name+" "+e.Actor] = e.Actor
			case e.Type == history.Exit:
				victims["exit of "+e.Actor] = e.Actor
			case e.Type == history.Assign:
				groupOf[e.Actor] = e.Group
			}
		}
		for _, c := range kept.pictures(t) {
			groups := map[string]bool{}
			for _, band := range c.Bands {
				assert.Contains(t, victims, band.Label, c.Title)
				groups[groupOf[victims[band.Label]]] = true
			}
			if strings.HasPrefix(c.Title, "Who owned") {
				for _, owner := range c.Series {
					groups[groupOf[owner.Name]] = true
				}
				delete(groups, "")
				assert.LessOrEqual(t, len(groups), 1, "%s draws a fault of another group", c.Title)
			}
			if c.Title == "Latency over time" {
				for label := range victims {
					assert.True(t, slices.ContainsFunc(c.Bands, func(b chart.Band) bool { return b.Label == label }), "%s lacks %s", c.Title, label)
				}
			}
		}
	})
}

func TestTwoOrdersOfOneKeyAreDrawnDifferently(t *testing.T) {
	drawn := map[string][]chart.Series{}
	for _, c := range load(t, "testdata/order/retry-reorders").pictures(t) {
		drawn[c.Title] = c.Series
	}
	require.NotEmpty(t, drawn["The log: plain"])
	require.NotEmpty(t, drawn["The log: idempotent"])
	require.NotEqual(t, drawn["The log: plain"], drawn["The log: idempotent"])
}
