package postgres

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	// cancelInterval separates cancel requests: the server ignores one that comes before it has begun the statement.
	cancelInterval = 200 * time.Millisecond
	// cancelGrace is how long a server gets to stop before its connection is given up.
	cancelGrace = 3 * time.Second
)

// request is a query and what it needs, all of which is sent in one write.
type request struct {
	before   []string // statements to run first
	settings value.Settings
	sql      string   // empty if there is only before
	params   [][]byte // in binary
	formats  []int16
	types    []value.Type // what the columns must be
	copy     bool         // fetch the rows by binary COPY
}

// engine is where a request can run: the source itself or a snapshot.
type engine interface {
	start(ctx context.Context, r *request) (*exchange, error)
}

// exchange is a request in progress. It must be read to its end, or closed.
type exchange struct {
	conn    *conn
	ctx     context.Context
	request *request
	done    func() // is called once the connection is free again

	unwatch     func() bool
	ended       chan struct{}
	interrupted chan struct{} // is closed when no more cancel requests will be sent
	answered    bool
	described   bool
	finished    bool
	copyData    copyParser
	err         error
}

// start sends a request, and waits until the server has planned it.
func (c *conn) start(ctx context.Context, r *request) (*exchange, error) {
	if ctx.Err() != nil {
		return nil, sqlerr.From(context.Cause(ctx))
	}
	c.queue(r)
	x := &exchange{conn: c, ctx: ctx, request: r, ended: make(chan struct{}), interrupted: make(chan struct{})}
	x.unwatch = context.AfterFunc(ctx, x.interrupt)
	if err := c.pg.Frontend().Flush(); err != nil {
		x.fail(c.lost(err.Error()))
	}
	for !x.finished && (!x.described || x.err != nil) {
		x.receive()
	}
	if x.err != nil {
		return nil, x.err
	}
	return x, nil
}

func (c *conn) queue(r *request) {
	frontend := c.pg.Frontend()
	for _, sql := range r.before {
		c.send(sql)
	}
	if r.sql != "" {
		c.send(applySettings(r.settings))
		frontend.SendParse(&pgproto3.Parse{Query: r.sql})
		if r.copy { // COPY does not say what types it sends
			frontend.SendDescribe(&pgproto3.Describe{ObjectType: 'S'})
			c.send("COPY (" + r.sql + ") TO STDOUT (FORMAT binary)")
		} else {
			frontend.SendBind(&pgproto3.Bind{ParameterFormatCodes: []int16{binaryFormat}, Parameters: r.params, ResultFormatCodes: r.formats})
			frontend.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
			frontend.SendExecute(&pgproto3.Execute{})
		}
	}
	frontend.SendSync(&pgproto3.Sync{})
}

// next gives the fields of the next row, which are valid until the next call, or nil after the last.
func (x *exchange) next() ([][]byte, error) {
	for !x.finished {
		if fields := x.receive(); fields != nil && x.err == nil {
			return fields, nil
		}
	}
	return nil, x.err
}

// receive takes one message, and gives its fields if it is a row of the result.
func (x *exchange) receive() [][]byte {
	message, err := x.conn.pg.Frontend().Receive()
	if err != nil {
		x.fail(x.conn.unreadable(err))
		return nil
	}
	switch message := message.(type) {
	case *pgproto3.DataRow:
		if x.described {
			return message.Values
		}
	case *pgproto3.CopyData:
		fields, err := x.copyData.row(message.Data, len(x.request.types))
		if err != nil {
			x.fail(x.conn.lost(err.Error()))
		}
		return fields
	case *pgproto3.ParseComplete:
		x.answered = true
	case *pgproto3.RowDescription:
		x.described = true
		if err := checkTypes(message.Fields, x.request.types); err != nil {
			x.abandon(err)
		}
	case *pgproto3.ErrorResponse:
		x.fail(x.conn.report(message))
	case *pgproto3.ReadyForQuery:
		x.conn.inTransaction = message.TxStatus != 'I'
		x.finish()
	}
	return nil
}

// checkTypes keeps a column whose type has changed since it was described from being read as its old type.
func checkTypes(fields []pgproto3.FieldDescription, types []value.Type) error {
	for i, want := range types[:min(len(types), len(fields))] {
		got, builtIn := value.TypeByOID(fields[i].DataTypeOID)
		if got.Is(want) || (want.IsText() || want.Is(value.Unknown)) && got.IsText() || !builtIn && want.Info() == nil {
			continue
		}
		return sqlerr.New(pgerrcode.DatatypeMismatch, "column %d of the source's result is no longer of type %s", i+1, want).
			WithHint("A table has changed at the source. Try again once Cubist has noticed, or apply the project again.")
	}
	return nil
}

// fail notes the first error.
func (x *exchange) fail(err error) {
	switch {
	case x.err != nil:
	case x.ctx.Err() != nil:
		x.err = sqlerr.From(context.Cause(x.ctx))
	case x.conn.broken && !x.answered:
		x.err = silentError{err}
	default:
		x.err = err
	}
	if x.conn.broken {
		x.finish()
	}
}

// abandon stops the query at the server. What it has already sent must still be read.
func (x *exchange) abandon(err error) {
	x.fail(err)
	if x.unwatch() {
		go x.interrupt()
	}
}

func (x *exchange) interrupt() {
	defer close(x.interrupted)
	ctx, cancel := context.WithTimeout(context.Background(), cancelGrace)
	defer cancel()
	_ = x.conn.pg.Conn().SetDeadline(time.Now().Add(cancelGrace))
	for ctx.Err() == nil {
		_ = x.conn.pg.CancelRequest(ctx)
		select {
		case <-x.ended:
			return
		case <-time.After(cancelInterval):
		}
	}
}

func (x *exchange) finish() {
	x.finished = true
	if !x.unwatch() {
		close(x.ended)
		<-x.interrupted
		_ = x.conn.pg.Conn().SetDeadline(time.Time{})
		x.conn.cancelled = true
	}
	if x.done != nil {
		x.done()
	}
}

func (x *exchange) close() {
	if !x.finished {
		x.abandon(sqlerr.From(context.Canceled))
	}
	for !x.finished {
		x.receive()
	}
}

// exec runs statements that give no rows.
func (c *conn) exec(ctx context.Context, statements ...string) error {
	_, err := c.start(ctx, &request{before: statements})
	return err
}

// queryJSON runs a query whose one value is JSON, and whose parameters are text, and decodes that into result.
func queryJSON(ctx context.Context, on engine, result any, sql string, params ...[]byte) error {
	return fetchJSON(ctx, on, result, &request{before: []string{noJIT}, sql: sql, params: params})
}

func fetchJSON(ctx context.Context, on engine, result any, r *request) error {
	return eachRow(ctx, on, r, func(fields [][]byte) error {
		if err := json.Unmarshal(fields[0], result); err != nil {
			return sqlerr.From(err)
		}
		return nil
	})
}

// eachRow runs a request to its end, or until use fails.
func eachRow(ctx context.Context, on engine, r *request, use func(fields [][]byte) error) error {
	x, err := on.start(ctx, r)
	if err != nil {
		return err
	}
	defer x.close()
	for {
		fields, err := x.next()
		if fields == nil {
			return err
		}
		if err := use(fields); err != nil {
			return err
		}
	}
}
