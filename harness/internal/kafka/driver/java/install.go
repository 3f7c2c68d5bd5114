// Package java builds the driver for Apache Kafka's own client, whose source is in src.
package java

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/mod/semver"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/jdk"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/program"
)

var (
	//go:embed pom.xml
	pom []byte
	//go:embed src/*.java
	sources embed.FS
)

const mainClass = "kafkalab.driver.Main"

// flags are for a JVM that lives for seconds, among dozens. The heap is kept tight, so that its resident size says what the client holds.
var flags = []string{
	"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms24m", "-Xmn12m", "-Xmx1g", "-XX:MinHeapFreeRatio=5", "-XX:MaxHeapFreeRatio=15",
	"-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr", "-Xlog:disable",
}

var versionForm = regexp.MustCompile(`^\d{1,2}\.\d{1,2}(\.\d{1,2})?$`)

// FullVersion checks a version of the client, and completes one such as 3.9.
func FullVersion(version string) (string, error) {
	if !versionForm.MatchString(version) || !atLeast(version, "2.8") {
		return "", fmt.Errorf("java@%s is no version that the lab can run; give a release of kafka-clients from 2.8 on, such as java@3.9.1", version)
	}
	return strings.TrimPrefix(semver.Canonical("v"+version), "v"), nil
}

func atLeast(version, least string) bool { return semver.Compare("v"+version, "v"+least) >= 0 }

// build is one version's folder in the lab's cache.
type build struct {
	java         jdk.Java
	version, dir string
}

// Install fetches a version of the client and compiles the driver for it, unless the cache has that whole.
func Install(ctx context.Context, version string, log func(string)) (*program.Library, error) {
	java, err := jdk.Find(ctx)
	if err != nil {
		return nil, err
	}
	cache, err := home.Dir("clients")
	if err != nil {
		return nil, err
	}
	key := sha256.New()
	fmt.Fprint(key, java, flags, string(pom))
	if err := writeDigest(key, sources); err != nil {
		return nil, err
	}
	b := build{java, version, filepath.Join(cache, fmt.Sprintf("java-%s-%x", version, key.Sum(nil)[:6]))}
	unlock, err := home.Lock(ctx, b.dir+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !b.isWhole() {
		log(fmt.Sprintf("fetching Kafka's Java client %s with Maven, and compiling its driver, once", version))
		if err := b.make(ctx); err != nil {
			return nil, errors.Join(err, os.RemoveAll(b.dir))
		}
	}
	return program.Greet(b.program("-XX:SharedArchiveFile=" + b.archive()))
}

func (b build) archive() string { return filepath.Join(b.dir, "classes.jsa") }

func (b build) program(flag string) program.Program {
	return driverProgram(b.java.Path, append([]string{flag}, flags...), filepath.Join(b.dir, "libs", "*"))
}

func driverProgram(java string, flags []string, classPath string) program.Program {
	const bufferMemory = 32 << 20 // The default of buffer.memory.
	return program.Program{
		Title: driver.Java, Args: slices.Concat([]string{java}, flags, []string{"-cp", classPath, mainClass}), Env: jdk.Environment(), BufferBytes: bufferMemory,
	}
}

func (b build) make(ctx context.Context) error {
	javac, err := b.java.Tool("javac")
	if err != nil {
		return err
	}
	switch err := jdk.Fetch(ctx, b.dir, pom, "-Dkafka.version="+b.version); {
	case errors.Is(err, jdk.ErrNoMaven):
		return process.MissingTool{Cause: fmt.Sprint(err, " to fetch the Java client with"), Remedy: "install it (apt install maven, or brew install maven)"}
	case err != nil:
		return fmt.Errorf("could not fetch the Java client %s: check that this version was released, and the network and Maven's settings.xml.\n%w", b.version, err)
	}
	if err := b.compile(ctx, javac); err != nil {
		return err
	}
	// Java runs without the archive too, only slower. It may be unable to make one, and a client may not work with kfake.
	if train(ctx, b.program("-XX:ArchiveClassesAtExit="+b.archive())) != nil {
		_ = os.Remove(b.archive())
	}
	digest, err := b.digest()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.dir, digestFile), digest, 0o600)
}

func (b build) compile(ctx context.Context, javac string) error {
	if err := os.CopyFS(b.dir, sources); err != nil {
		return err
	}
	files, _ := fs.Glob(sources, "src/*.java") // Fails only for a bad pattern.
	if !atLeast(b.version, "4.1") {
		files = slices.DeleteFunc(files, func(name string) bool { return name == "src/ShareMember.java" })
	}
	// Strings are joined inline, since the usual way costs each start a tenth of a second.
	args := append([]string{"-XDstringConcat=inline", "-encoding", "UTF-8", "-cp", "libs/*", "-d", "classes"}, files...)
	if said, err := jdk.Run(ctx, b.dir, javac, args...); err != nil {
		return fmt.Errorf("the lab's driver does not compile with the Java client %s (%w): %.1500s", b.version, err, said)
	}
	var jar bytes.Buffer // A class archive takes no folders.
	packer := zip.NewWriter(&jar)
	if err := errors.Join(packer.AddFS(os.DirFS(filepath.Join(b.dir, "classes"))), packer.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.dir, "libs", "driver.jar"), jar.Bytes(), 0o600)
}

// digestFile is written last, so a build that was cut short and one that was damaged later are both made again.
const digestFile = "xxh64"

func (b build) isWhole() bool {
	written, missing := os.ReadFile(filepath.Join(b.dir, digestFile))
	digest, err := b.digest()
	return missing == nil && err == nil && bytes.Equal(written, digest)
}

func (b build) digest() ([]byte, error) {
	hash := xxhash.New()
	err := writeDigest(hash, os.DirFS(b.dir))
	return hash.Sum(nil), err
}

func writeDigest(hash io.Writer, files fs.FS) error {
	return fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == digestFile {
			return err
		}
		content, err := fs.ReadFile(files, path)
		_, _ = hash.Write(content) // A hash takes all.
		return err
	})
}
