package catalog

import (
	"context"
	_ "embed"
	"errors"
	"maps"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

//go:embed postgres.sql
var postgresTables string

// postgresBackend keeps the records in a database that several nodes share. Each change is one statement, so a node that
// stalls holds no lock.
type postgresBackend struct {
	pool    *pgxpool.Pool
	timeout time.Duration
	owner   string
	// term gives the term in which this node has the jobs, or 0.
	term func() int64

	// These are as of the last fetch or commit.
	number uint64
	all    records
}

// errOvertaken means that another node has committed first.
var errOvertaken = errors.New("the catalog has changed meanwhile")

// ErrDeposed is the error of a change by a node that had the jobs, once another has taken them over.
var ErrDeposed = sqlerr.New(pgerrcode.SerializationFailure, "another node has taken over the jobs")

func openPostgres(url string, timeout time.Duration) (*postgresBackend, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the URL must have the form postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	config.MaxConns, config.ConnConfig.RuntimeParams["application_name"] = 4, "cubist catalog"
	b := &postgresBackend{timeout: timeout, all: records{}}
	if b.pool, err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
		return nil, err
	}
	var found int
	err = b.exec(postgresTables)
	if err == nil {
		err = b.row(`WITH made AS (INSERT INTO cubist_state (format) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET only_row = true RETURNING *)
			SELECT format, owner FROM made`, []any{format}, &found, &b.owner)
	}
	if err == nil && found != format {
		err = errFormat(strconv.Itoa(found))
	}
	if err != nil {
		b.pool.Close()
		return nil, err
	}
	return b, nil
}

func unreachable(err error) error {
	if err == nil || errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	code := pgerrcode.ConnectionFailure
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Severity == "ERROR" {
		code = refusal.Code
	}
	return sqlerr.New(code, "the catalog's database: %w", err)
}

func (b *postgresBackend) exec(sql string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
	defer cancel()
	_, err := b.pool.Exec(ctx, sql, args...)
	return unreachable(err)
}

func (b *postgresBackend) row(sql string, args []any, into ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
	defer cancel()
	return unreachable(b.pool.QueryRow(ctx, sql, args...).Scan(into...))
}

// fetch catches up with the other nodes, and gives the keys of the records that they have changed or removed.
func (b *postgresBackend) fetch() (changed []string, err error) {
	var number uint64
	var keys []string
	var data [][]byte // nil for those that are as they were
	err = b.row(`SELECT s.number, r.keys, r.data FROM cubist_state s, LATERAL (
		SELECT array_agg(key) AS keys, array_agg(CASE WHEN number > $1 THEN data END) AS data FROM cubist_records WHERE s.number <> $1) r`,
		[]any{b.number}, &number, &keys, &data)
	switch {
	case err != nil || number == b.number:
		return nil, err
	case number < b.number:
		return nil, errors.New("the catalog's database has gone back to an earlier version: restart this node")
	}
	all := make(records, len(keys))
	for i, key := range keys {
		if all[key] = data[i]; data[i] == nil {
			all[key] = b.all[key]
		} else {
			changed = append(changed, key)
		}
	}
	for key := range b.all {
		if all[key] == nil {
			changed = append(changed, key)
		}
	}
	b.number, b.all = number, all
	return changed, nil
}

func (b *postgresBackend) load() (uint64, records, error) {
	_, err := b.fetch()
	return b.number, b.all, err
}

// commit is fenced: while this node believes that it has the jobs, it changes nothing unless that is so.
func (b *postgresBackend) commit(number uint64, changes records) error {
	var keys []string
	var data [][]byte
	for key, record := range changes {
		keys, data = append(keys, key), append(data, record)
	}
	var committed bool
	var term int64
	own := b.term()
	err := b.row(`WITH won AS (UPDATE cubist_state SET number = $1 WHERE number = $1 - 1 AND $2::bigint IN (0, term) RETURNING pg_notify('cubist', '')),
		changes AS (SELECT key, data FROM unnest($3::text[], $4::bytea[]) AS c (key, data) WHERE EXISTS (SELECT FROM won)),
		removed AS (DELETE FROM cubist_records WHERE key IN (SELECT key FROM changes WHERE data IS NULL)),
		written AS (INSERT INTO cubist_records SELECT key, $1, data FROM changes WHERE data IS NOT NULL
			ON CONFLICT (key) DO UPDATE SET number = excluded.number, data = excluded.data)
		SELECT EXISTS (SELECT FROM won), term FROM cubist_state`, []any{int64(number), own, keys, data}, &committed, &term)
	switch {
	case err != nil:
		return err
	case !committed && own != 0 && own != term:
		return ErrDeposed
	case !committed:
		return errOvertaken
	}
	b.number = number
	maps.Copy(b.all, changes)
	maps.DeleteFunc(b.all, func(_ string, record []byte) bool { return record == nil })
	return nil
}

func (b *postgresBackend) close() error {
	b.pool.Close()
	return nil
}
