package java

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"kafkalab/harness/internal/base/jdk"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/program"
	"kafkalab/harness/internal/kafka/traffic"
)

// loadFlags are for a JVM whose speed is measured. It runs as in production.
var loadFlags = []string{"-Xmx512m", "-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr", "-Xlog:disable"}

// imageJars is where the Dockerfile's java stage has the client and the driver.
const imageJars = "/opt/kafkalab/java"

// Engine is an installed client as a benchmark's engine.
func Engine(installed *program.Library) traffic.Engine {
	return engine(installed.Args[0], installed.Args[slices.Index(installed.Args, "-cp")+1])
}

// EngineOfImage is Engine in a worker's pod, which can fetch and compile nothing.
func EngineOfImage(ctx context.Context) (traffic.Engine, error) {
	if _, err := os.Stat(imageJars); err != nil {
		return nil, errors.New("the workers' image has no Java client; build it with `docker build --target java`")
	}
	java, err := jdk.Find(ctx)
	return engine(java.Path, filepath.Join(imageJars, "*")), err
}

func engine(java, classPath string) traffic.Engine {
	p := driverProgram(java, loadFlags, classPath)
	p.Hello.Name = driver.Java
	return program.Engine{Library: &program.Library{Program: p}}
}
