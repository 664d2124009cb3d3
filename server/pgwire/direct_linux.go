package pgwire

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// directConn reads and writes without telling Go's scheduler of the system call, which cannot block on a socket of its
// poller. Told, an idle scheduler wakes its monitor thread, and that costs more than most hits do.
type directConn struct {
	*net.TCPConn
	reading, writing transfer
	linger           *linger
}

// transfer is one direction, which one goroutine uses at a time.
type transfer struct {
	await   func(attempt func(fd uintptr) bool) error
	attempt func(fd uintptr) bool
	data    []byte
	count   uintptr
	failure syscall.Errno
}

func direct(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, _ := tcp.SyscallConn() // it fails only for nil
	c := &directConn{TCPConn: tcp, linger: new(linger)}
	c.reading.prepare(syscall.SYS_READ, raw.Read)
	c.writing.prepare(syscall.SYS_WRITE, raw.Write)
	tryOnce, near := c.reading.attempt, new(neighbour)
	client, _ := tcp.RemoteAddr().(*net.TCPAddr)
	local := client.AddrPort().Addr().IsLoopback()
	c.reading.attempt = func(fd uintptr) bool {
		if tryOnce(fd) {
			return true
		} else if local && c.linger.takesTurns() && near.joins(fd) {
			return false
		}
		for c.linger.staysAwake() {
			_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) // the client may be waiting for this core
			if tryOnce(fd) {
				return true
			}
		}
		return false
	}
	return c
}

func (t *transfer) prepare(call uintptr, await func(func(uintptr) bool) error) {
	t.await, t.attempt = await, func(fd uintptr) bool {
		for t.failure = syscall.EINTR; t.failure == syscall.EINTR; {
			t.count, _, t.failure = syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.data))), uintptr(len(t.data)))
		}
		return t.failure != syscall.EAGAIN
	}
}

func (t *transfer) once(data []byte) (int, error) {
	t.data = data
	err := t.await(t.attempt)
	switch t.data = nil; {
	case err != nil:
		return 0, err
	case t.failure != 0:
		return 0, t.failure
	}
	return int(t.count), nil
}

func (c *directConn) Read(p []byte) (int, error) {
	c.linger.beginRead()
	n, err := c.reading.once(p)
	c.linger.endRead()
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c *directConn) Write(p []byte) (written int, err error) {
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = c.writing.once(p[written:])
	}
	return written, err
}
