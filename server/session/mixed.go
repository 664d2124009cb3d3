package session

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// maxInlined bounds the values that a query of the source's tables takes from catalogs.
const maxInlined = 200_000

// inliner answers the parts of a query that read catalogs, and writes their rows into it as constants.
type inliner struct {
	run    func(*tree.Query) (value.Rows, error)
	whole  *tree.Query
	lastID tree.RelID
	values int
	err    error
}

// withoutCatalogs gives a query that the source can run, which must never read catalogs of its own. Each subquery that needs
// only catalogs is run by itself, and of any other catalog table the columns that are used are read.
func withoutCatalogs(q *tree.Query, run func(*tree.Query) (value.Rows, error)) (*tree.Query, error) {
	in := &inliner{run: run, whole: q}
	for id := range definedIn(q) {
		in.lastID = max(in.lastID, id)
	}
	var deep tree.Mapper
	deep = tree.Mapper{
		Expr: func(e *tree.Expr) *tree.Expr { return e.Map(deep) },
		Relation: func(r *tree.Relation) *tree.Relation {
			if isSystem(r) || r.Kind == tree.Functions && isCatalogOnly(tree.NewSelect(r)) {
				return in.table(r)
			}
			return r.Map(deep)
		},
		Query: func(part *tree.Query) *tree.Query {
			if isCatalogOnly(part) {
				return in.answer(part)
			}
			return part.Map(deep)
		},
	}
	q = deep.Query(q)
	return q, in.err
}

// definedIn gives the IDs of q's relations and CTEs.
func definedIn(q *tree.Query) map[tree.RelID]bool {
	defined := map[tree.RelID]bool{}
	for _, r := range q.Relations() {
		defined[r.ID] = true
	}
	tree.BottomUp(tree.Mapper{Query: func(part *tree.Query) *tree.Query {
		for _, cte := range part.With {
			defined[cte.ID] = true
		}
		return part
	}}).Query(q)
	return defined
}

// isCatalogOnly reports whether q needs catalogs, and nothing else.
func isCatalogOnly(q *tree.Query) bool {
	if readsSource(q) || !needsCatalog(q) {
		return false
	}
	defined := definedIn(q)
	return !q.IsCorrelated() && !slices.ContainsFunc(q.Relations(), func(r *tree.Relation) bool { return r.Kind == tree.CTERef && !defined[r.CTE] })
}

func (in *inliner) table(r *tree.Relation) *tree.Relation {
	used, columns := tree.NewSelect(r), make([]*tree.Expr, len(r.Columns))
	for i := range columns {
		columns[i] = tree.NewConst(value.Null, value.Text)
		if in.whole.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Column && e.Rel == r.ID && e.Index == i }) {
			used.Targets = append(used.Targets, tree.Target{Expr: r.Column(i)})
			columns[i] = nil
		}
	}
	answer := in.answer(used)
	for i, next := 0, 0; i < len(columns); i++ {
		if columns[i] == nil {
			columns[i], next = answer.Targets[next].Expr, next+1
		}
	}
	answer.Targets = tree.NewSelect(nil, columns...).Targets
	return tree.NewSubquery(r.ID, answer)
}

// answer gives a query of constants that has q's columns and rows.
func (in *inliner) answer(q *tree.Query) *tree.Query {
	if len(q.Targets) == 0 { // VALUES needs a column
		q = new(*q)
		q.Targets = []tree.Target{{Expr: tree.True}}
	}
	in.lastID++
	list := &tree.Relation{Kind: tree.Values, ID: in.lastID, Columns: q.Columns()}
	answer, rows := &tree.Query{From: list, Targets: slices.Clone(q.Targets)}, in.collect(q)
	if len(rows) == 0 { // and a row
		rows, answer.Where = value.NewTable(1, len(q.Targets)), tree.False
	}
	for _, row := range rows {
		constants := make([]*tree.Expr, len(row))
		for i, v := range row {
			constants[i] = tree.NewConst(v, list.Columns[i].Type)
		}
		list.Rows = append(list.Rows, constants)
	}
	for i := range answer.Targets {
		answer.Targets[i].Expr = list.Column(i)
	}
	return answer
}

func (in *inliner) collect(q *tree.Query) (table value.Table) {
	if in.err != nil {
		return nil
	}
	rows, err := in.run(q)
	if in.err = err; err != nil {
		return nil
	}
	defer rows.Close()
	for {
		row, err := rows.Next()
		if in.err = err; row == nil {
			return table
		}
		if table, in.values = append(table, slices.Clone(row)), in.values+len(row); in.values > maxInlined {
			in.err = sqlerr.New(pgerrcode.ProgramLimitExceeded, "a query of the source's tables may take at most %d values from catalogs", maxInlined).
				WithHint("Narrow the catalog in a subquery of its own.")
			return nil
		}
	}
}
