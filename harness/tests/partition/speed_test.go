package partition

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

// BenchmarkPartition pipes keys as long as a UUID through the whole program,
// with the default clients. docs/measurements.md has the figures.
func BenchmarkPartition(b *testing.B) {
	const million = 1_000_000
	for _, c := range []struct {
		name           string
		keys, distinct int
		layout, flags  string
	}{
		{"1M-distinct", million, million, "KEY\n", ""},
		{"10M-distinct", 10 * million, 10 * million, "KEY\n", ""},
		{"100M-distinct", 100 * million, 100 * million, "KEY\n", ""},
		{"10M-of-100k", 10 * million, 100_000, "KEY\n", ""},
		{"10M-to-16", 10 * million, 10 * million, "KEY\n", "--to 16"},
		{"10M-csv-out", 10 * million, 10 * million, "KEY\n", "--format csv"},
		{"10M-csv-in", 10 * million, 10 * million, "17,KEY\n", "--column id"},
		{"10M-jsonl-in", 10 * million, 10 * million, `{"n":17,"id":"KEY"}` + "\n", "--column id"},
		{"10M-jsonl-nested", 10 * million, 10 * million, `{"n":17,"Order":{"ID":"KEY"}}` + "\n", "--column order.id"},
	} {
		b.Run(c.name, func(b *testing.B) {
			kafkalab := usertest.Program(b)
			for b.Loop() {
				program := exec.Command(kafkalab, strings.Fields("partition --partitions 12 --keys - "+c.flags)...)
				program.Stderr = os.Stderr
				input, err := program.StdinPipe()
				require.NoError(b, err)
				require.NoError(b, program.Start())
				if strings.HasPrefix(c.layout, "17,") {
					fmt.Fprintln(input, "n,id")
				}
				require.NoError(b, writeKeys(input, c.layout, c.keys, c.distinct))
				require.NoError(b, input.Close())
				require.NoError(b, program.Wait())

				peak := float64(program.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				if runtime.GOOS == "linux" {
					peak *= 1024
				}
				b.ReportMetric(peak/1e6, "peak-MB")
				b.ReportMetric((program.ProcessState.UserTime() + program.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}

func writeKeys(to io.Writer, layout string, keys, distinct int) error {
	out := bufio.NewWriterSize(to, 64<<10)
	line, at := []byte(strings.Replace(layout, "KEY", "0000000000000000-4abc-9def-012345678", 1)), strings.Index(layout, "KEY")
	var id [8]byte
	for i := range keys {
		const scatter = 0x9e3779b97f4a7c15
		binary.BigEndian.PutUint64(id[:], uint64(i%distinct)*scatter)
		hex.Encode(line[at:], id[:])
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}
