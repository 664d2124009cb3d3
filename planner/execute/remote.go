package execute

import (
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	// The source is sent up to maxBoundRows rows to finish, or more while that is a small share of those they stand for.
	maxBoundRows, minShrink = 100_000, 20
	// maxRescannedRows bounds an input that the source reads again for each row of an outer query, without an index.
	maxRescannedRows = 2_000
)

// remote runs a query at the source, over the parts of it that were computed in Go.
type remote struct {
	query    *tree.Query
	settings value.Settings
	inputs   []boundInput // by slot
}

type boundInput struct {
	rows    step
	maxRows int64
}

// remote cuts out of q the largest parts that read roll-ups and can run in Go. It gives nil if one holds states.
func (c *compiler) remote(q *tree.Query) *remote {
	r := &remote{settings: c.env.Settings}
	possible := true
	var cut func(rescanned bool) tree.Mapper
	cut = func(rescanned bool) (mapper tree.Mapper) {
		bind := func(id tree.RelID, columns []tree.RelColumn, rows step, over []*tree.Relation) *tree.Relation {
			possible = possible && !slices.ContainsFunc(columns, func(c tree.RelColumn) bool { return c.Type.Is(value.State) })
			input := boundInput{rows, max(maxBoundRows, c.sourceRows(over)/minShrink)}
			if rescanned {
				input.maxRows = maxRescannedRows
			}
			r.inputs = append(r.inputs, input)
			return &tree.Relation{Kind: tree.Input, ID: id, Columns: columns, Slot: len(r.inputs) - 1}
		}
		mapper.Query = func(part *tree.Query) *tree.Query {
			relations := part.Relations()
			if !slices.ContainsFunc(relations, func(r *tree.Relation) bool { return r.Kind == tree.Input }) {
				return part
			}
			rows := c.query(part)
			if rows == nil {
				return part.Map(mapper)
			}
			input := bind(rowRel, part.Columns(), rows, relations)
			whole := tree.NewSelect(input)
			for i := range input.Columns {
				whole.Targets = append(whole.Targets, tree.Target{Expr: input.Column(i)})
			}
			return whole
		}
		mapper.Relation = func(part *tree.Relation) *tree.Relation {
			switch {
			case part.Kind == tree.Input:
				return bind(part.ID, part.Columns, c.rollups[part.Slot].run, []*tree.Relation{part})
			case part.Lateral:
				return part.Map(cut(true))
			}
			return part.Map(mapper)
		}
		mapper.Expr = func(part *tree.Expr) *tree.Expr {
			if part.Query != nil && !rescanned && part.Query.IsCorrelated() {
				return part.Map(cut(true))
			}
			return part.Map(mapper)
		}
		return mapper
	}
	if r.query = q.Map(cut(false)); !possible || r.query.Contains(func(e *tree.Expr) bool { return e.Type.Is(value.State) }) {
		return nil
	}
	return r
}

// sourceRows counts the rows that the roll-ups among the relations stand for.
func (c *compiler) sourceRows(relations []*tree.Relation) (rows int64) {
	for _, r := range relations {
		if r.Kind == tree.Input {
			for _, part := range c.rollups[r.Slot].Rollup.Parts {
				rows += part.Segment.SourceRows
			}
		}
	}
	return rows
}

func (r *remote) run(run *Run) (value.Rows, error) {
	statement := &pushdown.Statement{Query: r.query, Settings: r.settings, Formats: run.Formats}
	for _, input := range r.inputs {
		table, err := input.rows(run)
		if err != nil {
			return nil, err
		}
		if int64(len(table)) > input.maxRows && !run.Insist {
			return nil, &Declined{fmt.Sprintf("the source would have to finish %d rolled-up rows, which costs more than reading its own", len(table))}
		}
		statement.Inputs = append(statement.Inputs, table)
	}
	run.SourceCalls++
	return run.Source.Run(run.Context, statement)
}
