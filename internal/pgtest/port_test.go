package pgtest

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"
)

func TestAFreePortStaysReserved(t *testing.T) {
	// Ports that were only chosen and released would repeat among so many.
	reserved := map[int]bool{}
	for range 400 {
		port, err := FreePort()
		if err != nil || reserved[port] {
			t.Fatalf("port %d was given twice, or: %v", port, err)
		}
		reserved[port] = true
	}
	for port := range reserved {
		address := fmt.Sprint("127.0.0.1:", port)
		if _, err := net.Dial("tcp", address); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Fatalf("connecting to %s: %v", address, err)
		}
		for _, wanted := range []string{address, address, "127.0.0.1:0"} {
			listener, err := net.Listen("tcp", wanted)
			if err != nil {
				t.Fatal(err)
			}
			if got := listener.Addr().(*net.TCPAddr).Port; wanted != address && reserved[got] {
				t.Errorf("the reserved port %d was given away", got)
			}
			_ = listener.Close()
		}
	}
}
