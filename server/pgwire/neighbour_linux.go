package pgwire

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// A move has paid if the client then stays for this many requests.
	payingStay = 4
	// longestPause is how many requests pass between moves that never pay.
	longestPause = 4096
)

// neighbour brings a reader to the core of a client on this machine. The two never work at once, and taking turns on one core is
// quicker than waking each other's. Some schedulers part them again at once, so each move that does not pay doubles the pause.
type neighbour struct {
	stay          int // requests on one core since the last move
	pause, waited int
}

// joins reports whether the caller is now on the core that the socket's last request came from.
func (n *neighbour) joins(fd uintptr) bool {
	core, shared := clientCore(fd)
	if shared {
		n.stay++
		return true
	}
	return n.isDue() && moveTo(core)
}

// isDue is asked for each request from another core.
func (n *neighbour) isDue() bool {
	if n.stay >= payingStay {
		n.pause /= 2
	} else if n.waited++; n.waited <= n.pause {
		return false
	} else {
		n.pause = min(2*n.pause+1, longestPause)
	}
	n.stay, n.waited = 0, 0
	return true
}

// clientCore gives -1 if the system does not say.
func clientCore(fd uintptr) (core int, shared bool) {
	theirs, size, own := int32(-1), uint32(4), int32(-2)
	_, _, _ = syscall.RawSyscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_INCOMING_CPU, uintptr(unsafe.Pointer(&theirs)), uintptr(unsafe.Pointer(&size)), 0)
	_, _, _ = syscall.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&own)), 0, 0)
	return int(theirs), theirs == own
}

// moveTo takes the thread to a core, if that is one of its own. It is then free to leave again.
func moveTo(core int) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed, only unix.CPUSet
	if core < 0 || unix.SchedGetaffinity(0, &allowed) != nil || !allowed.IsSet(core) {
		return false
	}
	only.Set(core)
	return unix.SchedSetaffinity(0, &only) == nil && unix.SchedSetaffinity(0, &allowed) == nil
}
