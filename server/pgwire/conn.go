package pgwire

import (
	"bufio"
	"context"
	"errors"
	"runtime/debug"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// conn speaks the protocol with one client.
type conn struct {
	server *Server
	socket *socket
	in     reader
	writer
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
}

func newConn(server *Server, socket *socket) *conn {
	return &conn{server: server, socket: socket, in: reader{bufio.NewReaderSize(socket, 16<<10)}, writer: writer{to: socket}}
}

func (c *conn) serve() {
	defer func() {
		if fault := recover(); fault != nil {
			c.server.options.Log.Error().Interface("panic", fault).Bytes("stack", debug.Stack()).Msg("a connection panicked")
			c.fatal(sqlerr.New(pgerrcode.InternalError, "internal error: %v", fault))
		}
	}()
	err := c.start()
	if c.session != nil {
		defer c.session.Close()
		life := c.session.Context()
		defer context.AfterFunc(life, func() { c.socket.end(context.Cause(life)) })()
		err = c.converse()
	}
	if err != nil {
		c.fatal(err)
	}
}

func (c *conn) fatal(err error) {
	if errors.Is(err, errClientGone) {
		return
	}
	report := sqlerr.From(err)
	c.server.options.Log.Info().Stringer("client", c.socket.raw.RemoteAddr()).Str("code", report.Code).Err(err).Msg("ended a connection")
	c.socket.end(err)
	c.send(c.report("FATAL", report))
	_ = c.flush()
}

// requestKinds are the types of message that may follow the login.
const requestKinds = "BEDSPQCHXFdcf"

// converse answers requests until the client says goodbye, or an error that ends the connection.
func (c *conn) converse() error {
	life := c.session.Context()
	status := c.session.Sync()
	pid, secret := c.session.Key()
	c.send(&pgproto3.BackendKeyData{ProcessID: uint32(pid), SecretKey: secret})
	err := c.ready(status)
	for err == nil {
		var kind byte
		var body []byte
		if kind, body, err = c.in.message(requestKinds, maxMessage); err != nil || kind == 'X' {
			return err
		}
		if c.skipping && kind != 'S' {
			continue
		}
		failure := c.handle(kind, body)
		if life.Err() != nil {
			return context.Cause(life)
		}
		err = c.respond(kind, failure)
	}
	return err
}

// respond finishes the answer to a request that ended with failure, which may be nil.
func (c *conn) respond(kind byte, failure error) error {
	if failure != nil {
		report := sqlerr.From(failure)
		if report.Code == pgerrcode.InternalError {
			c.server.options.Log.Error().Err(failure).Msg("a statement failed")
		}
		c.send(c.report("ERROR", report))
	}
	if kind == 'S' || kind == 'Q' || kind == 'F' {
		c.skipping = false
		return c.ready(c.session.Sync())
	}
	if c.skipping = failure != nil; c.skipping || kind == 'H' {
		return c.flush()
	}
	return c.flushIfFull()
}

func (c *conn) handle(kind byte, body []byte) error {
	switch kind {
	case 'Q':
		var m pgproto3.Query
		if m.Decode(body) != nil {
			return c.malformed()
		}
		return c.session.Query(m.String)
	case 'P':
		var m pgproto3.Parse
		if m.Decode(body) != nil {
			return c.malformed()
		}
		return c.confirm('1', c.session.Parse(m.Name, m.Query, m.ParameterOIDs))
	case 'B':
		var m pgproto3.Bind
		if m.Decode(body) != nil {
			return c.malformed()
		}
		return c.confirm('2', c.session.Bind(m.DestinationPortal, m.PreparedStatement, m.ParameterFormatCodes, m.Parameters, m.ResultFormatCodes))
	case 'D':
		return c.describe(body)
	case 'E':
		var m pgproto3.Execute
		if m.Decode(body) != nil {
			return c.malformed()
		}
		suspended, err := c.session.Execute(m.Portal, int64(int32(m.MaxRows)))
		if suspended {
			return c.confirm('s', err)
		}
		return err
	case 'C':
		return c.confirm('3', c.closeObject(body))
	case 'F':
		return c.reject(sqlerr.Unsupported("the function call message is not supported"))
	}
	return nil // Sync and Flush only ask for a response, and what is left of a refused COPY is dropped
}

// confirm sends a message that has no body, unless there is an error.
func (c *conn) confirm(kind byte, err error) error {
	if err == nil {
		c.finish(c.begin(kind))
	}
	return err
}

func (c *conn) reject(err error) error {
	c.session.Fail()
	return err
}

func (c *conn) malformed() error { return c.reject(violation("invalid message format")) }

func (c *conn) describe(body []byte) error {
	var m pgproto3.Describe
	if m.Decode(body) != nil {
		return c.malformed()
	}
	switch m.ObjectType {
	case 'P':
		layout, err := c.session.DescribePortal(m.Name)
		if err != nil {
			return err
		}
		return c.Describe(layout)
	case 'S':
		params, layout, err := c.session.DescribeStatement(m.Name)
		if err != nil {
			return err
		}
		oids := make([]uint32, len(params))
		for i, param := range params {
			oids[i] = param.OID
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		return c.Describe(layout)
	}
	return c.reject(violation("invalid DESCRIBE message subtype %d", m.ObjectType))
}

func (c *conn) closeObject(body []byte) error {
	var m pgproto3.Close
	if m.Decode(body) != nil {
		return c.malformed()
	}
	switch m.ObjectType {
	case 'P':
		c.session.ClosePortal(m.Name)
	case 'S':
		c.session.CloseStatement(m.Name)
	default:
		return c.reject(violation("invalid CLOSE message subtype %d", m.ObjectType))
	}
	return nil
}
