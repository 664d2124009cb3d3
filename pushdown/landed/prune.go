package landed

import (
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// clockChange is more than any zone's clocks go back by. An expression that crosses zones may fall within it.
const clockChange = 2 * 3600 * value.MicrosPerSecond

// pruner tells from the times of some events that none passes a query's filters. A comparison of a rising function of a
// time with a constant holds within a span only if it does at one of its ends.
type pruner struct {
	time, landed int // the columns
	env          *eval.Env
	row          []value.Value
	mayMatch     spanTest
}

type spanTest func(landed, times catalog.Range) bool

func always(_, _ catalog.Range) bool { return true }

func newPruner(table *tree.Table, log *catalog.Log, filters []*tree.Expr, settings value.Settings) *pruner {
	p := &pruner{
		time: catalog.ColumnIndex(table.Columns, log.Columns[log.Time].Name), landed: catalog.ColumnIndex(table.Columns, catalog.LandedColumn),
		env: &eval.Env{Settings: settings, Schema: &tree.Schema{}, Now: time.Now()}, row: make([]value.Value, len(table.Columns)),
	}
	p.mayMatch = p.connect(true, filters)
	return p
}

// appendMatches halves the files, which are in the order of landing, so that the newest are found without a look at each.
func (p *pruner) appendMatches(matches, files []*catalog.LandedFile) []*catalog.LandedFile {
	switch {
	case len(files) == 1 && files[0].Events > 0 && p.mayMatch(files[0].Landed, files[0].Times):
		return append(matches, files[0])
	case len(files) <= 1 || !p.mayMatch(files[0].Landed.Hull(files[len(files)-1].Landed), catalog.AllTime):
		return matches
	}
	return p.appendMatches(p.appendMatches(matches, files[:len(files)/2]), files[len(files)/2:])
}

// connect compiles a conjunction if all is set, and otherwise a disjunction.
func (p *pruner) connect(all bool, terms []*tree.Expr) spanTest {
	tests := make([]spanTest, len(terms))
	for i, term := range terms {
		tests[i] = p.compile(term)
	}
	return func(landed, times catalog.Range) bool {
		return all != slices.ContainsFunc(tests, func(test spanTest) bool { return test(landed, times) != all })
	}
}

func (p *pruner) compile(e *tree.Expr) spanTest {
	switch {
	case e.Kind == tree.And || e.Kind == tree.Or:
		return p.connect(e.Kind == tree.And, e.Args)
	case e.Kind == tree.Is && e.Name == "null" && p.risesWith(e.Args[0]) != nil:
		return func(_, _ catalog.Range) bool { return false }
	case e.Kind != tree.Operator || len(e.Args) != 2:
	case e.Name == "=":
		atLeast, atMost := *e, *e
		atLeast.Name, atMost.Name = ">=", "<="
		return p.connect(true, []*tree.Expr{&atLeast, &atMost})
	case slices.Contains([]string{"<", "<=", ">", ">="}, e.Name):
		for side := range 2 {
			if column := p.risesWith(e.Args[side]); column != nil && isConstant(e.Args[1-side]) {
				return p.comparison(e, column)
			}
		}
	}
	return always
}

func (p *pruner) comparison(e, column *tree.Expr) spanTest {
	holds, known := eval.Compile(e, p.env)
	if !known {
		return always
	}
	var slack int64
	if e.Contains(func(part *tree.Expr) bool {
		return part.Name == "timezone" || p.env.Settings.TimeZone != "UTC" && part.Volatility >= tree.Stable && !isConstant(part)
	}) {
		slack = clockChange
	}
	return func(landed, times catalog.Range) bool {
		span := times
		if column.Index == p.landed {
			span = landed
		}
		if span == catalog.AllTime {
			return true
		}
		for _, end := range [2]int64{span.From - slack, span.To - 1 + slack} {
			p.row[column.Index] = value.OfInt(end)
			if result, err := holds(p.row); err != nil || result.IsTrue() {
				return true
			}
		}
		return false
	}
}

// risesWith gives the time column of which e is a function that never falls and is never NULL, or nil.
func (p *pruner) risesWith(e *tree.Expr) *tree.Expr {
	switch {
	case !e.Type.IsInstant():
	case e.Kind == tree.Column && (e.Index == p.time || e.Index == p.landed):
		return e
	case e.Kind == tree.Cast:
		return p.risesWith(e.Args[0])
	case len(e.Args) != 2:
	case e.Kind == tree.Call && (e.Name == "date_trunc" || e.Name == "timezone") && isKnown(e.Args[0]):
		return p.risesWith(e.Args[1])
	case e.Kind == tree.Operator && (e.Name == "+" || e.Name == "-") && e.Args[1].Type.IsInteger() && isKnown(e.Args[1]):
		return p.risesWith(e.Args[0])
	}
	return nil
}

func isKnown(e *tree.Expr) bool {
	for e.Kind == tree.Cast {
		e = e.Args[0]
	}
	return e.Kind == tree.Const && !e.Value.IsNull()
}

func isConstant(e *tree.Expr) bool {
	return !e.Contains(func(part *tree.Expr) bool {
		return part.Kind == tree.Column || part.Query != nil || part.Volatility == tree.Volatile
	})
}
