package usertest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// programVariable names a program that is already built, for test binaries that run where Go cannot build one.
const programVariable = "KAFKALAB_TEST_PROGRAM"

// withRaceDetector is set if the tests themselves have it.
var withRaceDetector bool

var built = sync.OnceValues(build)

// Program is the path of kafkalab, built from this source. All test packages
// share one file, which Go links again only if the source has changed.
func Program(t testing.TB) string {
	t.Helper()
	path, err := built()
	require.NoError(t, err)
	return path
}

func build() (string, error) {
	if path := os.Getenv(programVariable); path != "" {
		return path, nil
	}
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	if err := DependOnSource(root); err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", "test", "kafkalab")
	if withRaceDetector {
		path += "-race"
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Packages are tested side by side.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	// Without -buildvcs=false, each commit would cost a link.
	cmd := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", withRaceDetector), "-o", path, "kafkalab/cmd/kafkalab")
	if said, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build the program: %w\n%s", err, said)
	}
	return filepath.EvalSymlinks(path)
}

// DependOnSource makes `go test` drop its cached result once the product's source changes.
// It goes by the files and folders that the test's own process opens, and does not see a child's.
func DependOnSource(root string) error {
	for _, name := range []string{"go.mod", "go.sum", "cmd", "experiments", "harness"} {
		err := filepath.WalkDir(filepath.Join(root, name), func(path string, _ fs.DirEntry, err error) error {
			if path == filepath.Join(root, "harness", "tests") {
				return fs.SkipDir
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
