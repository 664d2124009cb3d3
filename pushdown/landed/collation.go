package landed

import (
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// The embedded engine knows only the order of bytes. A query that needs one of the source's collations is finished by the
// source, over the largest parts of it that read events and can run here.

// maxSentRows bounds each of those parts.
const maxSentRows = 1_000_000

var ordering = []string{"<", "<=", ">", ">=", "min", "max", "greatest", "least"}

// needsCollation reports whether q orders text in the source's default collation, or has text in another, unless that
// is the order of bytes.
func needsCollation(schema *tree.Schema, q *tree.Query) (found bool) {
	var foreign func(e *tree.Expr) bool
	foreign = func(e *tree.Expr) bool {
		t := e.Type
		if element, isArray := t.Element(); isArray {
			t.OID = element.OID
		}
		return t.IsText() && !schema.Orders(t) || e.Kind == tree.Row && slices.ContainsFunc(e.Args, foreign)
	}
	sorts := func(keys []tree.SortKey) bool {
		return slices.ContainsFunc(keys, func(key tree.SortKey) bool { return foreign(key.Expr) })
	}
	tree.BottomUp(tree.Mapper{
		Query: func(q *tree.Query) *tree.Query {
			found = found || sorts(q.OrderBy)
			return q
		},
		Expr: func(e *tree.Expr) *tree.Expr {
			found = found || sorts(e.Order) || e.Over != nil && sorts(e.Over.Order) || e.Type.Collation != "" && foreign(e) ||
				slices.Contains(ordering, e.Name) && e.Collation == "" && slices.ContainsFunc(e.Args, foreign)
			return e
		},
	}).Query(q)
	return found
}

func (s *snapshot) needsSource(q *tree.Query) bool {
	project := s.version.Projects[s.source.project]
	return s.source.base != nil && project != nil && needsCollation(project.Schema, q)
}

// standsAlone reports whether q refers to nothing around it.
func standsAlone(q *tree.Query) bool {
	own := q.Relations()
	return !slices.ContainsFunc(own, func(r *tree.Relation) bool {
		return r.Kind == tree.CTERef && !slices.ContainsFunc(q.With, func(cte *tree.CTE) bool { return cte.ID == r.CTE })
	}) && !q.Contains(func(e *tree.Expr) bool {
		return e.Kind == tree.Column && !slices.ContainsFunc(own, func(r *tree.Relation) bool { return r.ID == e.Rel })
	})
}

// handover turns a statement into one that reads no stream.
type handover struct {
	*snapshot
	whole *pushdown.Statement
	// parts give the inputs that follow the statement's own.
	parts   []*tree.Query
	filters map[*tree.Table][]*tree.Expr
	lastID  tree.RelID
}

func (s *snapshot) finishAtSource(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	h, rest := &handover{snapshot: s, whole: statement}, *statement
	rest.Query, h.filters = pushdown.FindFilters(statement.Query)
	for _, r := range rest.Query.Relations() {
		h.lastID = max(h.lastID, r.ID, r.CTE)
	}
	rest.Query, rest.Inputs = h.query(rest.Query), slices.Clip(rest.Inputs)
	for _, part := range h.parts {
		bounded := *part
		bounded.Limit = tree.NewBigint(maxSentRows + 1)
		rows, err := s.runHere(ctx, &pushdown.Statement{Query: &bounded, Settings: statement.Settings, Inputs: statement.Inputs})
		if err != nil {
			return nil, err
		}
		input, err := value.Collect(rows)
		if err != nil {
			return nil, err
		} else if len(input) > maxSentRows {
			return nil, sqlerr.New(pgerrcode.ProgramLimitExceeded, "only the source knows the query's collation, and would have to be sent over %d rows of events", maxSentRows).
				WithHint(`Filter the events, group them in a subquery, or add COLLATE "C".`)
		}
		rest.Inputs = append(rest.Inputs, input)
	}
	return s.Run(ctx, &rest)
}

func (h *handover) mapper() tree.Mapper {
	return tree.Mapper{Query: h.query, Relation: h.relation, Expr: func(e *tree.Expr) *tree.Expr { return e.Map(h.mapper()) }}
}

// input gives the relation that stands for the rows of a part, which has no limit.
func (h *handover) input(part *tree.Query) *tree.Relation {
	h.parts, h.lastID = append(h.parts, part), h.lastID+1
	return &tree.Relation{Kind: tree.Input, ID: h.lastID, Columns: part.Columns(), Slot: len(h.whole.Inputs) + len(h.parts) - 1}
}

// query leaves the source only q's sort and limit, if the rest of q can run here.
func (h *handover) query(q *tree.Query) *tree.Query {
	if h.source.delegates(q) {
		return q
	}
	part := *q
	part.Targets, part.DistinctOn, part.OrderBy, part.Limit, part.Offset, part.WithTies = nil, nil, nil, nil, nil, false
	var columns []*tree.Expr
	rest := &tree.Query{Targets: q.Targets, DistinctOn: q.DistinctOn, OrderBy: q.OrderBy}
	rest.Map(tree.Mapper{Expr: func(e *tree.Expr) *tree.Expr { tree.Intern(&columns, e); return e }})
	part.Targets = tree.NewSelect(nil, columns...).Targets
	// Two calls of random() would become one column, and the source cannot be sent a record.
	unfit := func(e *tree.Expr) bool { return e.MaxVolatility() == tree.Volatile || e.Type.Is(value.Record) }
	queries := func(e *tree.Expr) bool { return e.Query != nil }
	if len(columns) == 0 || slices.ContainsFunc(columns, unfit) || q.Limit.Contains(queries) || q.Offset.Contains(queries) ||
		!standsAlone(&part) || h.needsSource(&part) {
		return q.Map(h.mapper())
	}
	from := h.input(&part)
	rest = rest.Map(tree.Mapper{Expr: func(e *tree.Expr) *tree.Expr { return from.Column(tree.IndexOf(columns, e)) }})
	rest.From, rest.Limit, rest.Offset, rest.WithTies = from, q.Limit, q.Offset, q.WithTies
	return rest
}

// relation replaces a stream's table by the events that pass its filters, in the columns that the statement names.
func (h *handover) relation(r *tree.Relation) *tree.Relation {
	if r.Kind != tree.TableScan || !h.source.holds(r.Table) {
		return r.Map(h.mapper())
	}
	part := tree.NewSelect(r)
	for _, filter := range h.filters[r.Table] {
		if !h.needsSource(tree.NewSelect(nil, filter)) && !filter.Contains(func(e *tree.Expr) bool { return e.Query != nil || e.Volatility == tree.Volatile }) {
			part.Where = tree.NewAnd(part.Where, filter)
		}
	}
	var used []int
	for i := range r.Columns {
		if h.whole.Query.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Column && e.Rel == r.ID && e.Index == i }) {
			used, part.Targets = append(used, i), append(part.Targets, tree.Target{Expr: r.Column(i)})
		}
	}
	part.Targets = append(part.Targets, tree.Target{Expr: tree.True}) // the engine needs at least one
	from, columns := h.input(part), slices.Repeat([]*tree.Expr{tree.NewConst(value.Null, value.Int4)}, len(r.Columns))
	for position, i := range used {
		columns[i] = from.Column(position)
	}
	return tree.NewSubquery(r.ID, tree.NewSelect(from, columns...))
}
