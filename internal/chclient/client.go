// Package chclient owns what the ClickHouse store and the ClickHouse source share: addresses, pooled connections, columns
// in the native format, literals, and errors with a SQLSTATE.
package chclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/chpool"
	"github.com/ClickHouse/ch-go/proto"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

const connectTimeout = 10 * time.Second

// meaning fixes the settings by which a user's profile could change a result, or cut it short without an error.
var meaning = Settings(
	"join_use_nulls=1", "join_default_strictness=ALL", "cast_keep_nullable=1", "transform_null_in=0",
	"aggregate_functions_null_for_empty=0", "count_distinct_implementation=uniqExact", "empty_result_for_aggregation_by_empty_set=0",
	"enable_extended_results_for_datetime_functions=1", "short_circuit_function_evaluation=enable",
	"prefer_global_in_and_join=1", "distributed_product_mode=global",
	"skip_unavailable_shards=0", "use_query_cache=0", "limit=0", "offset=0", "extremes=0",
	"read_overflow_mode=throw", "read_overflow_mode_leaf=throw", "group_by_overflow_mode=throw", "sort_overflow_mode=throw",
	"result_overflow_mode=throw", "timeout_overflow_mode=throw", "timeout_overflow_mode_leaf=throw", "set_overflow_mode=throw",
	"join_overflow_mode=throw", "distinct_overflow_mode=throw", "transfer_overflow_mode=throw",
	"max_query_size=268435456", "low_cardinality_allow_in_native_format=0", "send_profile_events=0",
)

// Settings reads each of the pairs as name=value. A server ignores a name that it does not know.
func Settings(pairs ...string) []ch.Setting {
	settings := make([]ch.Setting, len(pairs))
	for i, pair := range pairs {
		settings[i].Key, settings[i].Value, _ = strings.Cut(pair, "=")
	}
	return settings
}

// Client is a pool of connections to one server. Its methods may be called concurrently.
type Client struct {
	Address
	pool *chpool.Pool
	size int
}

// New makes a client, which connects when it is first used.
func New(address Address, connections int) (*Client, error) {
	options := ch.Options{
		Address: address.Host, User: address.User, Password: address.Password, ClientName: "cubist", Settings: meaning,
		Database: "system", // every statement names its own, which may not exist yet
		// A query that outlasts ReadTimeout goes on.
		DialTimeout: connectTimeout, HandshakeTimeout: connectTimeout, ReadTimeout: connectTimeout,
	}
	if address.Secure {
		options.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if address.CA != "" {
		certificates, err := os.ReadFile(address.CA)
		if err != nil {
			return nil, fmt.Errorf("the URL's option ca: %w", err)
		}
		if options.TLS.RootCAs = x509.NewCertPool(); !options.TLS.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("the URL's option ca: %s has no certificate in PEM form", address.CA)
		}
	}
	pool, err := chpool.New(context.Background(), chpool.Options{ClientOptions: options, MaxConns: int32(connections)})
	return &Client{Address: address, pool: pool, size: connections}, err
}

// Close waits for the statements under way.
func (c *Client) Close() { c.pool.Close() }

// Query is a statement that reads.
type Query struct {
	SQL      string
	Settings []ch.Setting
	// OnBlock takes each block that has rows, and may keep it.
	OnBlock func(Block) error
	// RowsRead, unless nil, is raised by the rows that the server reads.
	RowsRead *int64
}

// Query runs q. An error of OnBlock is given back as it is.
func (c *Client) Query(ctx context.Context, q Query) error {
	var result blockReader
	var started bool
	var refused error
	query := ch.Query{Body: q.SQL, Settings: q.Settings, Result: &result, OnResult: func(context.Context, proto.Block) error {
		if started = true; result.block.Rows() > 0 {
			refused = q.OnBlock(result.block)
		}
		return refused
	}}
	if q.RowsRead != nil {
		query.OnProgress = func(_ context.Context, p proto.Progress) error { *q.RowsRead += int64(p.Rows); return nil }
	}
	for attempt := 0; ; attempt++ {
		connection, err := c.pool.Acquire(ctx)
		if err != nil {
			return c.explain(ctx, err)
		}
		// A pooled connection may be from before the server's restart.
		if err = run(ctx, connection, query); err == nil || started || attempt == c.size || ch.IsException(err) || ctx.Err() != nil {
			return cmp.Or(refused, result.err, c.explain(ctx, err))
		}
	}
}

// Rows gives all of a result.
func (c *Client) Rows(ctx context.Context, sql string, settings ...ch.Setting) (rows value.Table, err error) {
	err = c.Query(ctx, Query{SQL: sql, Settings: settings, OnBlock: func(b Block) error {
		some := value.NewTable(b.Rows(), len(b))
		for i, row := range some {
			for j, column := range b {
				row[j] = column.At(i)
			}
		}
		rows = append(rows, some...)
		return nil
	}})
	return rows, err
}

// Exec runs a statement that writes, once.
func (c *Client) Exec(ctx context.Context, sql string, settings ...ch.Setting) error {
	return c.Insert(ctx, sql, nil, settings...)
}

// Insert is Exec for an INSERT ... VALUES, whose rows are in block.
func (c *Client) Insert(ctx context.Context, sql string, block Block, settings ...ch.Setting) error {
	query := ch.Query{Body: sql, Settings: settings}
	for _, column := range block {
		query.Input = append(query.Input, proto.InputColumn{Name: column.Name, Data: column})
	}
	for attempt := 0; ; attempt++ {
		connection, err := c.pool.Acquire(ctx)
		if err != nil {
			return c.explain(ctx, err)
		}
		if err := connection.Ping(ctx); err != nil && attempt < c.size {
			_ = connection.Close()
			continue
		}
		return c.explain(ctx, run(ctx, connection, query))
	}
}

// run gives the connection back, unless an error has left it in an unknown state.
func run(ctx context.Context, connection *chpool.Client, query ch.Query) error {
	// The library looks at ctx only between packets, which a stalled server does not send.
	keep := context.AfterFunc(ctx, func() { _ = connection.Close() })
	err := connection.Do(ctx, query)
	switch {
	case !keep():
	case err != nil:
		_ = connection.Close()
	default:
		connection.Release()
	}
	return err
}

// sqlStates are by ClickHouse's error codes.
var sqlStates = map[proto.Error]string{
	47: pgerrcode.UndefinedColumn, 60: pgerrcode.UndefinedTable, 81: pgerrcode.UndefinedTable,
	153: pgerrcode.DivisionByZero, 407: pgerrcode.NumericValueOutOfRange,
	159: pgerrcode.QueryCanceled, 394: pgerrcode.QueryCanceled,
	164: pgerrcode.InsufficientPrivilege, 497: pgerrcode.InsufficientPrivilege,
	202: pgerrcode.TooManyConnections, 241: pgerrcode.OutOfMemory, 243: pgerrcode.DiskFull,
	32: pgerrcode.ConnectionFailure, 209: pgerrcode.ConnectionFailure, 210: pgerrcode.ConnectionFailure,
	279: pgerrcode.ConnectionFailure, 519: pgerrcode.ConnectionFailure,
	192: pgerrcode.ConnectionFailure, 193: pgerrcode.ConnectionFailure, 194: pgerrcode.ConnectionFailure, 516: pgerrcode.ConnectionFailure,
	705: pgerrcode.ObjectInUse,
}

const (
	raisedByThrowIf proto.Error = 395
	raisedMark                  = "cubist raises "
)

// Raise gives an expression that is 0, or fails with a SQLSTATE where condition is true.
func Raise(condition, sqlState, message string) string {
	return fmt.Sprintf("throwIf(ifNull(%s, 0), %s)", condition, Quote(raisedMark+sqlState+message+";"))
}

func (c *Client) explain(ctx context.Context, err error) error {
	exception, isException := errors.AsType[*ch.Exception](err)
	untrusted, isUntrusted := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return sqlerr.From(ctx.Err())
	case isUntrusted:
		return sqlerr.New(pgerrcode.ConnectionFailure, "cannot trust ClickHouse at %s: %w; name its authority's certificate with ?ca=FILE", c.Host, untrusted)
	case !isException:
		return sqlerr.New(pgerrcode.ConnectionFailure, "cannot reach ClickHouse at %s: %w", c.Host, err)
	}
	message, _, _ := strings.Cut(strings.TrimPrefix(exception.Message, "DB::Exception: "), " Stack trace:")
	message, _, _ = strings.Cut(message, "\n\n") // advice for its administrator follows
	if _, raised, found := strings.Cut(message, raisedMark); found && exception.Code == raisedByThrowIf && len(raised) > 5 {
		text, _, _ := strings.Cut(raised[5:], ";")
		return sqlerr.New(raised[:5], "%s", text)
	}
	known := sqlerr.New(cmp.Or(sqlStates[exception.Code], pgerrcode.SystemError), "ClickHouse at %s: %.600s", c.Host, message)
	if strings.Contains(message, "in readonly mode") {
		return known.WithHint("Cubist must be able to change settings: give its user readonly = 2 rather than 1.")
	}
	return known
}
