package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition"
	"kafkalab/harness/internal/report/terminal"
)

// thousands is a comma as in 1,500MB, and not as in 1,5GB.
var thousands = regexp.MustCompile(`,(\d{3})`)

func (f *partitionFlags) examineTopic(ctx context.Context, clients []partitioner.Client) error {
	maxBytes, isSize := input.Size(thousands.ReplaceAllString(f.maxRead, "$1"))
	switch {
	case f.topic == "":
		return errors.New("--topic is empty; give it a topic's name")
	case !isSize || maxBytes == 0 || maxBytes > math.MaxInt64/2:
		return fmt.Errorf("--max-read takes a size such as 500MB, not %q", f.maxRead)
	case f.maxRecords < 1 || f.maxRecords > partition.MostRecords:
		return fmt.Errorf("--max-records must be from 1 to %d", partition.MostRecords)
	case !f.flags.Changed("clients"):
		clients = partitioner.Clients
	}
	backend, err := f.target.Choose(ctx)
	if err != nil {
		return err
	}
	report, err := partition.ReadTopic(ctx, backend, partition.TopicQuestion{
		Topic: f.topic, Clients: clients, Encoding: f.reading.Encoding, MaxRecords: f.maxRecords, MaxBytes: int64(maxBytes),
	})
	if err != nil {
		return err
	}
	if f.format == "json" {
		err = printJSON(report)
	} else {
		err = report.WriteTable(os.Stdout, terminal.StyleFor(os.Stdout))
	}
	if err == nil && report.Keyed == 0 {
		return exitInconclusive
	}
	return err
}
