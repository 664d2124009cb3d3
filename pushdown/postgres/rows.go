package postgres

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	binaryFormat = pgtype.BinaryFormatCode
	// readAheadBytes of a result are read before anyone asks, so that a small one never holds a connection.
	readAheadBytes = 64 << 10
)

// newRequest prints a statement. Unless it says otherwise, a column is fetched in binary if Cubist can read that.
func newRequest(statement *pushdown.Statement) (*request, error) {
	sql, parameters, err := sqlprint.Postgres(statement.Query)
	if err != nil {
		return nil, err
	}
	r := &request{settings: statement.Settings, sql: sql, formats: statement.Formats}
	if statement.Serial {
		r.before = []string{"SELECT pg_catalog.set_config('max_parallel_workers_per_gather', '0', true)"}
	}
	for _, target := range statement.Query.Targets {
		r.types = append(r.types, target.Expr.Type)
	}
	if r.formats == nil {
		r.formats = make([]int16, len(r.types))
		for i, t := range r.types {
			if value.HasBinary(t) {
				r.formats[i] = binaryFormat
			}
		}
	}
	for _, parameter := range parameters {
		if err := checkReadable(parameter.Type, statement.Settings); err != nil {
			return nil, err
		}
		encoded, err := encodeInput(parameter, statement.Inputs[parameter.Slot])
		if err != nil {
			return nil, sqlerr.From(err)
		}
		r.params = append(r.params, encoded)
	}
	return r, nil
}

type rows struct {
	exchange *exchange
	encoded  bool
	ahead    value.Table
	row      []value.Value
}

func run(ctx context.Context, on engine, statement *pushdown.Statement) (value.Rows, error) {
	request, err := newRequest(statement)
	if err != nil {
		return nil, err
	}
	x, err := on.start(ctx, request)
	if err != nil {
		return nil, err
	}
	r := &rows{exchange: x, encoded: statement.Formats != nil, row: make([]value.Value, len(request.types))}
	if err := r.readAhead(); err != nil && len(r.ahead) == 0 {
		return nil, err
	}
	return r, nil
}

func (r *rows) readAhead() error {
	for size := 0; size < readAheadBytes; {
		fields, err := r.exchange.next()
		if fields == nil {
			return err
		}
		for i, field := range fields {
			size += 4 + len(field)
			if r.encoded {
				fields[i] = bytes.Clone(field)
			}
		}
		if err := r.decode(fields); err != nil {
			return err
		}
		r.ahead = append(r.ahead, slices.Clone(r.row))
	}
	return nil
}

func (r *rows) Next() ([]value.Value, error) {
	if len(r.ahead) > 0 {
		row := r.ahead[0]
		r.ahead = r.ahead[1:]
		return row, nil
	}
	fields, err := r.exchange.next()
	if fields == nil {
		return nil, err
	}
	if err := r.decode(fields); err != nil {
		return nil, err
	}
	return r.row, nil
}

func (r *rows) decode(fields [][]byte) (err error) {
	request := r.exchange.request
	for i := range r.row {
		switch field := fields[i]; {
		case field == nil:
			r.row[i] = value.Null
		case r.encoded:
			r.row[i] = value.OfEncoded(field)
		case request.formats[i] != binaryFormat:
			r.row[i] = value.OfText(string(field))
		default:
			if r.row[i], err = value.ParseBinary(request.types[i], field); err != nil {
				r.exchange.abandon(sqlerr.From(err))
				r.exchange.close()
				return r.exchange.err
			}
		}
	}
	return nil
}

func (r *rows) Close() {
	r.ahead = nil
	r.exchange.close()
}
