package loops

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// partition runs a loop to its end, and gives a copy of each frame, in groups that agree on keys.
func (m *machine) partition(rows loop, keys []*tree.Expr) func() ([]value.Table, error) {
	compute, keyOf := m.exprs(keys), m.rowKey(keys)
	return func() (groups []value.Table, _ error) {
		places := map[string]int{}
		err := rows(func() error {
			values, err := compute(m.frame)
			if err != nil {
				return err
			}
			key := keyOf(values)
			place, known := places[key]
			if !known {
				place, places[key], groups = len(groups), len(groups), append(groups, nil)
			}
			groups[place] = append(groups[place], slices.Clone(m.frame))
			return m.spend(len(m.frame) / 16)
		})
		return groups, err
	}
}

// group loops over the groups. Each has its first row in the frame, which is right for all that a valid query can read.
func (m *machine) group(q *tree.Query, rows loop, aggregates []*tree.Expr) loop {
	m.require(q.GroupingSets == nil)
	computes := make([]func(value.Table) (value.Value, error), len(aggregates))
	for i, e := range aggregates {
		reads := columnsRead(e.Visit) // if they are all another query's, so is the aggregate
		m.require(reads == nil || slices.ContainsFunc(q.From.Leaves(), func(r *tree.Relation) bool { return slices.Contains(reads, r.ID) }))
		computes[i] = m.aggregate(e)
	}
	partition, having := m.partition(rows, q.GroupBy), m.condition(q.Having)
	emit := func(frames value.Table, next func() error) (err error) {
		results := make([]value.Value, len(computes))
		for i, compute := range computes {
			if results[i], err = compute(frames); err != nil {
				return err
			}
		}
		if len(frames) > 0 {
			copy(m.frame, frames[0])
		}
		for i, e := range aggregates {
			m.frame[m.computed[e]] = results[i]
		}
		if holds, err := having(); !holds {
			return err
		}
		return next()
	}
	return func(next func() error) error {
		groups, err := partition()
		if len(groups) == 0 && len(q.GroupBy) == 0 {
			groups = []value.Table{nil}
		}
		for i := 0; err == nil && i < len(groups); i++ {
			err = emit(groups[i], next)
		}
		return err
	}
}

// aggregate compiles a function of a group's frames.
func (m *machine) aggregate(e *tree.Expr) func(value.Table) (value.Value, error) {
	passes, compute := m.condition(e.Filter), m.exprs(slices.Concat(e.Args, sortExprs(e.Order)))
	sort, reduce := m.sorter(e.Order, len(e.Args)), m.reducer(e)
	var distinct func(value.Table) value.Table
	if e.Distinct {
		m.require(e.Name != "array_agg" && e.Name != "string_agg" || e.Order != nil) // PostgreSQL's are sorted all the same
		distinct = m.distinct(e.Args, 0)
	}
	return func(frames value.Table) (value.Value, error) {
		var inputs value.Table
		for _, frame := range frames {
			copy(m.frame, frame)
			var row []value.Value
			ok, err := passes()
			if ok {
				row, err = compute(m.frame)
			}
			if err != nil {
				return value.Null, err
			}
			if ok && (len(e.Args) == 0 || !row[0].IsNull() || e.Name == "array_agg") {
				inputs = append(inputs, row)
			}
		}
		if sort(inputs); distinct != nil {
			inputs = distinct(inputs)
		}
		if len(inputs) == 0 && e.Name != "count" {
			return value.Null, nil
		}
		return reduce(inputs), nil
	}
}

func (m *machine) reducer(e *tree.Expr) func(inputs value.Table) value.Value {
	switch e.Name {
	case "count":
		return func(inputs value.Table) value.Value { return value.OfInt(int64(len(inputs))) }
	case "array_agg":
		_, ofArrays := e.Args[0].Type.Element()
		m.require(!ofArrays)
		return firstColumn
	case "string_agg":
		m.require(e.Type.Is(value.Text))
		return func(inputs value.Table) value.Value {
			var joined strings.Builder
			for _, row := range inputs {
				joined.WriteString(row[1].Text() + row[0].Text())
			}
			return value.OfText(joined.String()[len(inputs[0][1].Text()):])
		}
	case "min", "bool_and", "every", "max", "bool_or":
		order, choose := m.order(e.Args[0].Type), slices.MinFunc[value.Table]
		if e.Name == "max" || e.Name == "bool_or" {
			choose = slices.MaxFunc[value.Table]
		}
		return func(inputs value.Table) value.Value {
			return choose(inputs, func(a, b []value.Value) int { return order(a[0], b[0]) })[0]
		}
	}
	m.require(false)
	return nil
}

// number computes row_number(), the one window function that clients use on catalogs.
func (m *machine) number(e *tree.Expr, rows loop) loop {
	m.require(e.Name == "row_number")
	partition, keys := m.partition(rows, e.Over.PartitionBy), m.exprs(sortExprs(e.Over.Order))
	sort, width := m.sorter(e.Over.Order, 0), len(e.Over.Order)
	return func(next func() error) error {
		groups, err := partition()
		if err != nil {
			return err
		}
		for _, frames := range groups {
			for i, frame := range frames {
				copy(m.frame, frame)
				values, err := keys(m.frame)
				if err != nil {
					return err
				}
				frames[i] = append(values, frame...)
			}
			sort(frames)
			for i, frame := range frames {
				copy(m.frame, frame[width:])
				m.frame[m.computed[e]] = value.OfInt(int64(i + 1))
				if err := next(); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
