package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"syscall"

	"golang.org/x/net/netutil"
)

// ports are the two that a server listens on.
type ports struct {
	sql, http   port
	certificate *tls.Certificate // nil without TLS
}

type port struct {
	flag     string
	address  *net.TCPAddr
	listener net.Listener
}

// resolvePorts checks the addresses and the certificate, without listening yet.
func resolvePorts(flags *serverFlags) (*ports, error) {
	p := &ports{sql: port{flag: "--listen"}, http: port{flag: "--http"}}
	if (flags.tlsCert == "") != (flags.tlsKey == "") {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	if flags.tlsCert != "" {
		certificate, err := tls.LoadX509KeyPair(flags.tlsCert, flags.tlsKey)
		if err != nil {
			return nil, fmt.Errorf("cannot load --tls-cert and --tls-key: %w", err)
		}
		p.certificate = &certificate
	}
	exposable := p.certificate != nil || flags.access.plaintext
	if flags.stores.role == jobRole {
		return p, p.http.resolve(flags.http, exposable)
	}
	return p, errors.Join(p.sql.resolve(flags.listen, exposable), p.http.resolve(flags.http, exposable))
}

func (p *port) resolve(address string, exposable bool) (err error) {
	if p.address, err = net.ResolveTCPAddr("tcp", address); err != nil {
		return fmt.Errorf("%s must be HOST:PORT, such as 127.0.0.1:5433: %w", p.flag, err)
	}
	if !p.address.IP.IsLoopback() && !exposable {
		return fmt.Errorf("%s %s can be reached from other machines, and so needs TLS: give --tls-cert and --tls-key, use 127.0.0.1, or on a trusted network --allow-plaintext", p.flag, address)
	}
	return nil
}

func (p *ports) open() error { return errors.Join(p.sql.open(), p.http.open()) }

func (p *port) open() error {
	if p.address == nil {
		return nil
	}
	listener, err := net.ListenTCP("tcp", p.address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("the address %s is already in use: stop what listens there, or choose another with %s", p.address, p.flag)
	} else if err != nil {
		return fmt.Errorf("%s: %w", p.flag, err)
	}
	p.listener = listener
	return nil
}

func (p *ports) close() (err error) {
	for _, listener := range []net.Listener{p.sql.listener, p.http.listener} {
		if listener == nil {
			continue
		}
		if closeErr := listener.Close(); !errors.Is(closeErr, net.ErrClosed) {
			err = errors.Join(err, closeErr)
		}
	}
	return err
}

// local is the address at which this machine reaches an open port.
func (p *port) local() string {
	address := *p.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}

func (p *ports) httpURL() string {
	if p.certificate != nil {
		return "https://" + p.http.local()
	}
	return "http://" + p.http.local()
}

func (p *ports) httpListener(most int) net.Listener {
	limited := netutil.LimitListener(p.http.listener, most)
	if p.certificate == nil {
		return limited
	}
	return tls.NewListener(limited, &tls.Config{Certificates: []tls.Certificate{*p.certificate}})
}
