// Package app runs the user's program as an orchestrator would: each instance in a
// process group of its own, with its output kept, and restarted if it exits.
package app

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"kafkalab/harness/internal/chaos/scenario"
)

// Setting is what one of the app's commands is told. Each is a placeholder such as {input},
// and a variable such as KAFKALAB_INPUT.
type Setting struct {
	Bootstrap            []string
	Input, Output, Group string
	// Dir is a folder for the app's own files, which stays in the run folder.
	Dir string
	// Instance counts from 1. It is 0 for the command that prints ids.
	Instance int
}

// Program is the app in one run.
type Program struct {
	*scenario.App
	// Scrub keeps secrets out of its logs.
	Scrub func(string) string
	// When spells the present time, for the notes in its logs.
	When func() string
}

// Prepare makes one of the app's commands. No shell sees it.
func (p Program) Prepare(arguments []string, s Setting) *exec.Cmd {
	values := map[string]string{
		"bootstrap": strings.Join(s.Bootstrap, ","), "input": s.Input, "output": s.Output, "group": s.Group,
		"dir": s.Dir, "instance": fmt.Sprint(s.Instance),
	}
	var pairs, env []string
	for name, value := range values {
		// A shell's own ${input} is left alone.
		pairs, env = append(pairs, "${"+name+"}", "${"+name+"}", "{"+name+"}", value), append(env, "KAFKALAB_"+strings.ToUpper(name)+"="+value)
	}
	fill := strings.NewReplacer(pairs...)
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		env = append(env, name+"="+fill.Replace(p.Env[name]))
	}
	cmd := exec.Command(arguments[0])
	for _, argument := range arguments[1:] {
		cmd.Args = append(cmd.Args, fill.Replace(argument))
	}
	cmd.Dir = p.Dir
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}
