package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"kafkalab/harness/internal/input"
	"kafkalab/harness/internal/rig"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return strings.Join(words(c.allowed), "|") }

func (c choice[T]) Set(word string) (err error) {
	*c.value, err = oneOf(word, c.allowed)
	return err
}

func oneOf[T ~string](word string, allowed []T) (T, error) { return input.OneOf(word, allowed) }

func words[T ~string](values []T) []string { return input.Words(values) }

// addChoice adds a flag whose default is the first allowed word.
func addChoice[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	*value = allowed[0]
	cmd.Flags().Var(choice[T]{value, allowed}, name, usage)
	completeFlag(cmd, name, words(allowed))
}

func completeFlag(cmd *cobra.Command, name string, words []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// topicPrefix is the --topic-prefix flag.
type topicPrefix string

func addPrefixFlag(cmd *cobra.Command) *topicPrefix {
	prefix := topicPrefix(rig.DefaultPrefix)
	cmd.Flags().Var(&prefix, "topic-prefix", "start the name of every topic and group with this")
	return &prefix
}

func (p *topicPrefix) String() string { return string(*p) }

func (p *topicPrefix) Type() string { return "PREFIX" }

func (p *topicPrefix) Set(text string) error {
	*p = topicPrefix(text)
	return rig.CheckPrefix(text)
}

// byteSize is a flag such as 500MB or 2GiB. Zero means that it was not given.
type byteSize uint64

func (b *byteSize) String() string { return fmt.Sprint(uint64(*b)) }

func (b *byteSize) Type() string { return "SIZE" }

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	// The parser drops commas, which would read 1,5GB as 15GB.
	if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(text, ",") {
		return errors.New("give a size above zero, such as 500MB or 1.5GB")
	}
	*b = byteSize(size)
	return nil
}

// takes checks the number of arguments, and answers a wrong one with the usage line.
func takes(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("wrong number of arguments; use: %s", cmd.UseLine())
		}
		return nil
	}
}

// keyValues parses the values of a repeated key=value flag. A value may hold commas and equals signs.
func keyValues(flag string, pairs []string) (map[string]string, error) {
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

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
