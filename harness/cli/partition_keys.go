package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"kafkalab/harness/internal/console"
	"kafkalab/harness/internal/keyfile"
	"kafkalab/harness/internal/rig"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/store"
	"kafkalab/harness/internal/survey"
)

func (f *partitionFlags) placeKeys(ctx context.Context, q survey.Question, keys []string) (err error) {
	var live *survey.Live
	if f.live {
		if live, err = survey.NewLive(q, setup.Libraries); err != nil {
			return err
		}
	}
	whole, rows := survey.New(q), survey.NewCSV(os.Stdout, q, f.reading.Encoding)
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
			key.Text = []byte(console.Plain(string(key.Text)))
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

func (f *partitionFlags) printSummary(summary *survey.Summary) error {
	switch {
	case f.format == "json":
		return printJSON(summary)
	case f.format == "table":
		return summary.WriteTable(os.Stdout, console.StyleFor(os.Stdout))
	case summary.Live != nil:
		// Standard output holds the rows.
		return summary.Live.WriteTable(os.Stderr, console.StyleFor(os.Stderr))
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

func (f *partitionFlags) checkLive(ctx context.Context, live *survey.Live) (*survey.LiveReport, error) {
	backend, err := f.target.Choose(ctx)
	if err != nil {
		return nil, err
	}
	return live.Check(ctx, backend, rig.Names{Prefix: string(*f.prefix), Run: store.NewID(time.Now())}, note)
}
