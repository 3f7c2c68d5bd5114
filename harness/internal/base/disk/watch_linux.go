package disk

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The kernel's struct seccomp_notif and struct seccomp_notif_resp.
type (
	call struct {
		id           uint64
		thread, _    uint32
		number, _    uint32
		_            uint64
		fd           uint64
		_, _, _, _   uint64
		flagsOfWrite uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

// answer sees each call before the kernel acts on it, until the last watched process has gone.
func (d *Disk) answer(listener int) {
	defer unix.Close(listener)
	ioctl := func(request uintptr, argument unsafe.Pointer) bool {
		errno := unix.EINTR
		for errno == unix.EINTR {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(argument))
		}
		return errno == 0
	}
	for {
		waiting := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || waiting[0].Revents&unix.POLLHUP != 0 {
			return
		}
		// Either request fails if a signal has withdrawn the call.
		var c call
		if waiting[0].Revents&unix.POLLIN == 0 || !ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c)) {
			continue
		}
		r := response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if !d.admit(c) {
			r = response{id: c.id, errno: -int32(unix.ENOSPC)}
		}
		ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
	}
}

// admit counts a sync as done once it is asked for. So where the order is in doubt, a write is kept.
func (d *Disk) admit(c call) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case slices.Contains(unseen, c.number):
		d.blind = true
		return true
	case slices.Contains(syncsOfAll, c.number):
		clear(d.unsynced)
		return true
	}
	open := fmt.Sprintf("/proc/%d/fd/%d", c.thread, int32(c.fd))
	id, size, regular := identify(open)
	switch synced, written := d.unsynced[id]; {
	case !regular:
	case slices.Contains(syncsOfOne, c.number):
		delete(d.unsynced, id)
	case d.full && d.holds(open):
		d.refused++
		return false
	case c.syncsItself():
		delete(d.unsynced, id)
	case !written || size < synced: // It may have been truncated since.
		d.unsynced[id] = size
	}
	return true
}

func (d *Disk) holds(open string) bool {
	path, _ := os.Readlink(open)
	return strings.HasPrefix(path, d.dir+"/")
}

// syncsItself is for a write. O_SYNC includes O_DSYNC.
func (c call) syncsItself() bool {
	var position, flags int
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", c.thread, int32(c.fd)))
	_, _ = fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags) // Fails only for a file that has been closed.
	return flags&unix.O_DSYNC != 0 || c.number == unix.SYS_PWRITEV2 && c.flagsOfWrite&(unix.RWF_DSYNC|unix.RWF_SYNC) != 0
}

func identify(path string) (_ fileID, size int64, regular bool) {
	var file unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &file)
	return fileID{file.Ino, file.Btime.Sec*1e9 + int64(file.Btime.Nsec)}, int64(file.Size), err == nil && file.Mode&unix.S_IFMT == unix.S_IFREG
}
