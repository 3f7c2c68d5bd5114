package cli

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/audit"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

type auditFlags struct {
	launch
	clients, topicSet []string
	work              time.Duration
}

func newAudit() *cobra.Command {
	var f auditFlags
	cmd := &cobra.Command{
		Use:   "audit [FILE...]",
		Short: "See whether your producer and consumer settings lose, repeat or reorder records",
		Long: `Run your own settings, unchanged and with the library's real defaults, through nine hazards. For each
guarantee that breaks, the audit names the line to change, and runs that change. See docs/guides/settings.md.

It takes Java, librdkafka and Spring files. With no file, it audits a client's defaults.
It never connects to a cluster that such a file names. It exits with 1 if a guarantee breaks.`,
		Example: `  kafkalab audit producer.properties consumer.properties
  kafkalab audit application.yml --topic-set min.insync.replicas=1
  kafkalab audit --client librdkafka`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			jobs, err := f.plan(cmd.Context(), paths)
			if err != nil {
				return err
			}
			return f.run(cmd.Context(), jobs)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.clients, "client", nil, "the client `libraries` to audit: "+setup.ClientForms+" (default java, or librdkafka for a file with its own settings)")
	option.Complete(cmd, "client", setup.ClientNames)
	flags.StringArrayVar(&f.topicSet, "topic-set", nil, "a topic setting, as `key=value`; may be repeated (default min.insync.replicas=2)")
	flags.DurationVar(&f.work, "work", 100*time.Millisecond, "the `TIME` that the slow handler takes for each record")
	f.addFlags(cmd)
	f.Parallel, f.Overlap = max(3*runtime.NumCPU(), 8), true // The hazards mostly wait.
	return cmd
}

func (f *auditFlags) plan(ctx context.Context, paths []string) ([]run.Job, error) {
	topic, err := option.KeyValues("--topic-set", f.topicSet)
	if err = cmp.Or(err, f.Check()); err != nil {
		return nil, err
	}
	files, err := audit.Read(paths)
	if err != nil {
		return nil, err
	}
	planned, err := audit.New(files, topic, f.work)
	if err != nil {
		return nil, err
	}
	if f.clients == nil {
		f.clients = []string{driver.Java}
		if files.Librdkafka {
			f.clients = []string{driver.Librdkafka}
		}
		note("auditing with " + f.clients[0] + "; --client names another library")
	}
	// Even a dry run needs the library, which checks the settings.
	names, err := f.ChooseClients(ctx, f.clients, false)
	if err != nil {
		return nil, err
	}
	var libraries []driver.Library
	for _, name := range names {
		libraries = append(libraries, f.Libraries()[name])
	}
	f.verdicts = func(folder *runfolder.Folder) error {
		planned.Summarise(os.Stdout, terminal.StyleFor(os.Stdout), &folder.Run)
		var plain bytes.Buffer
		planned.Summarise(&plain, terminal.Style{}, &folder.Run)
		return os.WriteFile(folder.Path(audit.SummaryFile), plain.Bytes(), 0o666)
	}
	return planned.Jobs(libraries, f.Repeat)
}
