package traffic

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm sleeps for short times. Go's own timers wake up to a millisecond late on
// Linux, which would be added to every latency.
type alarm struct {
	fd   int
	file *os.File
	rung [8]byte
}

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	return &alarm{fd: fd, file: os.NewFile(uintptr(fd), "alarm")}, nil
}

// sleep needs a time above zero, which would disarm the timer. If it ends early, its caller sleeps again.
func (a *alarm) sleep(d time.Duration) {
	if unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) == nil {
		_, _ = a.file.Read(a.rung[:])
	}
}

func (a *alarm) close() { _ = a.file.Close() }
