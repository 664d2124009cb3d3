package pgcatalog

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// supply puts an Input in place of a relation whose rows Go has.
func (s *statement) supply(r *tree.Relation) *tree.Relation {
	var input loops.Input
	var name string
	switch {
	case r.Kind == tree.TableScan:
		name = r.Table.Name
	case r.Kind == tree.Functions && len(r.Calls) == 1 && r.Calls[0].Kind == tree.Call && !r.Ordinality:
		name = r.Calls[0].Name
	}
	switch {
	case r.Kind == tree.Input:
		input.Rows = s.provided(r)
	case r.Kind == tree.TableScan && s.contents[r.Table] == nil:
		s.fail(errMixed("run on the catalogs"))
	case name == "pg_get_keywords":
		input.Rows = keywordRows()
	case name == "pg_timezone_names": // both a function and a view, whose offsets change with the seasons
		input.Rows, s.varies = timeZoneRows(s.env.Now), true
	case name == "pg_options_to_table" && !isConst(r.Calls[0].Args[0]): // no object has options
	case name == "pg_partition_tree", name == "pg_available_extensions": // nor are there partitions or extensions
	case r.Kind == tree.TableScan:
		c := s.content(r.Table)
		input = loops.Input{Rows: c.rows, Index: func(column int) map[string]value.Table { return c.indexes[column]() }}
	default:
		return r
	}
	s.inputs = append(s.inputs, input)
	return &tree.Relation{Kind: tree.Input, ID: r.ID, Alias: r.Alias, Columns: r.Columns, Slot: len(s.inputs) - 1}
}

func (s *statement) provided(r *tree.Relation) value.Table {
	rows := s.Inputs[r.Slot]
	if holdsReferences(r.Columns) {
		rows = slices.Clone(rows)
		for i, row := range rows {
			var err error
			rows[i], err = convertColumns(r.Columns, row, s.toOIDs)
			s.fail(err)
		}
	}
	return rows
}

// withoutEmpty replaces a subquery that can have no rows, as is usual where a client asks about features that Cubist lacks.
func (s *statement) withoutEmpty(e *tree.Expr) *tree.Expr {
	if !s.givesNothing(e.Query) {
		return e
	}
	switch e.Kind {
	case tree.Scalar:
		return tree.NewConst(value.Null, e.Type)
	case tree.ArrayOf:
		return tree.NewConst(value.OfArray(nil), e.Type)
	case tree.AllOf:
		return tree.True
	}
	return tree.False
}

func (s *statement) givesNothing(q *tree.Query) bool {
	if q.Grouped && (len(q.GroupBy) == 0 || q.GroupingSets != nil) {
		return false
	}
	return q.From != nil && s.isEmpty(q.From)
}

func (s *statement) isEmpty(r *tree.Relation) bool {
	switch r.Kind {
	case tree.Input:
		return len(s.inputs[r.Slot].Rows) == 0
	case tree.InnerJoin:
		return s.isEmpty(r.Left) || s.isEmpty(r.Right)
	case tree.LeftJoin:
		return s.isEmpty(r.Left)
	case tree.Subquery, tree.Union:
		return !slices.ContainsFunc(r.Queries, func(q *tree.Query) bool { return !s.givesNothing(q) })
	}
	return false
}
