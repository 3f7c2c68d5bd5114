package chaos

import (
	"fmt"
	"os"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/lab"
)

const appActor = "app"

// setting is for a command of the app that connects as t's clients do.
func (r *trial) setting(t *lab.T, instance int) app.Setting {
	s := app.Setting{Bootstrap: attempt.Env(t).Route().Bootstrap, Input: r.input.Name(), Group: r.group, Dir: t.File("app"), Instance: instance}
	if r.output != nil {
		s.Output = r.output.Name()
	}
	t.Must(os.MkdirAll(s.Dir, 0o777))
	return s
}

func (r *trial) startApp() {
	if r.App == nil {
		return
	}
	r.t.Step("start %s of the app", english.Plural(r.App.Instances, "instance", ""))
	r.t.Record(history.Event{Type: history.Settings, Actor: appActor, Settings: map[string]string{"command": r.App.Name()}})
	for i, name := range r.Instances() {
		r.instances = append(r.instances, r.program.Start(r.t, r.setting(r.routed(faults.App, name), i+1), r.crashed))
	}
}

func (r *trial) crashed(i *app.Instance, status string) {
	if !r.ready.Load() {
		(*attempt.Attempt)(r.t).Break(fmt.Errorf("the app did not start: it exited (%s) before the load began, and must keep running. %s", status, i.LastWords()))
		return
	}
	r.t.Record(history.Event{Type: history.Mark, Name: fates.CrashMark, Actor: i.Name()})
	r.tracker.example(fates.Crashed, "%s exited (%s) %s; see %s", i.Name(), status, r.when(), app.LogFile(i.Name()))
}
