package probe

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"

	"kafkalab/harness/internal/base/text"
)

// Print writes the report for people.
func (r Report) Print(out io.Writer) error {
	var printed strings.Builder
	table := tabwriter.NewWriter(&printed, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\ncluster id %s\n\nBrokers\n", r.Target, r.ID)
	for _, b := range r.Brokers {
		fmt.Fprintf(table, "  %d\t%s\t%s\n", b.ID, b.Address, b.Rack)
	}

	var apis []string
	for _, api := range r.APIs {
		apis = append(apis, fmt.Sprintf("%s:%d-%d", api.Name, api.Min, api.Max))
	}
	fmt.Fprintf(table, "\nAPIs\n  %s\n", strings.ReplaceAll(wordwrap.WrapString(strings.Join(apis, " "), 98), "\n", "\n  "))
	fmt.Fprintln(table, "\nFeature levels")
	for _, name := range slices.Sorted(maps.Keys(r.Features)) {
		fmt.Fprintf(table, "  %s\t%d\n", name, r.Features[name])
	}
	if len(r.Features) == 0 {
		fmt.Fprintln(table, "  the target tells none")
	}
	if len(r.Caveats) > 0 {
		fmt.Fprintf(table, "\nCaveats\n  %s\n", strings.Join(r.Caveats, "\n  "))
	}
	printAbilities(table, "Group protocols", r.GroupProtocols)
	printAbilities(table, "Producing", r.Producing)

	fmt.Fprintln(table, "\nTimers")
	for _, name := range slices.Sorted(maps.Keys(r.Timers)) {
		fmt.Fprintf(table, "  %s\t%d\n", name, r.Timers[name])
	}

	fmt.Fprintln(table, "\nTopic settings\ton creation\ton change\t")
	for _, s := range r.TopicSettings {
		details := slices.DeleteFunc(slices.Compact([]string{s.OnCreate.Detail, s.OnChange.Detail}), func(d string) bool { return d == "" })
		fmt.Fprintf(table, "  %s=%s\t%s\t%s\t%s\n", s.Name, s.Value, s.OnCreate.Fate, s.OnChange.Fate, strings.Join(details, "; "))
	}

	fmt.Fprintln(table, "\nExperiments")
	checks := 0
	for _, e := range r.Experiments {
		switch {
		case e.Only != "":
			fmt.Fprintf(table, "  %s\truns only with %s: %s\n", e.Name, e.Only, e.Reason)
		case !e.Runs:
			fmt.Fprintf(table, "  %s\tskips: %s\n", e.Name, e.Reason)
		case e.isCheck:
			checks++
		default:
			fmt.Fprintf(table, "  %s\truns\n", e.Name)
		}
	}
	if checks > 0 {
		fmt.Fprintf(table, "  %d checks of the protocol\trun\n", checks)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(out, text.Plain(printed.String()))
	return err
}

func printAbilities(table io.Writer, title string, abilities []Ability) {
	fmt.Fprintf(table, "\n%s\n", title)
	for _, a := range abilities {
		if a.Supported {
			fmt.Fprintf(table, "  %s\tyes\n", a.Name)
		} else {
			fmt.Fprintf(table, "  %s\tno: %s\n", a.Name, a.Reason)
		}
	}
}
