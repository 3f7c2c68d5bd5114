package disk

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A watched program starts as this one, with the variable set and a socket as its first extra file. It asks the kernel to
// show the lab its writes and syncs (seccomp_unotify(2)), sends the lab the means to answer, and becomes the real program.
const (
	variable = "KAFKALAB_WATCH_DISK"
	socketFD = 3
)

func init() {
	if os.Getenv(variable) != "" {
		fmt.Fprintln(os.Stderr, becomeWatched(os.Args[1], os.Args[2:]))
		os.Exit(1)
	}
}

func becomeWatched(path string, args []string) error {
	runtime.LockOSThread() // The filter is this thread's.
	program := filter()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	// With a copy of the listener here, a write would wait for ever once the lab had gone.
	if err := errors.Join(unix.Sendmsg(socketFD, []byte{0}, unix.UnixRights(int(listener)), nil, 0), unix.Close(int(listener)), unix.Close(socketFD)); err != nil {
		return err
	}
	return unix.Exec(path, args, slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, variable+"=") }))
}

var (
	writes     = []uint32{unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_WRITEV, unix.SYS_PWRITEV, unix.SYS_PWRITEV2}
	syncsOfOne = []uint32{unix.SYS_FSYNC, unix.SYS_FDATASYNC}
	syncsOfAll = []uint32{unix.SYS_SYNC, unix.SYS_SYNCFS}
	unseen     = []uint32{unix.SYS_IO_SETUP, unix.SYS_IO_URING_SETUP}
)

// filter is a classic BPF program over struct seccomp_data, which begins with the call's number.
func filter() []unix.SockFilter {
	calls := slices.Concat(writes, syncsOfOne, syncsOfAll, unseen)
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for i, call := range calls {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jt: uint8(len(calls) - i)})
	}
	return append(program, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
}

// Start changes a command so that it and all its children are watched, and calls start to start it.
func (d *Disk) Start(cmd *exec.Cmd, start func() error) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{"kafkalab", cmd.Path}, cmd.Args...)
	cmd.Env, cmd.ExtraFiles = append(cmd.Environ(), variable+"=1"), []*os.File{theirs}
	if err := errors.Join(start(), theirs.Close()); err != nil {
		return err
	}
	control, size := make([]byte, unix.CmsgSpace(4)), 0
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, size, _, _, err = unix.Recvmsg(pair[0], []byte{0}, control, unix.MSG_CMSG_CLOEXEC)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size])
	if len(messages) == 0 {
		return cmp.Or(err, errors.New("the kernel refuses a seccomp listener"))
	}
	listeners, err := unix.ParseUnixRights(&messages[0])
	if err == nil {
		go d.answer(listeners[0])
	}
	return err
}

// Unavailable is nil if a trial shows that a program can be watched here.
var Unavailable = sync.OnceValue(func() error {
	if err := try(); err != nil {
		return fmt.Errorf("this system does not let the lab watch a broker's writes, which takes Linux 5.8 and seccomp (%w)", err)
	}
	return nil
})

func try() error {
	dir, err := os.MkdirTemp("", "kafkalab-disk-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d, err := New(dir)
	if err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", "echo > file")
	cmd.Dir = dir
	if err := errors.Join(d.Start(cmd, cmd.Start), cmd.Wait()); err != nil {
		return err
	}
	if dropped, err := d.DropUnsynced(0); dropped != 1 {
		return cmp.Or(err, errors.New("a write went unseen"))
	}
	return nil
}
