package duck

import (
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

func (l *lowering) column(e *tree.Expr) *tree.Expr {
	for _, r := range slices.Backward(l.scope) {
		if r.ID == e.Rel && e.Index < len(r.Columns) && e.Type.Is(value.Numeric) {
			return r.Column(e.Index)
		}
	}
	return tree.NewColumn(e.Rel, e.Index, e.Type)
}

// relation lowers r, which may be nil, and brings it into scope.
func (l *lowering) relation(r *tree.Relation) *tree.Relation {
	if r == nil {
		return nil
	}
	out := &tree.Relation{Kind: r.Kind, ID: r.ID, Lateral: r.Lateral, All: r.All, CTE: r.CTE, Columns: slices.Clone(r.Columns)}
	switch r.Kind {
	case tree.InnerJoin, tree.LeftJoin, tree.FullJoin:
		out.Left = l.relation(r.Left)
		out.Right = l.relation(r.Right)
		out.On = l.condition(r.On)
		return out
	case tree.TableScan:
		out.Kind, out.Calls = tree.Functions, []*tree.Expr{l.table(r, out.Columns)}
	case tree.Input:
		out.Kind, out.Calls = tree.Functions, []*tree.Expr{l.rows(out.Columns, l.inputs[r.Slot])}
	case tree.Functions:
		out.Calls, out.Columns = []*tree.Expr{l.functions(r)}, unsizedColumns(r.Columns)
	case tree.CTERef:
		out.Columns = l.ctes[r.CTE]
	case tree.Subquery:
		out.Queries = []*tree.Query{l.query(r.Queries[0])}
		out.Columns = out.Queries[0].Columns()
	case tree.Values:
		for _, row := range r.Rows {
			out.Rows = append(out.Rows, l.exprs(row))
		}
		unifyColumns(out, len(r.Rows), func(row, column int) **tree.Expr { return &out.Rows[row][column] })
	default:
		out = l.setOperation(r, out)
	}
	l.scope = append(slices.Clip(l.scope), out)
	return out
}

func unsizedColumns(columns []tree.RelColumn) []tree.RelColumn {
	out := slices.Clone(columns)
	for i, column := range columns {
		out[i].Type = unsized(column.Type)
	}
	return out
}

// unifyColumns makes all the rows of r hold each column in the same way.
func unifyColumns(r *tree.Relation, rows int, at func(row, column int) **tree.Expr) {
	for column := range r.Columns {
		cells := make([]*tree.Expr, rows)
		for row := range cells {
			cells[row] = *at(row, column)
		}
		for row, cell := range unify(cells) {
			*at(row, column), r.Columns[column].Type = cell, cell.Type
		}
	}
}

// table gives the query that reads r, and sets how its columns are held.
func (l *lowering) table(r *tree.Relation, columns []tree.RelColumn) *tree.Expr {
	if l.engine.Table == nil {
		l.refuse("reading %s", r.Table)
	} else if r.Only {
		l.refuse("ONLY")
	}
	var content Table
	if l.err == nil {
		content, l.err = l.engine.Table(l.ctx, r.Table)
	}
	query := sql(value.Record, content.SQL)
	if content.SQL == "" {
		query = l.rows(columns, content.Rows)
	}
	if r.Sample == nil {
		return query
	}
	if r.Sample.Seed != nil || !isKnown(r.Sample.Percent) {
		l.refuse("TABLESAMPLE with REPEATABLE or a computed percentage")
	}
	return sql(value.Record, fmt.Sprintf("SELECT * FROM ($0) USING SAMPLE %f PERCENT (bernoulli)", r.Sample.Percent.Value.Float()), query)
}

// rows gives the query that reads rows from Go, and sets how the columns are held.
func (l *lowering) rows(columns []tree.RelColumn, rows value.Table) *tree.Expr {
	stored := make([]driver.Column, len(columns))
	for i, column := range columns {
		if column.Type.Is(value.Numeric) {
			columns[i].Type = commonSize(rows, i)
		}
		stored[i] = driver.Column{Type: columns[i].Type, Storage: Storage(columns[i].Type)}
	}
	return sql(value.Record, "SELECT * FROM "+l.callbacks.Table(stored, rows))
}

// commonSize finds a decimal type for a column of numerics, if they all have one scale.
func commonSize(rows value.Table, column int) value.Type {
	common := int32(-1)
	for _, row := range rows {
		if row[column].IsNull() {
			continue
		}
		_, scale, small := row[column].Decimal()
		if !small || scale > roomyScale || common >= 0 && scale != common {
			return value.Numeric
		}
		common = scale
	}
	return Decimal(MaxDigits, int(max(common, 0)))
}
