package planner

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// compilePatterns tries each constant regular expression on an empty text. PostgreSQL compiles one in a filter as it
// estimates that, and any other at the first row that reaches it, so a faulty one can fail where no cell of a cube is left.
func (w *rewriter) compilePatterns(q *tree.Query) *tree.Query {
	var trials []*tree.Expr
	unread := q.Contains(func(e *tree.Expr) bool {
		if !takesRegex(e) || e.Args[1].Kind != tree.Const || e.ReturnsSet {
			return false
		}
		trials = append(trials, trialsOf(e)...)
		return (e.Kind == tree.Any || e.Kind == tree.All) && e.Args[1].Value.Kind() == value.KindText
	})
	if unread {
		w.giveUp("an array of patterns has several dimensions or its own bounds")
		return q
	}
	_, w.err = w.run.Constants(slices.DeleteFunc(trials, func(e *tree.Expr) bool { return eval.Fold(e, w.env) != e }), w.env.Settings)
	return q
}

// takesRegex reports whether e's second argument is a regular expression, or an array of them.
func takesRegex(e *tree.Expr) bool {
	switch e.Kind {
	case tree.Operator, tree.Any, tree.All:
		return slices.Contains([]string{"~", "~*", "!~", "!~*"}, e.Name) && e.Args[0].Type.IsText()
	case tree.Call:
		return strings.HasPrefix(e.Name, "regexp_") || e.Name == "substring" && e.Args[1].Type.IsText()
	}
	return false
}

// trialsOf gives e, for each of its patterns, with harmless constants in place of what depends on the row.
func trialsOf(e *tree.Expr) (trials []*tree.Expr) {
	args := slices.Clone(e.Args)
	for i, arg := range args {
		switch {
		case arg.Kind == tree.Const:
		case arg.Type.IsText():
			args[i] = tree.NewConst(value.OfText(""), arg.Type)
		default:
			args[i] = tree.NewConst(value.OfInt(1), arg.Type)
		}
	}
	if e.Kind != tree.Any && e.Kind != tree.All {
		return []*tree.Expr{e.WithArgs(args...)}
	}
	for _, pattern := range args[1].Value.Elements() {
		trial := e.WithArgs(args[0], tree.NewConst(pattern, value.Text))
		trial.Kind = tree.Operator
		trials = append(trials, trial)
	}
	return trials
}
