package cluster

import (
	"fmt"
	"regexp"
	"strconv"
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
