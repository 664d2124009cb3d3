package clickhouse

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/measure"
)

var rollupSettings = chclient.Settings("empty_result_for_aggregation_by_empty_set=1")

// prepared is a roll-up as SQL.
type prepared struct {
	*store
	measures []catalog.Measure // by aggregate
	readings []*reading
	keyTypes []value.Type
	memory   int64
	// whole gives the members of exact sets, and counting only their numbers.
	whole, counting statement
	// needsMembers is set once a run has had to fetch them.
	needsMembers atomic.Bool
}

// statement is a SELECT, and how its columns make those of a result.
type statement struct {
	sql     string
	selects []string
	outputs []output
}

type output struct {
	columns int
	finish  func([]value.Value) (value.Value, error)
}

func (s *statement) add(selects []string, finish func([]value.Value) (value.Value, error)) {
	s.selects, s.outputs = append(s.selects, selects...), append(s.outputs, output{len(selects), finish})
}

// preparer has what is needed only during Prepare.
type preparer struct {
	*prepared
	*layout
	segments []*catalog.Segment
	evaluate storage.Evaluator
	used     []string // columns
	groups   []string
}

func (p *preparer) use(column string) string {
	if !slices.Contains(p.used, column) {
		p.used = append(p.used, column)
	}
	return column
}

func (s *store) Prepare(ctx context.Context, rollup *storage.Rollup, evaluate storage.Evaluator) (storage.Prepared, error) {
	var evaluation error
	p := &preparer{prepared: &prepared{store: s, memory: rollup.Memory}, layout: layoutOf(rollup.Cube)}
	p.evaluate = func(ctx context.Context, e *tree.Expr, inputs []value.Value) (outputs []value.Value, _ error) {
		outputs, evaluation = evaluate(ctx, e, inputs)
		return outputs, evaluation
	}
	for _, aggregate := range rollup.Aggregates {
		p.measures = append(p.measures, rollup.Cube.Measures[aggregate.Measure])
	}
	for _, part := range rollup.Parts {
		p.segments = append(p.segments, part.Segment)
	}
	if p.readings = s.readingsOf(p.layout, rollup.Parts); len(p.readings) == 0 {
		return p.prepared, nil
	}
	if err := p.prepare(ctx, rollup); evaluation != nil {
		return nil, evaluation
	} else if err != nil {
		return nil, unavailable(ctx, err)
	}
	return p.prepared, nil
}

// unavailable marks a failure of ClickHouse, after which the source can still answer.
func unavailable(ctx context.Context, err error) error {
	_, damaged := errors.AsType[*storage.DamageError](err)
	if err == nil || damaged || ctx.Err() != nil || sqlerr.Is(err, "22") || errors.Is(err, storage.ErrMemory) {
		return err
	}
	return &storage.UnavailableError{Cause: err}
}

func (p *preparer) prepare(ctx context.Context, rollup *storage.Rollup) error {
	filter, err := p.condition(ctx, rollup.Filter)
	if err != nil {
		return err
	}
	p.used = nil // the filter is applied within each table
	for _, term := range rollup.Keys {
		if err := p.addKey(ctx, term); err != nil {
			return err
		}
	}
	for _, aggregate := range rollup.Aggregates {
		if err := p.addAggregate(ctx, aggregate); err != nil {
			return err
		}
	}
	if len(p.used) == 0 {
		p.use(sourceRowsColumn)
	}
	relation, where := p.union(p.readings, p.used, filter)
	for _, s := range []*statement{&p.whole, &p.counting} {
		if len(s.selects) == 0 {
			s.selects = []string{"count()"}
		}
		s.sql = "SELECT " + list(s.selects) + " FROM " + p.everywhere(relation) + where + groupBy(p.groups)
	}
	return nil
}

func (p *preparer) addKey(ctx context.Context, term storage.Term) error {
	c := p.codecs[term.Attribute]
	t, group, decode := c.t, attributeName(term.Attribute), c.decode
	selected := group
	if term.Expr != nil || c.hasTwins() || p.cube.Attributes[term.Attribute].Snapshot {
		m, err := p.mappingOf(ctx, term)
		if err != nil {
			return err
		}
		// A group is spelled as one of its own cells is.
		if t, group, selected, decode = m.t, m.groupKey(), m.column, m.valueOf; group != m.column {
			selected = "any(" + m.column + ")"
		}
	} else {
		p.use(group)
	}
	p.keyTypes, p.groups = append(p.keyTypes, t), append(p.groups, group)
	finish := func(raws []value.Value) (value.Value, error) { return decode(raws[0]) }
	p.whole.add([]string{selected}, finish)
	p.counting.add([]string{selected}, finish)
	return nil
}

func (p *preparer) addAggregate(ctx context.Context, aggregate storage.Aggregate) error {
	condition, err := p.condition(ctx, aggregate.Filter)
	if err != nil {
		return err
	} else if condition != "" {
		condition = "ifNull(" + condition + ", 0)"
	}
	k, m := p.keepers[aggregate.Measure], p.cube.Measures[aggregate.Measure]
	var merged, selects []string
	for i, c := range k.columns {
		merged = append(merged, c.mergeOf(p.use(columnName(aggregate.Measure, i)), condition))
	}
	for _, template := range k.results {
		selects = append(selects, expand(template, merged))
	}
	if selects == nil {
		selects = merged
	}
	p.whole.add(selects, k.finish)
	if isCounted(m) {
		selects = selects[:1]
	}
	p.counting.add(selects, k.finish)
	return nil
}

// isCounted reports whether a measure is a set whose size ClickHouse knows.
func isCounted(m catalog.Measure) bool {
	return m.Kind == catalog.Distinct && !codecOf(m.Args[0]).hasTwins()
}

func (p *prepared) Run(ctx context.Context) (storage.Result, error) {
	if len(p.readings) == 0 {
		return storage.Result{}, ctx.Err()
	}
	if p.needsMembers.Load() || p.whole.sql == p.counting.sql {
		return p.run(ctx, &p.whole)
	}
	result, err := p.run(ctx, &p.counting)
	wholeRows := sync.OnceValues(func() (map[string][]value.Value, error) {
		p.needsMembers.Store(true)
		whole, err := p.run(ctx, &p.whole)
		rows := make(map[string][]value.Value, len(whole.Rows))
		for _, row := range whole.Rows {
			rows[p.keyOf(row)] = row
		}
		return rows, err
	})
	for i, m := range p.measures {
		if !isCounted(m) {
			continue
		}
		column := len(p.keyTypes) + i
		for _, row := range result.Rows {
			key := p.keyOf(row)
			row[column].State().(*set).fetch = func() (*set, error) {
				rows, err := wholeRows()
				if err != nil {
					return nil, err
				} else if rows[key] == nil {
					return nil, unavailable(ctx, errors.New("ClickHouse lost cells during the query"))
				}
				return rows[key][column].State().(*set), nil
			}
		}
	}
	return result, err
}

func (p *prepared) keyOf(row []value.Value) string {
	var key []byte
	for i, t := range p.keyTypes {
		key = value.AppendKey(key, t, row[i])
	}
	return string(key)
}

func (p *prepared) run(ctx context.Context, s *statement) (result storage.Result, err error) {
	result.SQL = s.sql
	query := chclient.Query{SQL: s.sql, Settings: rollupSettings, RowsRead: &result.CellsRead, OnBlock: func(block chclient.Block) error {
		result.Held += block.Bytes()
		if rows := len(result.Rows) + block.Rows(); p.memory > 0 && int64(result.Held+rows*value.RowBytes(len(s.outputs))) > p.memory {
			return storage.ErrMemory
		}
		rows, err := s.rowsOf(block)
		result.Rows = append(result.Rows, rows...)
		return err
	}}
	key := xxh3.HashString(s.sql)
	err = p.read(ctx, p.readings, func() (time.Duration, error) {
		err := p.entry.Query(ctx, query)
		if whole, known := p.inventory.cellsRead.Get(key); known && whole == result.CellsRead {
			return inventoryLife, err
		}
		return 0, err
	})
	if err != nil {
		return storage.Result{}, unavailable(ctx, err)
	}
	p.inventory.cellsRead.Add(key, result.CellsRead)
	return result, nil
}

func (s *statement) rowsOf(block chclient.Block) (rows value.Table, err error) {
	rows = value.NewTable(block.Rows(), len(s.outputs))
	raws := make([]value.Value, len(block))
	for i, row := range rows {
		for j, column := range block {
			raws[j] = column.At(i)
		}
		rest := raws
		for j, out := range s.outputs {
			if row[j], err = out.finish(rest[:out.columns]); err != nil {
				return nil, err
			}
			rest = rest[out.columns:]
		}
	}
	return rows, nil
}

func (p *prepared) NewState(aggregate int) measure.State {
	m := p.measures[aggregate]
	if m.Kind == catalog.Distinct {
		return &set{t: m.Args[0].Type}
	}
	return measure.New(m)
}
