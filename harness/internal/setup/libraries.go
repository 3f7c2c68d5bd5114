package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"kafkalab/harness/internal/bench/batch"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/confluent"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/driver/java"
	"kafkalab/harness/internal/kafka/driver/program"
	"kafkalab/harness/internal/kafka/traffic"
)

// Linked are the client libraries that are part of the lab, by name.
var Linked = map[string]driver.Library{driver.Franz: franz.Library{}, driver.Librdkafka: confluent.Library{}}

// DefaultClients lists them in the order in which they are shown.
var DefaultClients = []string{driver.Franz, driver.Librdkafka}

// ClientNames are the values of --client that need nothing more.
var ClientNames = []string{driver.Franz, driver.Librdkafka, driver.Java}

// ClientForms is for the help of --client.
const ClientForms = "franz-go, librdkafka, java, java@VERSION or exec:PROGRAM"

// Engines are what bench can send with: the libraries, and the lab's own.
var Engines = map[string]traffic.Engine{batch.Name: batch.Engine{}, driver.Franz: franz.Library{}, driver.Librdkafka: confluent.Library{}}

// ChooseEngines is Engines, with Java installed if it is among the names. A plan needs none.
func (o *Options) ChooseEngines(ctx context.Context, names []string, planning bool) (map[string]traffic.Engine, error) {
	engines := maps.Clone(Engines)
	if !slices.Contains(names, driver.Java) {
		return engines, nil
	}
	_, err := o.ChooseClients(ctx, []string{driver.Java}, planning)
	if installed, is := o.drivers[driver.Java].(*program.Library); is && !planning {
		engines[driver.Java] = java.Engine(installed)
	}
	return engines, err
}

// WorkerEngine is the engine of that name, in a pod of bench --kube.
func WorkerEngine(ctx context.Context, name string) (traffic.Engine, error) {
	if name == driver.Java {
		return java.EngineOfImage(ctx)
	}
	if Engines[name] == nil {
		return nil, fmt.Errorf("this image has no engine called %q; use the image of the same kafkalab that started the run", name)
	}
	return Engines[name], nil
}

// Libraries are the linked ones, and those that ChooseClients has found.
func (o *Options) Libraries() map[string]driver.Library {
	all := maps.Clone(Linked)
	maps.Copy(all, o.drivers)
	return all
}

// ChooseClients reads the values of --client, and returns the clients' names. It starts each
// driver once, to learn its name. Unless it is only planning, it fetches and builds Java's.
func (o *Options) ChooseClients(ctx context.Context, values []string, planning bool) (names []string, _ error) {
	o.drivers, o.typed = map[string]driver.Library{}, map[string]string{}
	seen := map[string]bool{}
	for _, typed := range values {
		typed = strings.TrimSpace(typed)
		if !strings.HasPrefix(typed, execPrefix) {
			typed = strings.ToLower(typed)
		}
		if seen[typed] {
			continue
		}
		seen[typed] = true
		name, err := o.choose(ctx, typed, planning)
		if err != nil {
			return nil, fmt.Errorf("--client: %w", err)
		}
		names, o.typed[name] = append(names, name), typed
	}
	if len(names) == 0 {
		return nil, errors.New("there is nothing to run; name a --client")
	}
	return names, nil
}

// Typed is the value of --client that chose a client.
func (o *Options) Typed(name string) string { return o.typed[name] }

const execPrefix = "exec:"

func (o *Options) choose(ctx context.Context, typed string, planning bool) (_ string, err error) {
	var library *program.Library
	name, version, versioned := strings.Cut(typed, "@")
	switch {
	case Linked[typed] != nil:
		return typed, nil
	case strings.HasPrefix(typed, execPrefix):
		library, err = o.greet(strings.TrimPrefix(typed, execPrefix))
	case name != driver.Java:
		err = fmt.Errorf("there is no client %q; it must be %s", typed, ClientForms)
	case versioned:
		library, err = o.javaClient(ctx, typed, version, planning)
	default:
		library, err = o.javaClient(ctx, typed, cluster.DefaultVersion, planning)
	}
	if err != nil {
		return "", err
	}
	o.drivers[library.Name()] = library
	return library.Name(), nil
}

// javaClient has only a name if it is for a plan.
func (o *Options) javaClient(ctx context.Context, name, version string, planning bool) (*program.Library, error) {
	version, err := java.FullVersion(version)
	if err != nil {
		return nil, err
	}
	library := &program.Library{}
	if !planning {
		if library, err = java.Install(ctx, version, o.Target.Log); err != nil {
			return nil, err
		}
	}
	library.Hello.Name = name
	return library, nil
}

// greet takes a path, even one with spaces, or else a command line.
func (o *Options) greet(command string) (*program.Library, error) {
	args, err := shellquote.Split(command)
	if _, statErr := os.Stat(command); statErr == nil {
		args, err = []string{command}, nil
	}
	if err != nil || len(args) == 0 {
		return nil, errors.New("exec: takes a driver's program, as in exec:./my-driver or 'exec:node driver.js'")
	}
	library, err := program.Greet(program.Program{Title: filepath.Base(args[0]), Args: args})
	if err != nil {
		return nil, err
	}
	// Results are told apart by their client's name.
	own, taken := library.Name(), o.Libraries()
	for n := 2; taken[library.Name()] != nil || slices.Contains([]string{driver.Both, driver.None, driver.Java}, strings.Split(library.Name(), "@")[0]); n++ {
		library.Hello.Name = fmt.Sprintf("%s-%d", strings.ReplaceAll(own, "@", "-"), n)
	}
	library.Title = library.Name()
	return library, nil
}
