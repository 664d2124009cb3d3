package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// live asks the source for the roll-up's columns over the rows that the segments do not cover. It runs the query's own
// joins, filter and expressions, so it rests on no proof. It is nil if those cannot say which rows are meant.
func (m *matcher) live(gaps []catalog.Range) *tree.Query {
	uncovered := slices.Clone(m.edges)
	for _, gap := range gaps {
		if gap == catalog.AllTime {
			return nil
		}
		predicate := m.inQueryTerms(m.model.Partition.Predicate(gap))
		if predicate == nil {
			return nil
		}
		uncovered = append(uncovered, predicate)
	}
	from := m.fact
	for _, u := range m.uses {
		from = &tree.Relation{Kind: tree.InnerJoin, Left: from, Right: u.relation, On: tree.NewAnd(u.on...)}
		if u.left {
			from.Kind = tree.LeftJoin
		}
	}
	var columns, groupBy []*tree.Expr
	for _, k := range m.keys {
		if k.origin == nil {
			return nil
		}
		columns = append(columns, k.origin)
		tree.Intern(&groupBy, k.origin)
	}
	for _, a := range m.aggregates {
		if a.wanted.Kind == catalog.TopN {
			summed, by := a.wanted.Args[0], a.wanted.Args[1]
			columns = append(columns, by, catalog.Measure{Kind: catalog.Sum, Args: []*tree.Expr{summed}}.Aggregate())
			tree.Intern(&groupBy, by)
			continue
		}
		column := liveAggregate(a.wanted, m.originOf(a.condition))
		if column == nil || a.condition != nil && column.Filter == nil {
			return nil
		}
		columns = append(columns, column)
	}
	query := tree.NewSelect(from, columns...)
	query.Where = tree.NewAnd(tree.NewAnd(m.own...), tree.NewOr(uncovered...))
	query.Grouped, query.GroupBy = true, groupBy
	query.Having = tree.NewOperator(">", value.Bool, tree.NewAggregate("count", value.Int8), tree.NewBigint(0))
	return query.Map(tree.Mapper{Expr: widenSums})
}

func liveAggregate(measure catalog.Measure, filter *tree.Expr) *tree.Expr {
	if !measure.Type().Is(value.State) {
		aggregate := measure.Aggregate()
		aggregate.Filter = filter
		return aggregate
	}
	array, ok := measure.Args[0].Type.Array()
	if !ok || len(measure.Args) != 1 {
		return nil
	}
	values := tree.NewAggregate("array_agg", array, measure.Args[0])
	values.Distinct = measure.Kind == catalog.Distinct || measure.Kind == catalog.HyperLogLog
	values.Filter = filter
	return values
}

// widenSums gives a sum of small integers the type that a store gives it.
func widenSums(e *tree.Expr) *tree.Expr {
	if e.Kind == tree.Aggregate && e.Name == "sum" && e.Type.IsInteger() {
		return tree.NewCast(e, value.Numeric)
	}
	return e
}

// inQueryTerms renames an expression of the model, or gives nil if the query lacks one of its tables or settings.
func (m *matcher) inQueryTerms(e *tree.Expr) *tree.Expr {
	ids := map[tree.RelID]tree.RelID{m.model.Fact.ID: m.fact.ID}
	for _, u := range m.uses {
		ids[m.model.Joins[u.join].Relation.ID] = u.relation.ID
	}
	complete := m.sameSettings(e)
	renamed := e.Replace(func(part *tree.Expr) *tree.Expr {
		if part.Kind != tree.Column {
			return nil
		}
		id, ok := ids[part.Rel]
		complete = complete && ok
		return tree.NewColumn(id, part.Index, part.Type)
	})
	if !complete {
		return nil
	}
	return renamed
}
