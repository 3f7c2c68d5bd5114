package setup

import (
	"github.com/spf13/cobra"

	"kafkalab/harness/internal/attempt/env"
)

// Prefix is the --topic-prefix flag.
type Prefix string

// AddPrefixFlag adds it to a command.
func AddPrefixFlag(cmd *cobra.Command) *Prefix {
	prefix := Prefix(env.DefaultPrefix)
	cmd.Flags().Var(&prefix, "topic-prefix", "start the name of every topic and group with this")
	return &prefix
}

func (p *Prefix) String() string { return string(*p) }

// Type names the value in the help.
func (p *Prefix) Type() string { return "PREFIX" }

// Set reads the flag.
func (p *Prefix) Set(text string) error {
	*p = Prefix(text)
	return env.CheckPrefix(text)
}
