package cluster

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// DefaultVersion is the Apache Kafka that the bundled backends run.
const DefaultVersion = "4.1.2"

var versionForm = regexp.MustCompile(`^(\d+)\.(\d+)\.\d+$`)

// CheckVersion refuses what is not a release that the bundled backends can boot.
func CheckVersion(version string) error {
	parts := versionForm.FindStringSubmatch(version)
	if parts == nil {
		return fmt.Errorf("%q is not a Kafka version; give all three numbers, such as --kafka %s", version, DefaultVersion)
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	// Before 3.9, a controller cannot advertise the proxy's address.
	if major < 3 || major == 3 && minor < 9 {
		return fmt.Errorf("the lab boots Kafka 3.9 and later, not %s; try --kafka %s, or start an older one with --cluster FILE", version, DefaultVersion)
	}
	return nil
}

var serverJar = regexp.MustCompile(`(?m)^kafka_2\.\d+-(\d.*)\.jar$`)

// VersionOfJars finds the broker's jar among file names, one on each line. It is empty if that is not there.
func VersionOfJars(names string) string {
	if jar := serverJar.FindStringSubmatch(names); jar != nil {
		return jar[1]
	}
	return ""
}

// CheckInstalled is CheckVersion for the Kafka that a flag points at, which may have a suffix such as
// -SNAPSHOT. It must also be the one that --kafka asks for, unless that is empty.
func CheckInstalled(flag, version, asked string) error {
	if asked != "" && asked != version {
		return fmt.Errorf("%s holds Kafka %s, but --kafka asks for %s; leave one of them out", flag, version, asked)
	}
	release, _, _ := strings.Cut(version, "-")
	return CheckVersion(release)
}
