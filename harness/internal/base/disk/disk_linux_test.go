package disk

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func run(d *Disk, script string) (string, error) {
	var output strings.Builder
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, &output, &output
	if err := d.Start(cmd, cmd.Start); err != nil {
		return "", err
	}
	err := cmd.Wait()
	return output.String(), err
}

func newDisk(t *testing.T) *Disk {
	require.NoError(t, Unavailable())
	d, err := New(t.TempDir())
	require.NoError(t, err)
	return d
}

func TestAPowerCutKeepsWhatWasSyncedAndAShareOfTheRest(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		d, script, name := newDisk(t), []string{": > file"}, "file"
		var size, synced int
		for i, step := range rapid.SliceOfN(rapid.SampledFrom([]string{"append", "append", "fsync", "dsync", "rename", "empty", "other"}), 1, 8).Draw(r, "steps") {
			switch step {
			case "append":
				script, size = append(script, "printf 0123456789 >> "+name), size+10
			case "fsync":
				script, synced = append(script, "sync "+name), size
			case "dsync":
				size += 10
				script, synced = append(script, "printf 0123456789 | dd status=none oflag=append,dsync conv=notrunc of="+name), size
			case "rename":
				script, name = append(script, fmt.Sprint("mv ", name, " file", i)), fmt.Sprint("file", i)
			case "empty":
				script, size, synced = append(script, ": > "+name), 0, 0
			case "other":
				script = append(script, "echo > other; sync other")
			}
		}
		output, err := run(d, strings.Join(script, "\n"))
		require.NoError(r, err, output)
		dropped, err := d.DropUnsynced(0.5)
		require.NoError(r, err)
		left, err := os.ReadFile(filepath.Join(d.dir, name))
		require.NoError(r, err)
		require.Len(r, left, synced+(size-synced)/2)
		require.EqualValues(r, size-len(left), dropped)
	})
}

func TestAFullDiskRefusesOnlyItsOwnFolder(t *testing.T) {
	d := newDisk(t)
	d.SetFull(true)
	output, err := run(d, fmt.Sprintf("echo > %s/elsewhere; echo text | cat > file", t.TempDir()))
	require.Error(t, err)
	require.Contains(t, output, "No space left on device")
	require.Equal(t, 1, d.Refused())

	d.SetFull(false)
	_, err = run(d, "echo > file")
	require.NoError(t, err)
}
