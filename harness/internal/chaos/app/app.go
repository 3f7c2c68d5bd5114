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
	// Names has the topics, the group and all else that is the same for every command, by placeholder.
	Names     map[string]string
	Bootstrap []string
	// Instance counts from 1. It and Port are 0 for any other command.
	Instance, Port int
}

func (s Setting) values() map[string]string {
	values := map[string]string{"bootstrap": strings.Join(s.Bootstrap, ","), "instance": fmt.Sprint(s.Instance), "port": fmt.Sprint(s.Port)}
	maps.Copy(values, s.Names)
	return values
}

// Filler replaces the placeholders in a text. A shell's own ${input} is left alone.
func (s Setting) Filler() *strings.Replacer {
	var pairs []string
	for name, value := range s.values() {
		pairs = append(pairs, "${"+name+"}", "${"+name+"}", "{"+name+"}", value)
	}
	return strings.NewReplacer(pairs...)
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
	var env []string
	for name, value := range s.values() {
		env = append(env, "KAFKALAB_"+strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(name))+"="+value)
	}
	fill := s.Filler()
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
