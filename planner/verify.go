package planner

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/execute"
)

// Finding is the outcome of asking one query of both a cube and the source.
type Finding struct {
	Query      string
	Difference string // empty if both agree
	Hit        bool
}

// Verify compares a cube with its source, on a query for each attribute and on the recent queries that the cube answered.
// Both read one snapshot, so a change at the source shows as a miss and not as a difference.
func (p *Planner) Verify(ctx context.Context, project *catalog.Project, name string, report func(Finding)) error {
	cube := project.Cube(name)
	if cube == nil {
		return sqlerr.New(pgerrcode.UndefinedObject, "project %s has no cube %q", project.Name, name)
	}
	requests := probesOf(cube)
	asked := map[planKey]bool{}
	for _, record := range p.Recent(project.Name) {
		if record.query == nil || record.schema != project.Schema || !slices.Contains(strings.Split(record.Cube, ", "), name) {
			continue
		}
		request := &Request{Query: record.query, Params: record.params, Text: record.Text, Options: Options{Settings: record.settings}}
		if key := keyOf(request); !asked[key] && repeatable(record.query) {
			asked[key], requests = true, append(requests, request)
		}
	}
	for _, request := range requests {
		request.Project, request.Now, request.Options.Bounded, request.Options.NoCache = project, time.Now(), true, true
		finding, err := p.compare(ctx, request)
		if err != nil {
			return err
		}
		report(finding)
	}
	return nil
}

// repeatable reports whether a query has just one right answer.
func repeatable(q *tree.Query) bool {
	open := q.Contains(func(e *tree.Expr) bool {
		return e.Volatility >= tree.Clock || e.Kind == tree.Windowed || e.Kind == tree.Aggregate && strings.Contains(e.Name, "approx")
	})
	tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		unsorted := func(key *tree.Expr) bool {
			return !slices.ContainsFunc(q.OrderBy, func(by tree.SortKey) bool { return tree.Equal(by.Expr, key) })
		}
		picks := q.Limit != nil || q.Offset != nil || q.DistinctOn != nil
		open = open || picks && (!q.Grouped || slices.ContainsFunc(q.GroupBy, unsorted))
		return q
	}}).Query(q)
	return !open
}

// probesOf makes a query of all exact measures in total, and one by each attribute.
func probesOf(cube *catalog.Cube) (requests []*Request) {
	model := cube.Model
	from := model.Fact
	for _, join := range model.Joins {
		from = &tree.Relation{Kind: tree.InnerJoin, Left: from, Right: join.Relation, On: tree.NewAnd(join.On...)}
		if join.Left {
			from.Kind = tree.LeftJoin
		}
	}
	var aggregates []*tree.Expr
	for _, measure := range cube.Measures {
		if probe := probeOf(measure); probe != nil {
			aggregates = append(aggregates, probe)
		}
	}
	add := func(text string, keys ...*tree.Expr) {
		q := tree.NewSelect(from, slices.Concat(keys, aggregates)...)
		q.Where, q.Grouped, q.GroupBy = tree.NewAnd(model.Where...), true, keys
		requests = append(requests, &Request{Query: q, Text: text, Options: Options{Settings: model.Settings}})
	}
	add("the measures in total")
	for _, attribute := range cube.Attributes {
		add("the measures by "+attribute.Name, attribute.Expr)
	}
	return requests
}

func probeOf(measure catalog.Measure) *tree.Expr {
	switch measure.Kind {
	case catalog.Count, catalog.Sum, catalog.Min, catalog.Max:
		return measure.Aggregate()
	case catalog.Distinct:
		count := tree.NewAggregate("count", value.Int8, measure.Args...)
		count.Distinct = true
		return count
	case catalog.Histogram:
		median := tree.NewAggregate("percentile_disc", measure.Args[0].Type, tree.NewConst(value.OfFloat(0.5), value.Float8))
		median.WithinGroup, median.Order = true, []tree.SortKey{{Expr: measure.Args[0]}}
		return median
	case catalog.Moments:
		if measure.Args[0].Type.IsExact() {
			return tree.NewAggregate("var_pop", value.Numeric, measure.Args...)
		}
		return tree.NewAggregate("var_pop", value.Float8, measure.Args...)
	}
	return nil
}

func (p *Planner) compare(ctx context.Context, request *Request) (Finding, error) {
	e := p.begin(ctx, request)
	defer e.release()
	finding := Finding{Query: request.Text}
	if err := e.choose(); err != nil || len(e.plan.inputs) == 0 {
		return finding, err
	}
	got, gotErr := collect(e.answer())
	finding.Hit = len(e.plan.inputs) > 0
	want, wantErr := collect(e.miss().exec.Run(&e.run))
	for _, err := range []error{gotErr, wantErr} {
		if err != nil && !execute.IsDataError(err) {
			return finding, err
		}
	}
	if gotErr == nil && wantErr == nil {
		finding.Difference = difference(got, want, request)
	} else if gotErr == nil || !sqlerr.Is(wantErr, sqlerr.From(gotErr).Code) {
		finding.Difference = fmt.Sprintf("the cube gives the error %v, and the source %v", gotErr, wantErr)
	}
	return finding, nil
}

func collect(rows value.Rows, err error) (value.Table, error) {
	if err != nil {
		return nil, err
	}
	return value.Collect(rows)
}

// difference describes the first row in which two results differ, in any order.
func difference(got, want value.Table, request *Request) string {
	if len(got) != len(want) {
		return fmt.Sprintf("the cube gives %d rows, and the source %d", len(got), len(want))
	}
	columns := request.Query.Columns()
	// Floats depend on the order of additions, and other sources than PostgreSQL give quotients to 15 digits.
	inexact := func(t value.Type) bool {
		return t.IsFloat() || t.Is(value.Numeric) && request.Project.Schema.ServerVersion == ""
	}
	order := func(a, b []value.Value) int {
		for i, column := range columns {
			switch x, y := a[i], b[i]; {
			case x.IsNull() || y.IsNull() || !column.Type.HasOrder():
				if order := slices.Compare(value.AppendStored(nil, x), value.AppendStored(nil, y)); order != 0 {
					return order
				}
			case !inexact(column.Type) || !near(column.Type, x, y):
				if order := value.Compare(column.Type, x, y); order != 0 {
					return order
				}
			}
		}
		return 0
	}
	slices.SortFunc(got, order)
	slices.SortFunc(want, order)
	for i := range got {
		if order(got[i], want[i]) != 0 {
			return fmt.Sprintf("the cube gives (%s), and the source (%s)", rowText(got[i], columns), rowText(want[i], columns))
		}
	}
	return ""
}

func near(t value.Type, a, b value.Value) bool {
	x, y, tolerance := a.Float(), b.Float(), 1e-9
	if t.Is(value.Numeric) {
		x, y, tolerance = value.NumericToFloat(a), value.NumericToFloat(b), 1e-14
	} else if t.Is(value.Float4) {
		tolerance = 1e-4
	}
	return math.Abs(x-y) < tolerance*math.Abs(y)
}

func rowText(row []value.Value, columns []tree.RelColumn) string {
	texts := make([]string, len(row))
	for i, v := range row {
		texts[i] = tree.Format(tree.NewConst(v, columns[i].Type), nil)
	}
	return strings.Join(texts, ", ")
}
