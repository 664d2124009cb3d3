package chtest

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

// Relay stands before a server, so that a test can stop a client at a known statement.
type Relay struct {
	Host string // with its port

	t    testing.TB
	next atomic.Pointer[Hold]
}

// Hold keeps one statement from the server.
type Hold struct {
	// Release lets the statement go on. The end of the test does too.
	Release func()

	t        testing.TB
	text     []byte
	reached  chan string
	released context.Context
}

// Relay starts one, which lasts as long as the test.
func (s *Server) Relay() *Relay { return s.relay(nil) }

// SecureRelay is a Relay that speaks TLS, which chDB does not. It also gives the file of its certificate.
func (s *Server) SecureRelay() (_ *Relay, certificate string) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	certificate = filepath.Join(s.t.TempDir(), "ca.pem")
	must(s.t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	return s.relay(&tls.Config{Certificates: issuer.TLS.Certificates, MinVersion: tls.VersionTLS12}), certificate
}

func (s *Server) relay(secure *tls.Config) *Relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	s.t.Cleanup(func() { _ = listener.Close() })
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	r := &Relay{Host: listener.Addr().String(), t: s.t}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.carry(client, s.Client.Host)
		}
	}()
	return r
}

// URL names a database of the server.
func (r *Relay) URL(database string) string { return "clickhouse://" + r.Host + "/" + database }

// Hold stops the next statement that has some text.
func (r *Relay) Hold(text string) *Hold {
	h := &Hold{t: r.t, text: []byte(text), reached: make(chan string, 1)}
	h.released, h.Release = context.WithCancel(r.t.Context())
	r.next.Store(h)
	return h
}

// Await returns once the statement is held, with the bytes that it came in.
func (h *Hold) Await() string {
	h.t.Helper()
	select {
	case statement := <-h.reached:
		return statement
	case <-time.After(patience):
		h.t.Fatalf("no statement has %q", h.text)
		return ""
	}
}

func (r *Relay) carry(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	// The text may be divided between two reads.
	const overlap = 256
	buffer, kept := make([]byte, 1<<16), 0
	for {
		size, err := client.Read(buffer[kept:])
		if err != nil {
			return
		}
		recent := buffer[:kept+size]
		if h := r.next.Load(); h != nil && bytes.Contains(recent[max(0, kept-len(h.text)+1):], h.text) && r.next.CompareAndSwap(h, nil) {
			h.reached <- string(recent)
			<-h.released.Done()
		}
		if _, err := server.Write(recent[kept:]); err != nil {
			return
		}
		kept = copy(buffer, recent[max(0, len(recent)-overlap):])
	}
}
