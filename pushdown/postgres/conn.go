package postgres

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/value"
)

// conn is one connection. pgconn opens it; after that it is spoken to in pgproto3's messages.
type conn struct {
	pg        *pgconn.PgConn
	source    string
	idleSince time.Time

	broken        bool
	inTransaction bool
	cancelled     bool // a cancel request was sent, which a pooler may deliver late, to another client's statement
}

func (c *conn) reusable() bool { return !c.broken && !c.inTransaction && !c.cancelled }

func (c *conn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.pg.Close(ctx)
}

// send queues a statement whose rows are of no interest.
func (c *conn) send(sql string) {
	frontend := c.pg.Frontend()
	frontend.SendParse(&pgproto3.Parse{Query: sql})
	frontend.SendBind(&pgproto3.Bind{})
	frontend.SendExecute(&pgproto3.Execute{})
}

// applySettings gives the statement that sets up the current transaction. A setting that is empty is left alone. None
// is taken to be the connection's own, which changes when the server reloads its configuration.
func applySettings(s value.Settings) string {
	var sql strings.Builder
	sql.WriteString("SELECT pg_catalog.set_config('transaction_read_only', 'on', true)")
	set := func(name, setting string) {
		if setting != "" {
			sql.WriteString(", pg_catalog.set_config('" + name + "', " + sqlprint.Literal(setting) + ", true)")
		}
	}
	set("search_path", "pg_catalog")
	set("TimeZone", s.TimeZone)
	set("DateStyle", s.DateStyle)
	set("IntervalStyle", s.IntervalStyle)
	if s != (value.Settings{}) {
		set("extra_float_digits", strconv.Itoa(s.ExtraFloatDigits))
	}
	return sql.String()
}

// silentError is the loss of a connection that had not answered any part of a request.
type silentError struct{ error }

func (e silentError) Unwrap() error { return e.error }

func (c *conn) lost(cause string) error {
	c.broken = true
	return sqlerr.New(pgerrcode.ConnectionFailure, "lost the connection to the source %s: %s", c.source, cause)
}

// unreadable converts a failure to read a message, after which no other can be read.
func (c *conn) unreadable(err error) error {
	lost := c.lost(err.Error())
	if large, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return sqlerr.New(pgerrcode.OutOfMemory, "a row from the source has %s", humanize.IBytes(uint64(large.ActualBodyLen))).
			WithDetail("The limit is %s, a quarter of --query-memory and --build-memory together.", humanize.IBytes(uint64(large.MaxExpectedBodyLen)))
	}
	return lost
}

// report converts an error of the server's. Its position is dropped: that is in SQL which the client never saw.
func (c *conn) report(e *pgproto3.ErrorResponse) error {
	if e.SeverityUnlocalized == "FATAL" || e.SeverityUnlocalized == "PANIC" {
		c.broken = true
		if !pgerrcode.IsTransactionRollback(e.Code) { // as when a standby ends a session that holds up recovery
			return c.lost(e.Message)
		}
	}
	return &sqlerr.Error{Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint}
}

// connectCause picks the telling part of pgconn's account of each attempt to connect.
func connectCause(err error) string {
	var refusal *pgconn.PgError
	var network *net.OpError
	switch {
	case errors.As(err, &refusal):
		return refusal.Message
	case errors.Is(err, context.DeadlineExceeded):
		return "it did not answer in time"
	case errors.As(err, &network):
		return network.Err.Error()
	}
	return strings.Join(strings.Fields(err.Error()), " ")
}
