package session

import (
	"slices"
	"strings"
	"sync"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/bounded"
)

// A textCache is bounded by the length of its keys, since what they stand for grows with it.
const (
	textCacheBytes = 2 << 20
	textOverhead   = 128
)

type textCache[T any] struct{ *bounded.Cache[string, T] }

func newTextCache[T any]() textCache[T] {
	return textCache[T]{bounded.NewCache[string, T](textCacheBytes, textCacheBytes/8)}
}

// keep gives entry, or one that another session has made for the same text meanwhile.
func (c textCache[T]) keep(text string, entry T) T {
	return c.Keep(text, entry, len(text)+textOverhead)
}

// scriptCache maps the text of a request to its statements. Queries that differ only in the literals of their filters
// share a template, so that only the first of them is parsed and bound.
type scriptCache struct {
	scripts   textCache[[]*statement]
	holes     textCache[[]int] // by a shape's key
	templates textCache[*statement]
	dialects  sync.Map // for each binder.Dialect, its own scripts
}

func newScriptCache() *scriptCache {
	return &scriptCache{scripts: newTextCache[[]*statement](), holes: newTextCache[[]int](), templates: newTextCache[*statement]()}
}

func (c *scriptCache) parse(dialect binder.Dialect, text string) ([]*statement, error) {
	if dialect != nil {
		return c.parseIn(dialect, text)
	}
	if script, found := c.scripts.Get(text); found {
		return script, nil
	}
	shape, shaped := binder.ShapeOf(text)
	if holes, known := c.holes.Get(shape.Key); known && shaped {
		if template, found := c.templates.Get(templateKey(shape, holes)); found {
			return c.scripts.keep(text, template.instance(text, shape, holes)), nil
		}
	}
	parsed, err := binder.Parse(text)
	if err != nil {
		return nil, err
	}
	script := newScript(parsed)
	if shaped && len(script) == 1 && script[0].query == script[0].Node {
		if holes := shape.Parameterize(parsed[0]); holes != nil {
			c.holes.keep(shape.Key, holes)
			script = c.templates.keep(templateKey(shape, holes), script[0]).instance(text, shape, holes)
		}
	}
	return c.scripts.keep(text, script), nil
}

// parseIn makes no templates, since what a dialect makes of a call may depend on its literals.
func (c *scriptCache) parseIn(dialect binder.Dialect, text string) ([]*statement, error) {
	cache, known := c.dialects.Load(dialect)
	if !known {
		cache, _ = c.dialects.LoadOrStore(dialect, newTextCache[[]*statement]())
	}
	scripts := cache.(textCache[[]*statement])
	if script, found := scripts.Get(text); found {
		return script, nil
	}
	parsed, err := binder.ParseIn(dialect, text)
	if err != nil {
		return nil, err
	}
	return scripts.keep(text, newScript(parsed)), nil
}

func newScript(parsed []binder.Statement) (script []*statement) {
	for _, one := range parsed {
		script = append(script, newStatement(one))
	}
	return script
}

// templateKey adds to a shape's key the literals that stay in its template.
func templateKey(shape binder.Shape, holes []int) string {
	parts := []string{shape.Key}
	for i, literal := range shape.Literals {
		if !slices.Contains(holes, i) {
			parts = append(parts, literal.Text)
		}
	}
	return strings.Join(parts, "\x00=")
}

// instance gives the script of a request that has this template.
func (stmt *statement) instance(source string, shape binder.Shape, holes []int) []*statement {
	filled := &statement{Statement: stmt.Statement, query: stmt.query, template: stmt, source: source, literals: make([]binder.Literal, len(holes))}
	filled.Text = shape.Text
	for i, hole := range holes {
		filled.literals[i] = shape.Literals[hole]
	}
	return []*statement{filled}
}
