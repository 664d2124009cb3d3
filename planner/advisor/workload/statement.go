package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	maxSQL        = 128 << 10
	maxText       = 1 << 10
	maxCachedKeys = 1024
)

// Statement is a bound query that was asked Count times.
type Statement struct {
	Query          *tree.Query
	Params         []value.Value
	Text, TimeZone string
	At             time.Time
	Count          int64
	// Missed says that it needed the source, and Seconds for how long in all, if that is known.
	Missed  bool
	Seconds float64
}

// example prints the statement with every name qualified, so that it means the same without its session.
func (s Statement) example() (catalog.LoggedQuery, bool) {
	sql, _, err := sqlprint.Postgres(s.Query.WithParams(s.Params))
	return catalog.LoggedQuery{SQL: sql, Text: Excerpt(s.Text)}, err == nil && len(sql) <= maxSQL
}

// Excerpt is the start of a statement, on one line.
func Excerpt(text string) string {
	if text = strings.Join(strings.Fields(text), " "); len(text) > maxText {
		return strings.ToValidUTF8(text[:maxText], "") + "..."
	}
	return text
}

// Bind binds a logged query to a project's tables as they are now.
func Bind(project *catalog.Project, sql string) (*tree.Query, error) {
	statements, err := binder.Parse(sql)
	if err != nil {
		return nil, err
	}
	if len(statements) != 1 {
		return nil, fmt.Errorf("%d statements stand in place of one", len(statements))
	}
	query, _, err := scopeOf(project).Bind(statements[0], nil)
	return query, err
}

func scopeOf(project *catalog.Project) binder.Scope {
	return binder.Scope{Database: project.Name, Schema: project.Schema, SearchPath: []string{"public"}}
}

// keyCache has the keys of trees whose parameters are all in filters. Sessions share such trees.
type keyCache map[*tree.Query]string

// of gives a statement's key, or nothing if no cube could ever help it.
func (c keyCache) of(s Statement) string {
	key, known := c[s.Query]
	if !known {
		blank := blanked(s.Query)
		if key = hashOf(blank.WithParams(s.Params)); !blank.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Param }) {
			if len(c) == maxCachedKeys {
				clear(c)
			}
			c[s.Query] = key
		}
	}
	if key == "" {
		return ""
	}
	return key + " " + s.TimeZone
}

func hashOf(q *tree.Query) string {
	groups := q.Contains(func(e *tree.Expr) bool { return e.Query != nil })
	tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		groups = groups || q.Grouped || q.Distinct || q.From != nil && q.From.Kind >= tree.Union && q.From.Kind <= tree.Except
		return q
	}}).Query(q)
	sql, _, err := sqlprint.Postgres(q)
	if !groups || err != nil {
		return ""
	}
	return fmt.Sprintf("%016x", xxh3.HashString(sql))
}

// blanked takes out of a query what its filters compare with, and its limits.
func blanked(q *tree.Query) *tree.Query {
	isValue := func(e *tree.Expr) bool {
		return !e.Contains(func(part *tree.Expr) bool { return part.Kind == tree.Column || part.Kind >= tree.Aggregate })
	}
	var blank func(e *tree.Expr) *tree.Expr
	blank = func(e *tree.Expr) *tree.Expr {
		switch {
		case e == nil:
			return nil
		case e.Kind == tree.And, e.Kind == tree.Or, e.Kind == tree.Not:
			return e.Map(tree.Mapper{Expr: blank})
		case e.Kind != tree.Operator && e.Kind != tree.Any && e.Kind != tree.All:
			return e
		}
		args := slices.Clone(e.Args)
		for i, arg := range args {
			if isValue(arg) {
				args[i] = tree.NewConst(value.Null, value.Unknown)
			}
		}
		return e.WithArgs(args...)
	}
	return tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		bare := *q
		bare.Where, bare.Having, bare.Limit, bare.Offset, bare.WithTies = blank(q.Where), blank(q.Having), nil, nil, false
		return &bare
	}}).Query(q)
}
