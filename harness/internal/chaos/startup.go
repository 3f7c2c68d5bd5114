package chaos

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/watch"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/proxy"
)

const appActor = "app"

// setting is for a command of the app that is no instance.
func (r *trial) setting() app.Setting {
	return app.Setting{Names: r.names, Bootstrap: r.env.Route().Bootstrap}
}

// newWatch is nil where a proxy could keep the app from connecting: a container cannot reach one on loopback, and some logins do not pass it.
func (r *trial) newWatch() *watch.Watch {
	if r.App == nil || r.env.LacksLinks() != "" {
		return nil
	}
	c := r.env.Connection()
	remote := slices.ContainsFunc(c.Bootstrap, func(address string) bool {
		host, _, _ := net.SplitHostPort(address)
		return host != "localhost" && !net.ParseIP(host).IsLoopback()
	})
	needed := slices.ContainsFunc(r.Faults, func(f faults.Fault) bool { return f.When != "" || f.Who == faults.App && f.Linked() })
	switch {
	case !*cmp.Or(r.App.Watch, new(needed || !remote && c.SASL == nil)):
		return nil
	case r.App.Outputs == nil:
		return watch.New(r.t.Now, nil)
	}
	return watch.New(r.t.Now, r.identify)
}

func (r *trial) startApp() {
	if r.App == nil {
		return
	}
	r.t.Step("start %s of the app", english.Plural(r.App.Instances, "instance", ""))
	r.t.Record(history.Event{Type: history.Settings, Actor: appActor, Settings: map[string]string{"command": r.App.Name()}})
	ports := new(cluster.Ports)
	r.t.Cleanup(func(context.Context) error { ports.Release(); return nil })
	for i, name := range r.Instances() {
		port, err := ports.Reserve()
		r.t.Must(err)
		setting := app.Setting{Names: r.names, Bootstrap: r.bootstrapOf(name), Instance: i + 1, Port: port}
		r.instances = append(r.instances, r.program.Start(r.t, setting, r.crashed))
	}
}

// bootstrapOf puts the watch in front of an instance's link, so that it sees what the instance sends and gets, whatever a fault does behind it.
func (r *trial) bootstrapOf(instance string) []string {
	bootstrap := attempt.Env(r.routed(faults.App, instance)).Route().Bootstrap
	if r.watch == nil {
		return bootstrap
	}
	front, bootstrap, err := proxy.Divert(bootstrap, (*attempt.Attempt)(r.t).Break)
	r.t.Must(err)
	r.t.Cleanup(func(context.Context) error { front.Close(); return nil })
	r.watch.Add(instance, front, r.App.NewGroup)
	return bootstrap
}

func (r *trial) crashed(i *app.Instance, status string) {
	if !r.ready.Load() {
		(*attempt.Attempt)(r.t).Break(fmt.Errorf("the app did not start: it exited (%s) before the load began, and must keep running. %s", status, i.LastWords()))
		return
	}
	r.t.Record(history.Event{Type: history.Mark, Name: fates.CrashMark, Actor: i.Name()})
	r.tracker.example(fates.Crashed, "%s exited (%s) %s; see %s", i.Name(), status, r.when(), app.LogFile(i.Name()))
}
