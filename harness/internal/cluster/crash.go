package cluster

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// What Kafka and most other servers say of a port that they cannot have, if it is one that Ports gives.
var bindFailure = regexp.MustCompile(`(127\.0\.0\.1:2\d{4})\b.*[Aa]ddress (already )?in use`)

// CrashError reports a node that died unplanned, with the end of its log.
func CrashError(id int32, status string, log []byte) error {
	if found := bindFailure.FindSubmatch(log); found != nil {
		return fmt.Errorf("another program took %s, the port of node %d (%w)", found[1], id, syscall.EADDRINUSE)
	}
	return fmt.Errorf("node %d died unplanned (%s). The end of its log:%s", id, status, EndOfLog(log))
}

// EndOfLog is a log's last lines, each indented and after a line break.
func EndOfLog(log []byte) string {
	if len(bytes.TrimSpace(log)) == 0 {
		return " it is empty."
	}
	const shownLines, longestLine = 20, 300
	lines := slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	// Stack frames and a dying broker's orderly shutdown would bury the cause.
	serious := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return strings.Contains(line, "] INFO ") || strings.HasPrefix(line, "\t")
	})
	if slices.ContainsFunc(serious, func(line string) bool { return strings.Contains(line, "Exception") }) {
		lines = serious
	}
	var end strings.Builder
	for _, line := range lines[max(0, len(lines)-shownLines):] {
		fmt.Fprintf(&end, "\n    %.*s", longestLine, line)
	}
	return end.String()
}
