package jdk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAKegOnlyJavaIsFoundBehindAStub(t *testing.T) {
	install := func(script string) string {
		javaHome := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(javaHome, "bin"), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(javaHome, "bin", "java"), []byte("#!/bin/sh\n"+script), 0o700))
		return javaHome
	}
	defer func(homes []string) { homebrewHomes = homes }(homebrewHomes)
	homebrewHomes = []string{install(`echo 'openjdk version "25.0.1"'`)}
	t.Setenv("JAVA_HOME", "")
	for script, want := range map[string]string{"exit 1": "25.0.1", `echo 'openjdk version "17.0.2"'`: "17.0.2"} {
		t.Setenv("PATH", filepath.Join(install(script), "bin"))
		found, err := Find(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, found.Version)
	}
}
