package jvm

import (
	"archive/zip"
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/base/jdk"
	"kafkalab/harness/internal/cluster"
)

const serverJarName = "kafka_2.13-" + cluster.DefaultVersion + ".jar"

// toolbox stands in for Maven, which copies one jar from its repository, and for a Java that can run nothing.
type toolbox struct {
	t         *testing.T
	dir, home string
	said      []string
}

func newToolbox(t *testing.T) *toolbox {
	box := &toolbox{t: t, dir: t.TempDir(), home: t.TempDir()}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	class, err := archive.CreateHeader(&zip.FileHeader{Name: "Kafka.class"})
	require.NoError(t, err)
	_, err = class.Write([]byte("intact"))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	require.NoError(t, os.Mkdir(filepath.Join(box.dir, "libs"), 0o700))
	for name, content := range map[string]string{
		"libs/" + serverJarName: jar.String(),
		"mvn":                   "#!/bin/sh\ncp -R \"${0%/*}/libs\" .\n",
		"java":                  "#!/bin/sh\n[ \"$1\" = -version ] && echo 'version \"17\"'\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(box.dir, name), []byte(content), 0o700))
	}
	t.Setenv("KAFKALAB_HOME", box.home)
	t.Setenv("JAVA_HOME", "")
	t.Setenv("PATH", box.dir+":"+os.Getenv("PATH"))
	return box
}

func (box *toolbox) prepare(kafkaHome string) (*Backend, error) {
	box.said = nil
	backend := New(Options{Timers: cluster.Fast, KafkaHome: kafkaHome, Log: func(text string) { box.said = append(box.said, text) }})
	_, err := backend.Prepare(box.t.Context())
	return backend, err
}

// mends requires a Prepare that says what it mended, and then one with nothing to say.
func (box *toolbox) mends(pattern string) *Backend {
	_, err := box.prepare("")
	require.NoError(box.t, err)
	require.Regexp(box.t, pattern, strings.Join(box.said, "; "))
	backend, err := box.prepare("")
	require.NoError(box.t, err)
	require.Empty(box.t, box.said)
	return backend
}

func rot(t *testing.T, jar string) {
	content, err := os.ReadFile(jar)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(jar, bytes.Replace(content, []byte("intact"), []byte("rotten"), 1), 0o600))
}

func TestADamagedCacheIsMadeAgain(t *testing.T) {
	box := newToolbox(t)
	libs := box.mends("^fetching.*making a class archive").jars.dir

	archives, err := filepath.Glob(filepath.Join(box.home, "archives", "*.jsa"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(archives[0], []byte("rotten"), 0o600))
	require.Empty(t, box.mends("jsa is damaged; making a class archive").archive)

	rot(t, filepath.Join(libs, serverJarName))
	box.mends("are damaged; fetching")
	require.NoError(t, jdk.DamagedJar(libs))
	require.NoError(t, os.Remove(filepath.Join(libs, serverJarName)))
	box.mends("are damaged; fetching")
}

func TestAnInterruptDoesNotRuleOutAClassArchive(t *testing.T) {
	backend, err := newToolbox(t).prepare("")
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	path := filepath.Join(t.TempDir(), "kafka.jsa")
	require.ErrorIs(t, backend.train(ctx, path), context.Canceled)
	require.NoFileExists(t, path)
}

func TestADamagedJarFromElsewhereIsNamed(t *testing.T) {
	box := newToolbox(t)
	rot(t, filepath.Join(box.dir, "libs", serverJarName))
	_, err := box.prepare("")
	require.ErrorContains(t, err, serverJarName+" is damaged")
	require.ErrorContains(t, err, "delete that file from Maven's repository")
	require.NoDirExists(t, filepath.Join(box.home, "kafka", cluster.DefaultVersion))

	backend, err := box.prepare(box.dir)
	require.NoError(t, err)
	_, err = backend.Open(t.Context(), cluster.Layout{Topology: cluster.Combined})
	require.ErrorContains(t, err, serverJarName+" is damaged")
	require.ErrorContains(t, err, "a fresh copy of Kafka")
}
