package pgwire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

const (
	// maxReadAhead bounds what is read from a client that sends on while its request runs.
	maxReadAhead = 1 << 20
	// farewell is how long the last error may take to send.
	farewell = time.Second
)

var (
	errClientGone    = sqlerr.New(pgerrcode.ConnectionFailure, "connection to client lost")
	errClientStalled = sqlerr.New(pgerrcode.ConnectionFailure, "the client has stopped reading")
	longAgo          = time.Unix(1, 0)
)

// socket is a client's connection. One goroutine reads, works and writes in turn. If the work takes long, the patrol
// starts another to read ahead, since only a read shows that the client has gone.
type socket struct {
	ctx context.Context
	// end fails the pending read, and soon any write, with the given cause.
	end context.CancelCauseFunc
	raw net.Conn

	ahead []byte // the watcher's while there is one

	mu       sync.Mutex
	conn     net.Conn // raw, or TLS over it
	working  bool
	writing  bool
	steps    uint64        // counts reads and writes
	watching chan struct{} // closed when the watcher has finished; nil if there is none

	seenSteps uint64 // the patrol's
	seenAt    time.Time
	slow      bool // it was already working at the last inspection
}

func newSocket(ctx context.Context, conn net.Conn) *socket {
	s := &socket{raw: conn, conn: conn, seenAt: time.Now()}
	s.ctx, s.end = context.WithCancelCause(ctx)
	context.AfterFunc(s.ctx, func() {
		_ = conn.SetReadDeadline(longAgo)
		_ = conn.SetWriteDeadline(time.Now().Add(farewell))
	})
	return s
}

func (s *socket) close() {
	s.stopWorking()
	_ = s.conn.Close()
	s.end(nil)
}

// startTLS must follow stopWorking. begun is what has been read of the handshake.
func (s *socket) startTLS(config *tls.Config, begun []byte) (*tls.Conn, error) {
	secured := tls.Server(resumed{s.raw, io.MultiReader(bytes.NewReader(slices.Concat(begun, s.ahead)), s.raw)}, config)
	s.conn, s.ahead = secured, nil
	if err := secured.HandshakeContext(s.ctx); err != nil {
		return nil, violation("could not accept SSL connection: %w", err)
	}
	return secured, nil
}

// resumed is a connection whose first bytes are read again.
type resumed struct {
	net.Conn
	all io.Reader
}

func (r resumed) Read(p []byte) (int, error) { return r.all.Read(p) }

func (s *socket) Read(p []byte) (n int, err error) {
	s.stopWorking()
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	if len(s.ahead) > 0 {
		n = copy(p, s.ahead)
		s.ahead = s.ahead[n:]
	} else if n, err = s.conn.Read(p); err != nil {
		s.end(errClientGone)
		return n, context.Cause(s.ctx)
	}
	s.mu.Lock()
	s.working = true
	s.mu.Unlock()
	return n, nil
}

func (s *socket) Write(p []byte) (int, error) {
	s.setWriting(true)
	n, err := s.conn.Write(p)
	s.setWriting(false)
	if err != nil {
		s.end(errClientGone)
		return n, context.Cause(s.ctx)
	}
	return n, nil
}

func (s *socket) setWriting(writing bool) {
	s.mu.Lock()
	s.writing = writing
	s.steps++
	s.mu.Unlock()
}

func (s *socket) stopWorking() {
	s.mu.Lock()
	watching := s.watching
	s.working, s.slow, s.watching = false, false, nil
	s.mu.Unlock()
	if watching != nil {
		_ = s.raw.SetReadDeadline(longAgo)
		<-watching
		_ = s.raw.SetReadDeadline(time.Time{})
	}
}

func (s *socket) encrypted() bool { return s.conn != s.raw }

// inspect is the patrol's visit.
func (s *socket) inspect(now time.Time, patience time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.writing || s.steps != s.seenSteps {
		s.seenSteps, s.seenAt = s.steps, now
	} else if now.Sub(s.seenAt) > patience {
		s.end(errClientStalled)
	}
	if s.slow && s.watching == nil {
		s.watching = make(chan struct{})
		go s.watch(s.watching)
	}
	s.slow = s.working
}

func (s *socket) watch(done chan<- struct{}) {
	defer close(done)
	chunk := make([]byte, 4096)
	for len(s.ahead) < maxReadAhead {
		n, err := s.conn.Read(chunk)
		s.ahead = append(s.ahead, chunk[:n]...)
		if err != nil {
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				s.end(errClientGone)
			}
			return
		}
	}
}
