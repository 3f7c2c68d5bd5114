package jdk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"kafkalab/harness/internal/base/process"
)

// ErrNoMaven means that there is none on the path.
var ErrNoMaven = errors.New("there is no Maven (mvn) on the PATH")

// MavenError is the first line of what Maven said when it failed.
type MavenError string

func (e MavenError) Error() string { return fmt.Sprintf("Maven says: %.600s", string(e)) }

// Fetch empties dir, and fills dir/libs with the jars that a pom needs at run time. The arguments go to Maven.
func Fetch(ctx context.Context, dir string, pom []byte, args ...string) error {
	maven, err := exec.LookPath("mvn")
	if err != nil {
		return ErrNoMaven
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o600)); err != nil {
		return err
	}
	output, err := Run(ctx, dir, maven, append([]string{
		"--batch-mode", "--quiet", "--update-snapshots", "dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=libs",
	}, args...)...)
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
		return MavenError(firstLine)
	} else if err != nil {
		return err
	}
	// Maven copies from its own cache, and checks nothing that is already there.
	if err := DamagedJar(filepath.Join(dir, "libs")); err != nil {
		return fmt.Errorf("%w, as Maven delivered it; delete that file from Maven's repository (~/.m2/repository), and run again", err)
	}
	return nil
}

// Run runs one of Java's tools to its end, and returns all that it printed.
func Run(ctx context.Context, dir, tool string, args ...string) (string, error) {
	family, err := process.NewFamily("")
	if err != nil {
		return "", err
	}
	defer family.Close()
	var output bytes.Buffer
	cmd := exec.Command(tool, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), Environment()...), &output, &output
	child, err := family.Start(cmd)
	if err == nil {
		err = child.Wait(ctx)
	}
	return output.String(), err
}
