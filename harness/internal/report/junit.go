package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/request"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
}

// drawJUnit gives an inconclusive result, and a run that did not finish, as
// errors: JUnit has no word for either, and a CI server must not show them green.
func drawJUnit(out io.Writer, folder *runfolder.Folder) error {
	suite := junitSuite{Name: title(&folder.Run), Time: folder.Seconds}
	shared := map[string]map[string]string{}
	for _, e := range experimentsOf(folder.Results) {
		shared[e.Name] = e.shared
	}
	for _, r := range folder.Results {
		c := junitCase{Name: junitName(r, shared[r.Experiment]), Class: r.Experiment, Time: r.Seconds, Output: checksAsText(r, request.Failed(folder.Target, r))}
		switch r.Outcome {
		case check.Fail:
			c.Failure = &junitNote{r.Reason}
			suite.Failures++
		case check.Error, check.Inconclusive:
			c.Error = &junitNote{fmt.Sprintf("%s: %s", r.Outcome, r.Reason)}
			suite.Errors++
		case check.Skip:
			c.Skipped = &junitNote{r.Reason}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	if !folder.Complete() {
		suite.Cases = append(suite.Cases, junitCase{
			Name: "the run finished", Class: "kafkalab", Error: &junitNote{fmt.Sprintf("the run is %s: %s. %s", folder.State, folder.Tally(), folder.Error)},
		})
		suite.Errors++
	}
	suite.Tests = len(suite.Cases)

	if _, err := io.WriteString(out, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(out)
	encoder.Indent("", " ")
	return encoder.Encode(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite})
}

// junitName is different for each result, or a CI server would merge the cells of a sweep.
func junitName(r runfolder.Result, shared map[string]string) string {
	r.Variant, r.Subject = "", "" // The parameters say the same.
	return strings.TrimSpace(r.Title() + " " + spellParams(r.Params, shared))
}

func checksAsText(r runfolder.Result, failed []request.Line) string {
	lines := []string{r.Claim}
	for _, f := range r.Findings {
		lines = append(lines, "finding: "+f.String())
	}
	if len(r.Params) > 0 {
		lines = append(lines, "parameters: "+spellParams(r.Params, nil))
	}
	for _, c := range r.Checks {
		lines = append(lines, c.String())
	}
	for _, line := range failed {
		lines = append(lines, line.Name+": "+line.Value)
	}
	return strings.Join(append(lines, "evidence: "+r.History), "\n")
}
