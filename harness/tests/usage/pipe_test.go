package usage

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

// closedPipe is what `| head` leaves once it has read enough.
func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

func TestARunOutlivesTheReaderOfItsOutput(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t)
	run := u.Prepare(d.Args("run", "order/per-key", "--client", "franz-go", "--out", "out")...)
	run.Cmd.Stdout, run.Cmd.Stderr = closedPipe(t), closedPipe(t)
	run.Start().Exits(0)
	require.Equal(t, "finished", u.Stored("out").State)
	require.Empty(t, d.Holds())
}

func TestOutputThatNobodyReadsEndsQuietly(t *testing.T) {
	rows := usertest.New(t).Prepare("partition", "a", "--partitions", "3", "--format", "csv")
	rows.Cmd.Stdout = closedPipe(t)
	require.NotContains(t, rows.Start().Exits(141).Stderr.String(), "pipe")
}
