// Package pgwire owns PostgreSQL's wire protocol: framing, TLS, login and cancellation. What a request means is the
// business of package session.
package pgwire

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/session"
)

const (
	// spareConnections leave room, beside the sessions, for those that log in or cancel.
	spareConnections = 1000
	// acceptPause follows a failure to accept a connection.
	acceptPause = 100 * time.Millisecond
	// patience is how long a client may take to log in, or to accept the next part of a result.
	patience = time.Minute
)

// Options configure a Server.
type Options struct {
	Certificate *tls.Certificate // nil refuses TLS
	Log         zerolog.Logger
}

// Server accepts PostgreSQL's clients.
type Server struct {
	sessions *session.Manager
	options  Options
	tls      *tls.Config

	loginPatience, stallPatience time.Duration

	mu      sync.Mutex
	sockets map[*socket]struct{}
}

// New makes a Server.
func New(sessions *session.Manager, options Options) *Server {
	s := &Server{sessions: sessions, options: options, loginPatience: patience, stallPatience: patience, sockets: map[*socket]struct{}{}}
	if options.Certificate != nil {
		s.tls = &tls.Config{Certificates: []tls.Certificate{*options.Certificate}, MinVersion: tls.VersionTLS12, NextProtos: []string{protocolName}}
	}
	return s
}

// Serve accepts connections until ctx ends. It then closes listener and the connections, and waits for them.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var running sync.WaitGroup
	defer running.Wait()
	life, shutDown := context.WithCancelCause(context.WithoutCancel(ctx))
	defer shutDown(session.ErrShutdown)
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	running.Go(func() { session.Patrol(life, s.inspect) })

	for {
		accepted, err := listener.Accept()
		switch {
		case err == nil:
			running.Go(func() { s.serve(life, accepted) })
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as being out of file descriptors, which passes
			s.options.Log.Warn().Err(err).Msg("could not accept a connection")
			time.Sleep(acceptPause)
		}
	}
}

func (s *Server) serve(ctx context.Context, accepted net.Conn) {
	socket := newSocket(ctx, direct(accepted))
	defer socket.close()
	s.mu.Lock()
	s.sockets[socket] = struct{}{}
	crowded := len(s.sockets) > s.sessions.Limits().Sessions+spareConnections
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sockets, socket)
	}()

	c := newConn(s, socket)
	if crowded {
		c.fatal(sqlerr.New(pgerrcode.TooManyConnections, "sorry, too many clients already"))
		return
	}
	c.serve()
}

func (s *Server) inspect(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for socket := range s.sockets {
		socket.inspect(now, s.stallPatience)
	}
}
