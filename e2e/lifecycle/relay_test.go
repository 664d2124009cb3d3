package lifecycle

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

// relay stands between Cubist and PostgreSQL, as a network that can fail.
type relay struct {
	URL string
	t   *testing.T
	// What Cubist has opened so far.
	connections, snapshots atomic.Int64

	next atomic.Pointer[hold]

	mu   sync.Mutex
	down bool
	open map[net.Conn]bool
}

func newRelay(t *testing.T, source string) *relay {
	address, err := url.Parse(source)
	harness.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	r, target := &relay{t: t, open: map[net.Conn]bool{}}, address.Host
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
	r.connections.Add(1)
	var held atomic.Pointer[hold]
	go func() {
		_, _ = io.Copy(server, io.TeeReader(client, tap(func(request []byte) {
			r.snapshots.Add(int64(bytes.Count(request, []byte("LOCK TABLE"))))
			if !scanOfSales.Match(request) {
				return
			}
			if h := r.next.Swap(nil); h != nil {
				held.Store(h)
				h.pass(0)
			}
		})))
		_ = server.Close()
	}()
	_, _ = io.Copy(client, io.TeeReader(server, tap(func(reply []byte) {
		if h := held.Load(); h != nil {
			h.pass(len(reply))
		}
	})))
}

func (r *relay) admit(client net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[client] = true
	return !r.down
}

// Only a build copies rows.
var scanOfSales = regexp.MustCompile(`COPY \([^\x00]*\bsales\b`)

// hold stops one connection in a build's scan of sales, so that a test acts at a known point of the build.
type hold struct {
	t       *testing.T
	left    atomic.Int64 // the bytes of the reply that may still pass
	reached context.Context
	arrive  func()
	ended   context.Context
	release func()
}

// holdScan holds the next scan after so many bytes of its reply. With 0, the source does not even get the statement.
func (r *relay) holdScan(after int64) *hold {
	h := &hold{t: r.t}
	h.left.Store(after)
	h.reached, h.arrive = context.WithCancel(context.Background())
	h.ended, h.release = context.WithCancel(r.t.Context())
	r.next.Store(h)
	return h
}

func (h *hold) pass(size int) {
	if h.left.Add(-int64(size)) <= 0 {
		h.arrive()
		<-h.ended.Done()
	}
}

// await returns once the scan is held.
func (h *hold) await() {
	h.t.Helper()
	select {
	case <-h.reached.Done():
	case <-time.After(patience):
		h.t.Fatal("no build scans sales")
	}
}

type tap func(data []byte)

func (t tap) Write(data []byte) (int, error) {
	t(data)
	return len(data), nil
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
