package star

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	// sampledRows is enough to meet some cells twice in a cuboid of a hundred million.
	sampledRows = 64 << 10
	// scannedRows bounds what is read to draw them, where the source can skip pages.
	scannedRows = 4 << 20
)

// Sample is some rows of a star, drawn at random, with a row for each of the fact table's.
type Sample struct {
	// Rows estimates those of the fact table.
	Rows float64

	star    *Star
	env     *eval.Env
	joins   []string
	size    int
	series  map[string]*Series // by SQL
	counted map[string]float64
}

// Series is the value of one expression in each row of a sample.
type Series struct {
	// Values are the different ones, NULL among them, in the order in which they were met.
	Values []value.Value
	// Err is the error that the expression raised for some row.
	Err error

	codes  []uint32
	sorted []uint32 // what rowsByValue gives

	// These are for add.
	valueType value.Type
	hasKey    bool
	index     map[string]uint32
}

func newSeries(t value.Type, rows int) *Series {
	return &Series{codes: make([]uint32, 0, rows), valueType: t, hasKey: t.HasKey(), index: map[string]uint32{}}
}

func (s *Series) add(v value.Value) {
	var buffer [32]byte
	key := buffer[:0]
	if !v.IsNull() && s.hasKey {
		key = value.AppendKey(append(key, 1), s.valueType, v)
	} else if !v.IsNull() {
		key = value.AppendStored(append(key, 1), v)
	}
	code, known := s.index[string(key)]
	if !known {
		code, s.Values = uint32(len(s.Values)), append(s.Values, v.Clone())
		s.index[string(key)] = code
	}
	s.codes = append(s.codes, code)
}

// Sample gives a sample that has the columns, and the keys of every join.
func (r *Reader) Sample(ctx context.Context, s *Star, columns []*tree.Expr) (*Sample, error) {
	outer := &Star{s.Model}
	outer.Joins, columns = slices.Clone(s.Joins), slices.Clone(columns)
	for i, join := range outer.Joins {
		outer.Joins[i].Left = true
		for _, key := range join.Keys {
			columns = append(columns, key.Foreign, key.Primary)
		}
	}
	columns = ColumnsOf(columns...)
	joins, fact := outer.From()[1:], s.Fact.Table
	if known := r.samples[fact.String()]; known != nil && known.has(outer, columns) {
		known.star = outer
		return known, nil
	}
	rows, err := r.Rows(ctx, fact)
	if err != nil {
		return nil, err
	}
	sample := &Sample{
		star: outer, env: &eval.Env{Settings: r.Settings, Schema: r.Schema}, joins: joins,
		series: map[string]*Series{}, counted: map[string]float64{},
	}
	skips := rows > scannedRows && fact.Kind != tree.View && fact.Kind != tree.ForeignTable
	if err = sample.draw(ctx, r, columns, float64(rows), skips); skips && sqlerr.Is(err, "0A") {
		err = sample.draw(ctx, r, columns, float64(rows), false)
	}
	if err != nil {
		return nil, err
	}
	if sample.size > 0 {
		r.samples[fact.String()] = sample
	}
	return sample, nil
}

func (s *Sample) has(star *Star, columns []*tree.Expr) bool {
	return !slices.ContainsFunc(star.From()[1:], func(join string) bool { return !slices.Contains(s.joins, join) }) &&
		!slices.ContainsFunc(columns, func(column *tree.Expr) bool { return s.series[star.SQL(column)] == nil })
}

func (s *Sample) draw(ctx context.Context, r *Reader, columns []*tree.Expr, rows float64, skips bool) error {
	targets, own := []string{"1"}, []string{"1"}
	for _, column := range columns {
		if targets = append(targets, s.star.SQL(column)); column.Rel == s.star.Fact.ID {
			own = append(own, s.star.SQL(column))
		}
	}
	facts, share, scanned := TableSQL(s.star.Fact.Table), min(1, sampledRows/rows), rows
	if skips {
		facts, scanned = fmt.Sprintf("%s TABLESAMPLE SYSTEM (%.6f)", facts, 100*scannedRows/rows), scannedRows
	}
	if share < 1 {
		facts += fmt.Sprintf(" WHERE random() < %.9f::float8", sampledRows/scanned)
	}
	// The limit only matters if the statistics are far too low.
	result, err := r.start(ctx, fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s LIMIT %d) %s %s", strings.Join(targets, ", "),
		strings.Join(own, ", "), facts, 4*sampledRows, builtin.QuoteIdentifier(s.star.Fact.Alias), strings.Join(s.joins, " ")))
	if err != nil {
		return err
	}
	defer result.Close()
	series := make([]*Series, len(columns))
	for i := range series {
		series[i] = newSeries(columns[i].Type, int(min(rows, sampledRows)))
		s.series[targets[i+1]] = series[i]
	}
	for s.size = 0; ; s.size++ {
		row, err := result.Next()
		if err != nil {
			return err
		} else if row == nil {
			break
		}
		for i, one := range series {
			one.add(row[i+1])
		}
	}
	for _, one := range series {
		one.index = nil
	}
	// The size of a draw is itself random, so it only corrects statistics that are clearly wrong.
	if s.Rows = float64(s.size) / share; share < 1 && math.Abs(s.Rows-rows) < 0.02*rows {
		s.Rows = max(rows, float64(s.size))
	}
	return nil
}

// Of gives the values of an expression of sampled columns. If only the source can compute it, it has no Values, and
// counts as different wherever its columns are.
func (s *Sample) Of(e *tree.Expr) *Series {
	sql := s.star.SQL(e)
	if s.series[sql] == nil {
		s.series[sql] = s.compute(e)
	}
	return s.series[sql]
}

func (s *Sample) compute(e *tree.Expr) *Series {
	columns := ColumnsOf(e)
	inputs, row := make([]*Series, len(columns)), make([]value.Value, len(columns))
	for i, column := range columns {
		inputs[i] = s.series[s.star.SQL(column)]
	}
	f, ok := eval.Compile(e.Replace(func(part *tree.Expr) *tree.Expr {
		if part.Kind == tree.Column {
			return tree.NewColumn(1, tree.IndexOf(columns, part), part.Type)
		}
		return nil
	}), s.env)
	series := newSeries(e.Type, s.size)
	for r := 0; ok && r < s.size; r++ {
		for i, input := range inputs {
			row[i] = input.Values[input.codes[r]]
		}
		v, err := f(row)
		if ok = err == nil; ok {
			series.add(v)
		} else if sqlerr.Is(err, "22") {
			series.Err = err
		}
	}
	if series.index = nil; !ok {
		series.Values = nil
		series.codes, _ = s.group(inputs)
	}
	return series
}
