package jvm

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/jdk"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
)

//go:embed pom.xml
var pom []byte

// jars is a folder of Kafka's jars.
type jars struct {
	dir, version string
	// digest changes when any of them does.
	digest string
	// log4j1 means that they log through log4j 1, and not 2.
	log4j1 bool
}

// readJars looks at a folder. The version is empty if the broker's jar is not there.
func readJars(dir string) (jars, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return jars{}, err
	}
	found, digest := jars{dir: dir}, sha256.New()
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".jar" {
			continue
		}
		found.version = cmp.Or(found.version, cluster.VersionOfJars(file.Name()))
		found.log4j1 = found.log4j1 || strings.HasPrefix(file.Name(), "reload4j-")
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return jars{}, err
		}
		digest.Write(content)
	}
	found.digest = fmt.Sprintf("%x", digest.Sum(nil))
	return found, nil
}

// installedJars takes the jars of an unpacked Kafka distribution.
func (o Options) installedJars() (jars, error) {
	libs, err := filepath.Abs(filepath.Join(o.KafkaHome, "libs"))
	if err != nil {
		return jars{}, err
	}
	found, err := readJars(libs)
	if err != nil || found.version == "" {
		return jars{}, fmt.Errorf("there is no kafka_2.13-VERSION.jar in %s; point --kafka-home at an unpacked Kafka download, the folder that holds bin and libs", libs)
	}
	return found, cluster.CheckInstalled("--kafka-home", found.version, o.Version)
}

// cachedJars fetches a version once. The digest is written last, so a fetch
// that was cut short and a cache that was damaged later are both fetched again.
func cachedJars(ctx context.Context, version string, log func(string)) (jars, error) {
	cache, err := home.Dir("kafka")
	if err != nil {
		return jars{}, err
	}
	dir := filepath.Join(cache, version)
	unlock, err := home.Lock(ctx, dir+".lock")
	if err != nil {
		return jars{}, err
	}
	defer unlock()

	libs, digestFile := filepath.Join(dir, "libs"), filepath.Join(dir, "sha256")
	if digest, err := os.ReadFile(digestFile); err == nil {
		if found, err := readJars(libs); err == nil && found.digest == string(digest) {
			return found, nil
		}
		log(fmt.Sprintf("the cached jars in %s are damaged", libs))
	}
	if err := fetch(ctx, version, dir, log); err != nil {
		return jars{}, errors.Join(err, os.RemoveAll(dir))
	}
	found, err := readJars(libs)
	if err != nil {
		return jars{}, err
	}
	return found, os.WriteFile(digestFile, []byte(found.digest), 0o600)
}

func fetch(ctx context.Context, version, dir string, log func(string)) error {
	log(fmt.Sprintf("fetching Kafka %s with Maven, once", version))
	args := []string{"-Dkafka.version=" + version}
	if strings.HasPrefix(version, "3.") {
		args = append(args, "-DexcludeGroupIds=org.apache.logging.log4j") // It brings its own log4j 1.
	}
	err := jdk.Fetch(ctx, dir, pom, args...)
	if errors.Is(err, jdk.ErrNoMaven) {
		return process.MissingTool{
			Cause:  fmt.Sprintf("%v to fetch Kafka %s with", err, version),
			Remedy: "install it (apt install maven, or brew install maven), or pass --kafka-home with an unpacked Kafka download",
		}
	}
	said, failed := errors.AsType[jdk.MavenError](err)
	if !failed {
		return err
	}
	remedy := "check the network and Maven's settings.xml, or pass --kafka-home with an unpacked Kafka download"
	if strings.Contains(string(said), "org.apache.kafka:") {
		remedy = fmt.Sprintf("check that this version was released (the default is --kafka %s); if it was, %s", cluster.DefaultVersion, remedy)
	}
	return fmt.Errorf("could not fetch Kafka %s: %s.\n%w", version, remedy, said)
}
