package batch

import (
	"cmp"
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

func raw(conn net.Conn) net.Conn {
	socket, _ := conn.(*net.TCPConn).SyscallConn() // Fails only for a nil connection.
	return rawConn{conn, socket}
}

// rawConn reads and writes without telling Go's scheduler, which is safe because the socket never blocks. A call
// that the scheduler knows of wakes its monitor thread, which then polls every 20 µs for as long as a request takes.
type rawConn struct {
	net.Conn
	socket syscall.RawConn
}

// transfer moves some of the bytes. Short calls keep the collector from waiting long.
func transfer(call uintptr, whenReady func(func(uintptr) bool) error, name string, p []byte) (n int, err error) {
	const most = 1 << 20
	waiting := whenReady(func(fd uintptr) bool {
		moved, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(min(len(p), most)))
		switch errno {
		case 0:
			n = int(moved)
		case syscall.EAGAIN:
			return false
		default:
			err = &net.OpError{Op: name, Net: "tcp", Err: os.NewSyscallError(name, errno)}
		}
		return true
	})
	return n, cmp.Or(waiting, err)
}

func (c rawConn) Read(p []byte) (int, error) {
	n, err := transfer(syscall.SYS_READ, c.socket.Read, "read", p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c rawConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = transfer(syscall.SYS_WRITE, c.socket.Write, "write", p[written:])
		written += n
	}
	return written, err
}
