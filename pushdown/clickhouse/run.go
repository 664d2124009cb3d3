package clickhouse

import (
	"context"
	"slices"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// maxValues bounds what one statement brings into memory for DuckDB to finish: about a gigabyte.
const maxValues = 30_000_000

var readOnly = chclient.Settings("readonly=2")

// execution is a statement, split.
type execution struct {
	*plan
	// rest is what DuckDB runs over the parts' rows. It is nil if the one part is the whole statement.
	rest      *tree.Query
	statement *pushdown.Statement
}

func (s *source) newExecution(ctx context.Context, statement *pushdown.Statement) (*execution, error) {
	p, err := s.newPlan(ctx, statement)
	if err != nil {
		return nil, err
	}
	e := &execution{plan: p, statement: statement}
	if p.input(p.folded) == nil {
		e.rest = p.split(p.folded)
	}
	return e, nil
}

// streams reports whether the result can be made block by block.
func (e *execution) streams() bool {
	return e.rest == nil || len(e.parts) == 1 && isRowWise(e.rest) && e.rest.From.Kind == tree.Input
}

func (e *execution) read(ctx context.Context, p part, consume func(chclient.Block) error) error {
	return e.source.client.Query(ctx, chclient.Query{SQL: p.sql, Settings: readOnly, OnBlock: consume})
}

func (e *execution) finish(ctx context.Context, parts ...value.Table) (*driver.Result, error) {
	engine := duck.Engine{DB: e.source.db}
	return engine.Start(ctx, &pushdown.Statement{Query: e.rest, Settings: e.statement.Settings, Inputs: slices.Concat(e.statement.Inputs, parts)})
}

// gather reads all parts, and starts DuckDB on them.
func (e *execution) gather(ctx context.Context) (*driver.Result, error) {
	tables, values := make([]value.Table, len(e.parts)), 0
	for i, p := range e.parts {
		err := e.read(ctx, p, func(block chclient.Block) error {
			if values += block.Rows() * len(p.types); values > maxValues {
				return sqlerr.New(pgerrcode.ProgramLimitExceeded, "ClickHouse cannot run all of this query, and the rest would need over %d of its values in memory", maxValues).
					WithHint("Filter or aggregate by plain columns first, or add a cube that answers it.")
			}
			rows, err := p.rowsOf(block)
			tables[i] = append(tables[i], rows...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return e.finish(ctx, tables...)
}

func (s *source) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	e, err := s.newExecution(ctx, statement)
	if err != nil {
		return nil, err
	}
	if !e.streams() {
		result, err := e.gather(ctx)
		if err != nil {
			return nil, err
		}
		return result, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &stream{tables: make(chan value.Table), cancel: cancel}
	go func() {
		defer close(r.tables)
		r.err = e.read(ctx, e.parts[0], func(block chclient.Block) error {
			rows, err := e.resultOf(ctx, block)
			if err == nil {
				r.tables <- rows
			}
			return err
		})
	}()
	if !r.fill() && r.err != nil {
		r.Close()
		return nil, r.err
	}
	return r, nil
}

func (e *execution) resultOf(ctx context.Context, block chclient.Block) (value.Table, error) {
	rows, err := e.parts[0].rowsOf(block)
	if err != nil || e.rest == nil {
		return rows, err
	}
	result, err := e.finish(ctx, rows)
	if err != nil {
		return nil, err
	}
	return value.Collect(result)
}

// stream is a result that ClickHouse sends no faster than it is read.
type stream struct {
	tables chan value.Table
	err    error // set before tables is closed
	cancel context.CancelFunc
	rest   value.Table
}

func (r *stream) fill() bool {
	for len(r.rest) == 0 {
		var open bool
		if r.rest, open = <-r.tables; !open {
			return false
		}
	}
	return true
}

func (r *stream) Next() ([]value.Value, error) {
	if !r.fill() {
		return nil, r.err
	}
	row := r.rest[0]
	r.rest = r.rest[1:]
	return row, nil
}

func (r *stream) Close() {
	r.cancel()
	for range r.tables {
	}
}

func (s *source) scan(ctx context.Context, statement *pushdown.Statement, workers int, consume func(int, *value.Batch) error) error {
	e, err := s.newExecution(ctx, statement)
	if err != nil {
		return err
	}
	if !e.streams() {
		result, err := e.gather(ctx)
		if err != nil {
			return err
		}
		defer result.Close()
		return result.Scan(workers, consume)
	}
	group, ctx := errgroup.WithContext(ctx)
	blocks := make(chan chclient.Block)
	group.Go(func() error {
		defer close(blocks)
		return e.read(ctx, e.parts[0], func(block chclient.Block) error {
			select {
			case blocks <- block:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	for worker := range workers {
		group.Go(func() error {
			for block := range blocks {
				if err := e.scanBlock(ctx, block, func(_ int, batch *value.Batch) error { return consume(worker, batch) }); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (e *execution) scanBlock(ctx context.Context, block chclient.Block, consume func(int, *value.Batch) error) error {
	if e.rest == nil {
		batch, err := e.parts[0].batchOf(block)
		if err != nil {
			return err
		}
		return consume(0, batch)
	}
	rows, err := e.parts[0].rowsOf(block)
	if err != nil {
		return err
	}
	result, err := e.finish(ctx, rows)
	if err != nil {
		return err
	}
	defer result.Close()
	return result.Scan(1, consume)
}
