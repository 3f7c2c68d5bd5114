package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/dustin/go-humanize"

	"kafkalab/harness/internal/console"
	"kafkalab/harness/internal/partition"
	"kafkalab/harness/internal/survey"
)

func (f *partitionFlags) examineTopic(ctx context.Context, clients []partition.Client) error {
	maxBytes, err := humanize.ParseBytes(f.maxRead)
	switch {
	case f.topic == "":
		return errors.New("--topic is empty; give it a topic's name")
	case err != nil || maxBytes == 0 || maxBytes > math.MaxInt64/2:
		return fmt.Errorf("--max-read takes a size such as 500MB, not %q", f.maxRead)
	case f.maxRecords < 1 || f.maxRecords > survey.MostRecords:
		return fmt.Errorf("--max-records must be from 1 to %d", survey.MostRecords)
	case !f.flags.Changed("clients"):
		clients = partition.Clients
	}
	backend, err := f.target.Choose(ctx)
	if err != nil {
		return err
	}
	report, err := survey.ReadTopic(ctx, backend, survey.TopicQuestion{
		Topic: f.topic, Clients: clients, Encoding: f.reading.Encoding, MaxRecords: f.maxRecords, MaxBytes: int64(maxBytes),
	})
	if err != nil {
		return err
	}
	if f.format == "json" {
		err = printJSON(report)
	} else {
		err = report.WriteTable(os.Stdout, console.StyleFor(os.Stdout))
	}
	if err == nil && report.Keyed == 0 {
		return exitInconclusive
	}
	return err
}
