package pgtest

import (
	"fmt"
	"syscall"
)

// FreePort reserves a TCP port on loopback until this process ends. A server can listen on it any number of times, and
// connections are refused in between.
//
// The reservation is a socket that is bound and never listens. Linux then gives the port neither to an outgoing
// connection nor to whoever asks for any port, but only to a server that names it and sets SO_REUSEADDR, as all do.
func FreePort() (int, error) {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err == nil {
		err = syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}})
	}
	if err == nil {
		err = syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	}
	var address syscall.Sockaddr
	if err == nil {
		address, err = syscall.Getsockname(socket)
	}
	if err != nil {
		return 0, fmt.Errorf("reserve a port: %w", err)
	}
	return address.(*syscall.SockaddrInet4).Port, nil
}
