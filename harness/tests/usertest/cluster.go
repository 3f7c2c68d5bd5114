package usertest

import (
	"encoding/json"
	"slices"
	"strings"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
)

// UpStatus is the JSON of `status`.
type UpStatus struct {
	Up        bool
	Bootstrap string
	Nodes     []struct {
		ID, PID            int
		State              string
		Broker, Controller bool
	}
}

// Status runs `status`.
func (u *User) Status() UpStatus {
	var status UpStatus
	require.NoError(u.T, json.Unmarshal([]byte(u.Run(0, "status", "--format", "json").Stdout.String()), &status))
	return status
}

// BringUp boots a cluster for the length of a test, and returns its bootstrap addresses.
func (u *User) BringUp(flags ...string) string {
	u.T.Cleanup(func() { u.Run(0, "down") })
	u.Run(0, append([]string{"up"}, flags...)...)
	var status struct{ Bootstrap string }
	require.NoError(u.T, json.Unmarshal([]byte(u.Run(0, "status", "--format", "json").Stdout.String()), &status))
	return status.Bootstrap
}

// Children lists the program's direct children whose command line has the text.
func (i *Invocation) Children(text string) []*ps.Process {
	all, _ := (&ps.Process{Pid: int32(i.Cmd.Process.Pid)}).Children()
	return slices.DeleteFunc(all, func(p *ps.Process) bool {
		line, _ := p.Cmdline()
		return !strings.Contains(line, text)
	})
}

// MidRun starts a run, and returns once it has one result and is running workers.
func (u *User) MidRun(args ...string) *Invocation {
	run := u.Start(append([]string{"run", "order/per-key", "group/kill", "--client", "franz-go", "--out", "out"}, args...)...)
	Eventually(u.T, "a result and three workers", func() bool {
		return strings.Contains(run.Stderr.String(), "[1/2]") && len(run.Children("worker")) == 3
	})
	return run
}
