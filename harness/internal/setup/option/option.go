// Package option has the kinds of flag that the flag library lacks.
package option

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalab/harness/internal/base/input"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return strings.Join(input.Words(c.allowed), "|") }

func (c choice[T]) Set(word string) (err error) {
	*c.value, err = input.OneOf(word, c.allowed)
	return err
}

// AddChoice adds a flag whose default is the first allowed word.
func AddChoice[T ~string](flags *pflag.FlagSet, value *T, name, usage string, allowed ...T) {
	*value = allowed[0]
	flags.Var(choice[T]{value, allowed}, name, usage)
}

// CompleteChoices offers the words of each choice, in the shell.
func CompleteChoices(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if words := strings.Split(flag.Value.Type(), "|"); len(words) > 1 {
			Complete(cmd, flag.Name, words)
		}
	})
}

// Complete offers some words for a flag, in the shell.
func Complete(cmd *cobra.Command, name string, words []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// Size is a flag such as 500MB or 2GiB. Zero means that it was not given.
type Size uint64

func (b *Size) String() string { return fmt.Sprint(uint64(*b)) }

// Type names the value in the help.
func (b *Size) Type() string { return "SIZE" }

// Set reads the flag.
func (b *Size) Set(text string) error {
	size, ok := input.Size(text)
	if !ok || size == 0 || size > math.MaxInt64 {
		return errors.New("give a size above zero, such as 500MB or 1.5GB")
	}
	*b = Size(size)
	return nil
}

// KeyValues parses the values of a repeated key=value flag. A value may hold commas and equals signs.
func KeyValues(flag string, pairs []string) (map[string]string, error) {
	settings := map[string]string{}
	for i, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); !found || key == "" {
			// The text is not shown, as it may be a password.
			return nil, fmt.Errorf("%s number %d is not of the form key=value", flag, i+1)
		}
		settings[key] = value
	}
	return settings, nil
}
