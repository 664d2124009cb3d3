package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/execute"
	"github.com/cubist-db/cubist/realization"
)

// rules turn a bound query into one that reads roll-ups, in this order.
var rules = []struct {
	name  string
	apply func(*rewriter, *tree.Query) *tree.Query
}{
	// First, while targets still repeat the keys that they are grouped by exactly as the binder found them.
	{"split aggregates into blocks", (*rewriter).splitAggregates},
	{"put in parameters", (*rewriter).putInParams},
	// The source reads every literal, even one in a part that it then drops.
	{"read literals", (*rewriter).readLiterals},
	{"inline CTEs", (*rewriter).inlineCTEs},
	{"pull up constants", (*rewriter).pullUpConstants},
	{"normalise", (*rewriter).normalise},
	{"evaluate constants at the source", (*rewriter).evaluateConstants},
	{"move filters into blocks", (*rewriter).sinkFilters},
	{"prune unused columns", (*rewriter).pruneColumns},
	{"compile patterns", (*rewriter).compilePatterns},
	{"answer blocks from cubes", (*rewriter).realizeBlocks},
	{"read lookups from snapshots", (*rewriter).readLookups},
	{"merge projections", (*rewriter).mergeProjections},
}

// rewriter holds what the rules share while they plan one statement.
type rewriter struct {
	template realization.Request // all of a request but its block and input
	env      *eval.Env
	params   []value.Value
	open     []bool // nil, or which of those stay parameters
	run      *execute.Run
	lastID   tree.RelID

	inputs    []*realization.Realization // by slot
	reasons   []realization.Reason       // for the blocks that missed
	rehearsal *Rehearsal                 // nil unless this is one
	// splitSets says that grouping sets were written out, which only pays if no block is left to the source.
	splitSets bool
	// branches counts the blocks that unions were written out to.
	branches int
	// err stops the planning. It is errMiss if the source should run the statement as it came.
	err error
}

var errMiss = errors.New("no cube answers the statement")

func (w *rewriter) rewrite(q *tree.Query) (*tree.Query, error) {
	for _, r := range q.Relations() {
		w.lastID = max(w.lastID, r.ID, r.CTE)
	}
	columns := q.Columns()
	for _, rule := range rules {
		if q = rule.apply(w, q); w.err != nil {
			return nil, w.err
		}
		if !slices.EqualFunc(q.Columns(), columns, func(a, b tree.RelColumn) bool { return a.Name == b.Name && a.Type.Is(b.Type) }) {
			w.giveUp("the rule %q changed the result's columns", rule.name)
			return nil, w.err
		}
	}
	return q, nil
}

// giveUp makes the whole statement a miss.
func (w *rewriter) giveUp(format string, args ...any) {
	if w.err == nil {
		w.err = errMiss
		w.reasons = append(w.reasons, realization.Reason{Cause: realization.Unsupported, Message: fmt.Sprintf(format, args...)})
	}
}

func (w *rewriter) newID() tree.RelID {
	w.lastID++
	return w.lastID
}

func (w *rewriter) putInParams(q *tree.Query) *tree.Query {
	valueOf := tree.ParamValues(w.params)
	return tree.Replacer(func(e *tree.Expr) *tree.Expr {
		if tree.IsParam(e) && w.open != nil && w.open[e.Index] {
			return e
		}
		return valueOf(e)
	}).Query(q)
}

func (w *rewriter) normalise(q *tree.Query) *tree.Query { return normal.Mapper(w.env).Query(q) }

func (w *rewriter) readLiterals(q *tree.Query) *tree.Query {
	return w.evaluate(q, func(e *tree.Expr) *tree.Expr {
		if e.Kind == tree.Cast && e.Args[0].Kind == tree.Const && e.Args[0].Type.Is(value.Unknown) {
			return eval.Fold(e, w.env)
		}
		return nil
	})
}

// evaluateConstants folds what Go could not, so that bounds are known and a faulty constant fails as it does at the source.
func (w *rewriter) evaluateConstants(q *tree.Query) *tree.Query {
	folded := w.evaluate(q, func(e *tree.Expr) *tree.Expr {
		if isUnfolded(e) {
			return e
		}
		return nil
	})
	if folded == q {
		return q
	}
	return w.normalise(folded)
}

// evaluate replaces expressions as tree.Replacer does, and has the source compute the replacements that are no constants.
func (w *rewriter) evaluate(q *tree.Query, replace func(*tree.Expr) *tree.Expr) *tree.Query {
	var constants []*tree.Expr
	q = tree.Replacer(func(e *tree.Expr) *tree.Expr {
		if e = replace(e); e != nil && isUnfolded(e) {
			constants = append(constants, e)
		}
		return e
	}).Query(q)
	if constants == nil {
		return q
	}
	values, err := w.run.Constants(constants, w.env.Settings)
	if w.err = err; err != nil {
		return q
	}
	folded := make(map[*tree.Expr]*tree.Expr, len(constants))
	for i, e := range constants {
		folded[e] = tree.NewConst(values[i], e.Type)
	}
	return tree.Replacer(func(e *tree.Expr) *tree.Expr { return folded[e] }).Query(q)
}

func isUnfolded(e *tree.Expr) bool {
	if e.Kind == tree.Const || e.Kind == tree.Collate || e.Kind == tree.Row {
		return false
	}
	if element, _ := e.Type.Element(); e.Type.Is(value.Record) || element.Is(value.Record) {
		return false
	}
	return !e.Contains(func(part *tree.Expr) bool {
		return part.Kind == tree.Column || tree.IsParam(part) || part.Query != nil || spansRows(part) || part.Volatility >= tree.Volatile
	})
}

// spansRows reports whether a node takes in, or gives out, other than one row.
func spansRows(e *tree.Expr) bool {
	return e.Kind == tree.Aggregate || e.Kind == tree.Windowed || e.Kind == tree.Grouping || e.ReturnsSet
}

func isTable(r *tree.Relation) bool { return r.Kind == tree.TableScan }

func readsTables(q *tree.Query) bool { return slices.ContainsFunc(q.Relations(), isTable) }
