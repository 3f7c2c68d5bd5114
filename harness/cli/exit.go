package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/process"
)

// exitStatus, as an error, ends the program with nothing more to say.
type exitStatus int

const (
	exitPassed exitStatus = iota
	exitFailed
	exitBroken
	exitInconclusive

	// exitUnread is what a shell shows for any program whose reader has left.
	exitUnread = 128 + exitStatus(syscall.SIGPIPE)
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// exitFor is the error that gives an outcome's exit status.
func exitFor(outcome check.Outcome) error {
	switch outcome {
	case check.Fail:
		return exitFailed
	case check.Error:
		return exitBroken
	case check.Inconclusive:
		return exitInconclusive
	default:
		return nil
	}
}

func explainExit(err error) exitStatus {
	if err == nil {
		return exitPassed
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	if write, ok := errors.AsType[*os.PathError](err); ok && write.Path == os.Stdout.Name() && errors.Is(write, syscall.EPIPE) {
		return exitUnread
	}
	complain(err)
	return exitBroken
}

func complain(err error) {
	if errors.Is(err, syscall.ENOSPC) {
		err = fmt.Errorf("the disk is full (%w); free some space, or point --out or KAFKALAB_HOME at another disk", err)
	}
	note("kafkalab: " + cmp.Or(process.OutOfFiles(err.Error()), err.Error()))
}
