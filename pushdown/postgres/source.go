// Package postgres owns PostgreSQL as a source: its connections, and how it is queried, described, scanned and watched.
//
// A connection keeps no state between statements. Each one is sent together with its settings, which end with its
// transaction, so nothing passes from one client to another, even through a connection pooler.
package postgres

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	defaultConnections = 8
	connectTimeout     = 5 * time.Second
	readBuffer         = 64 << 10
	leastRowLimit      = 16 << 20
)

type source struct {
	name string
	pool *pool
	// spare has one more connection, for hits while all others are taken.
	spare *pool
	// cannotShare is set once the server has refused to export a snapshot.
	cannotShare atomic.Bool
}

// Open checks the URL. It does not connect.
func Open(config pushdown.Config) (pushdown.Source, error) {
	parsed, err := pgconn.ParseConfig(config.URL)
	if err != nil {
		// pgconn's message may quote any part of the URL, so also the password.
		return nil, sqlerr.New(pgerrcode.ConfigFileError, "the source is not a valid PostgreSQL URL").
			WithHint("Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded. " +
				"Check its options too, and any file that they name.")
	}
	if parsed.ConnectTimeout == 0 {
		parsed.ConnectTimeout = connectTimeout
	}
	parsed.RuntimeParams["client_encoding"] = "UTF8"
	if parsed.RuntimeParams["application_name"] == "" {
		parsed.RuntimeParams["application_name"] = "cubist"
	}
	parsed.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, readBuffer), w)
	}
	if config.Memory > 0 { // a row is copied a few times on its way
		parsed.MaxProtocolMessageBodyLen = int(max(leastRowLimit, config.Memory/4))
	}
	connections := config.Connections
	if connections <= 0 {
		connections = defaultConnections
	}
	name := fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(parsed.Host, strconv.Itoa(int(parsed.Port))), parsed.Database)
	return &source{name: name, pool: newPool(parsed, name, connections), spare: newPool(parsed, name, 1)}, nil
}

func (s *source) String() string { return s.name }

func (s *source) Close() {
	s.pool.close()
	s.spare.close()
}

func (s *source) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	return run(ctx, s, statement)
}

// start runs a request in a transaction of its own.
func (s *source) start(ctx context.Context, r *request) (x *exchange, err error) {
	from := s.pool
	if !pushdown.IsForHit(ctx) {
		err = from.reserve(ctx)
	} else if !tryTake(from.slots) {
		from, err = s.spare, s.spare.take(ctx, s.spare.slots)
	}
	if err != nil {
		return nil, err
	}
	c, err := from.connect(ctx, func(c *conn) error {
		x, err = c.start(ctx, r)
		return err
	})
	if err != nil {
		from.release(c)
		return nil, err
	}
	x.done = func() { from.release(c) }
	return x, nil
}
