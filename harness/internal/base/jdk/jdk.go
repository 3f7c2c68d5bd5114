// Package jdk finds Java, and fetches jars with Maven, for the brokers and the Java client alike.
package jdk

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"

	"kafkalab/harness/internal/base/process"
)

const oldestJava = 17

func noJava(format string, args ...any) error {
	return process.MissingTool{
		Cause:  fmt.Sprintf(format, args...),
		Remedy: "install Java 17 or later (apt install default-jdk, or brew install openjdk), or point JAVA_HOME at one",
	}
}

// Java is a runtime that is new enough for Kafka.
type Java struct{ Path, Version string }

// Tool finds another program of the same JDK, such as javac.
func (j Java) Tool(name string) (string, error) {
	java, err := filepath.EvalSymlinks(j.Path)
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(filepath.Join(filepath.Dir(java), name))
	if err != nil {
		return "", noJava("%s has no %s beside it, so it is only a runtime and not a JDK", java, name)
	}
	return path, nil
}

// Java 8 calls itself 1.8.0, which reads as 1 and is too old either way.
var javaVersion = regexp.MustCompile(`version "((\d+)[^"]*)"`)

// Find prefers JAVA_HOME to the path, as Kafka's own scripts and Maven do.
func Find(ctx context.Context) (Java, error) {
	name, where := "java", "on the PATH"
	if javaHome := cmp.Or(os.Getenv("JAVA_HOME"), homebrewJava(ctx)); javaHome != "" {
		name, where = filepath.Join(javaHome, "bin", "java"), "in JAVA_HOME ("+javaHome+")"
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return Java{}, noJava("there is no Java %s", where)
	}
	output, err := exec.CommandContext(ctx, path, "-version").CombinedOutput()
	version := javaVersion.FindSubmatch(output)
	if err != nil || version == nil {
		return Java{}, noJava("%s does not work as Java (it says %.200q)", path, output)
	}
	if major, _ := strconv.Atoi(string(version[2])); major < oldestJava {
		return Java{}, noJava("%s is Java %s, which is too old for Kafka 4", path, version[1])
	}
	path, err = filepath.Abs(path)
	return Java{Path: path, Version: string(version[1])}, err
}

// homebrewHomes are where `brew install openjdk` puts Java. It is keg-only, so it is not on the path.
var homebrewHomes = []string{"/opt/homebrew/opt/openjdk", "/usr/local/opt/openjdk", "/home/linuxbrew/.linuxbrew/opt/openjdk"}

// homebrewJava is empty if there is none, or if the path has a Java that works. macOS has a stub there that does not.
func homebrewJava(ctx context.Context) string {
	for _, javaHome := range homebrewHomes {
		if _, err := exec.LookPath(filepath.Join(javaHome, "bin", "java")); err == nil && exec.CommandContext(ctx, "java", "-version").Run() != nil {
			return javaHome
		}
	}
	return ""
}

// Environment lets Java open paths with accents: on Linux it decodes file
// names by the locale, which is plain ASCII in most containers.
func Environment() []string {
	if runtime.GOOS == "linux" {
		return []string{"LC_ALL=C.UTF-8"}
	}
	return nil
}
