package process

import (
	"fmt"
	"strings"
	"syscall"
)

// OutOfFiles explains an error's text if it says that the lab could open no more files or sockets, and is empty otherwise.
// It knows Go's words for that, and librdkafka's.
func OutOfFiles(text string) string {
	if !strings.Contains(text, syscall.EMFILE.Error()) && !strings.Contains(text, "socket: Too many open files") {
		return ""
	}
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // Fails only for a bad argument.
	return fmt.Sprintf("the lab itself ran out of open files, of which it may have %d; raise the hard limit, as with `ulimit -n 4096` in a new shell, or lower --jobs", limit.Cur)
}
