// Package loops owns the quick way to run a catalog query: nested loops over indexes, in Go. Clients ask thousands of
// questions about one table each, and DuckDB needs milliseconds for any join. A query that is unusual, or that visits
// many rows, is declined, and left to DuckDB.
package loops

import (
	"context"
	"errors"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// ErrDeclined says that another engine must run the query.
var ErrDeclined = errors.New("the query is not for nested loops")

// maxSteps bounds a query's time and memory. A step is a node compiled, a row visited, or stepBytes computed.
const (
	maxSteps  = 100_000
	stepBytes = 256
)

// Input is the rows of an Input relation.
type Input struct {
	Rows value.Table
	// Index is nil, or gives the rows by the Key of a column's value.
	Index func(column int) map[string]value.Table
}

// Run gives the rows of a query that reads only its inputs. function is as in duck.Engine.
func Run(ctx context.Context, q *tree.Query, inputs []Input, env eval.Env, function func(*tree.Expr) eval.Func) (value.Table, error) {
	m := &machine{
		ctx: ctx, env: env, inputs: inputs, function: function,
		columns: map[tree.RelID]*[]usedColumn{}, computed: map[*tree.Expr]int{}, ctes: map[tree.RelID]rowsFunc{},
	}
	m.env.Extend = m.extend
	for _, target := range q.Targets {
		m.require(!target.Expr.Type.Is(value.Record))
	}
	rows := m.query(q)
	if m.declined {
		return nil, ErrDeclined
	}
	table, err := rows()
	if errors.Is(err, eval.ErrDelegate) || errors.Is(err, value.ErrUnfamiliar) {
		return nil, ErrDeclined
	}
	return table, err
}

// machine compiles one query to closures, which then share its frame.
type machine struct {
	ctx      context.Context
	env      eval.Env
	inputs   []Input
	function func(*tree.Expr) eval.Func
	declined bool // compiling goes on, but its outcome is dropped
	steps    int

	// frame has a slot for each column that is used, and for each computed node. Every expression reads it.
	frame    []value.Value
	columns  map[tree.RelID]*[]usedColumn
	computed map[*tree.Expr]int // aggregates, window functions and sets
	ctes     map[tree.RelID]rowsFunc
}

type usedColumn struct{ index, slot int }

// rowsFunc computes a result, which may depend on the frame.
type rowsFunc func() (value.Table, error)

func (m *machine) require(known bool) { m.declined = m.declined || !known }

func (m *machine) spend(steps int) error {
	if m.steps += steps; m.steps > maxSteps {
		return ErrDeclined
	}
	return m.ctx.Err()
}

func (m *machine) newSlot() int {
	m.frame = append(m.frame, value.Null)
	return len(m.frame) - 1
}

// usedOf gives the list of a relation's columns in the frame, which is complete once all has been compiled.
func (m *machine) usedOf(relation tree.RelID) *[]usedColumn {
	if m.columns[relation] == nil {
		m.columns[relation] = new([]usedColumn)
	}
	return m.columns[relation]
}

func (m *machine) slotOf(column *tree.Expr) int {
	used := m.usedOf(column.Rel)
	for _, known := range *used {
		if known.index == column.Index {
			return known.slot
		}
	}
	*used = append(*used, usedColumn{column.Index, m.newSlot()})
	return len(m.frame) - 1
}
