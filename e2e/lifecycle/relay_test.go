package lifecycle

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
)

// relay stands between Cubist and PostgreSQL, as a network that can fail.
type relay struct {
	URL string
	// What Cubist has opened so far.
	connections, snapshots atomic.Int64

	fuse atomic.Int64 // counts down the bytes from the source
	blow atomic.Pointer[func()]

	mu   sync.Mutex
	down bool
	open map[net.Conn]bool
}

func newRelay(t *testing.T, source string) *relay {
	address, err := url.Parse(source)
	harness.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	r, target := &relay{open: map[net.Conn]bool{}}, address.Host
	address.Host = listener.Addr().String()
	r.URL = address.String()
	t.Cleanup(func() {
		_ = listener.Close()
		r.setDown(true)
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.carry(client, target)
		}
	}()
	return r
}

func (r *relay) carry(client net.Conn, target string) {
	defer client.Close()
	if !r.admit(client) {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	_ = server.(*net.TCPConn).SetReadBuffer(128 << 10) // so that a stall holds the source back
	r.connections.Add(1)
	go func() {
		_, _ = io.Copy(server, io.TeeReader(client, tap(r.countSnapshots)))
		_ = server.Close()
	}()
	_, _ = io.Copy(client, io.TeeReader(server, tap(r.burn)))
}

func (r *relay) admit(client net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[client] = true
	return !r.down
}

// after calls blow once so many more bytes have come from the source. Their connection stalls meanwhile.
func (r *relay) after(size int64, blow func()) {
	r.blow.Store(&blow)
	r.fuse.Store(size)
}

type tap func(data []byte)

func (t tap) Write(data []byte) (int, error) {
	t(data)
	return len(data), nil
}

func (r *relay) countSnapshots(data []byte) {
	r.snapshots.Add(int64(bytes.Count(data, []byte("LOCK TABLE"))))
}

func (r *relay) burn(data []byte) {
	if size := int64(len(data)); r.fuse.Load() > 0 {
		if left := r.fuse.Add(-size); left <= 0 && left > -size {
			(*r.blow.Load())()
		}
	}
}

func (r *relay) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.down = down; down {
		for client := range r.open {
			_ = client.Close()
		}
		clear(r.open)
	}
}
