package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/partition"
	"kafkalab/harness/internal/partition/keyfile"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/setup"
)

func (f *partitionFlags) placeKeys(ctx context.Context, q partition.Question, keys []string) (err error) {
	var live *partition.Live
	if f.live {
		if live, err = partition.NewLive(q, setup.Linked); err != nil {
			return err
		}
	}
	whole, rows := partition.New(q), partition.NewCSV(os.Stdout, q, f.reading.Encoding)
	onTerminal := term.IsTerminal(int(os.Stdout.Fd()))
	warnings, err := f.readKeys(ctx, keys, func(key keyfile.Key) error {
		if live != nil {
			live.Add(key)
		}
		if f.format != "csv" {
			whole.Add(key)
			return nil
		}
		if onTerminal {
			key.Text = []byte(text.Plain(string(key.Text)))
		}
		return rows.Add(key)
	})
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	for _, warning := range warnings {
		note("warning: " + warning.String())
	}
	if err := cmp.Or(rows.Flush(), err); err != nil {
		return err
	}
	summary := whole.Summary()
	summary.Warnings = warnings
	var liveErr error
	if live != nil {
		summary.Live, liveErr = f.checkLive(ctx, live)
	}
	if err := cmp.Or(f.printSummary(summary), liveErr); err != nil || live == nil {
		return err
	}
	return exitFor(summary.Live.Outcome)
}

func (f *partitionFlags) printSummary(summary *partition.Summary) error {
	switch {
	case f.format == "json":
		return printJSON(summary)
	case f.format == "table":
		return summary.WriteTable(os.Stdout, terminal.StyleFor(os.Stdout))
	case summary.Live != nil:
		// Standard output holds the rows.
		return summary.Live.WriteTable(os.Stderr, terminal.StyleFor(os.Stderr))
	default:
		return nil
	}
}

func (f *partitionFlags) readKeys(ctx context.Context, keys []string, visit func(keyfile.Key) error) ([]keyfile.Warning, error) {
	if f.file == "" {
		return keyfile.Arguments(keys, f.reading, visit)
	}
	input, name := io.Reader(os.Stdin), "standard input"
	if f.file != "-" {
		file, err := os.Open(f.file)
		if err != nil {
			return nil, fmt.Errorf("--keys: %w", err)
		}
		defer file.Close()
		input, name = file, f.file
	}
	warnings, err := keyfile.Read(ctx, input, f.reading, visit)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return warnings, err
}

func (f *partitionFlags) checkLive(ctx context.Context, live *partition.Live) (*partition.LiveReport, error) {
	backend, err := f.target.Choose(ctx)
	if err != nil {
		return nil, err
	}
	return live.Check(ctx, backend, f.prefix.NewNames(), note)
}
