package binder

import (
	"github.com/agnivade/levenshtein"
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
)

// level is one query's share of the state.
type level struct {
	parent *level
	items  []*item
	ctes   []*commonTable
	clause *clause

	inLateral   bool // the FROM item that is being bound may use those before it
	usedLateral bool
	fromItems   int

	windows             []*pg.Node
	lastWindow, lastSet *tree.Expr
	aggregated          bool
	matchesKeys         bool                  // it has GROUP BY or DISTINCT
	links               map[string]*tree.Expr // its subqueries, by withoutLocations
	marked              []*tree.Relation      // see witness
}

func (b *binder) push() *level {
	b.level = &level{parent: b.level, clause: inSubquery}
	return b.level
}

func (b *binder) pop() {
	for _, r := range b.level.marked {
		b.mark(r)
	}
	b.level = b.level.parent
}

// item is something in a FROM clause that gives a name, columns, or both.
type item struct {
	name     string
	table    *tree.Table // set if it goes by the table's own name
	columns  []column
	relation *tree.Relation // nil for a join

	columnsHidden bool // a join above offers them instead
	lateralOnly   bool // the FROM clause is still being bound
	lateralBarred bool // it is the left of a RIGHT or FULL JOIN whose right is being bound
	nullable      bool // an outer join may leave it without a row
	isScalar      bool // a function's one value, which its name also stands for
}

// column is a column of a relation, or one that USING merged.
type column struct {
	name     string
	relation *tree.Relation
	index    int
	merged   *tree.Expr
}

func (c column) isHidden() bool {
	return c.merged == nil && c.relation.Table != nil && c.relation.Table.Columns[c.index].Hidden
}

// value makes a new reference, so that each has its own place in the text.
func (b *binder) value(c column) *tree.Expr {
	if c.merged == nil {
		if table := c.relation.Table; table != nil && table.Columns[c.index].Derived != nil {
			return b.derivedColumn(c.relation, table.Columns[c.index].Derived)
		}
		return c.relation.Column(c.index)
	}
	e := *b.reuse(c.merged)
	return &e
}

func (l *level) sees(it *item) bool { return !it.lateralOnly || l.inLateral }

// use notes that a name resolved to it.
func (b *binder) use(l *level, it *item, location int32) {
	if it.lateralBarred {
		b.raise(location, sqlerr.New(pgerrcode.InvalidColumnReference, `invalid reference to FROM-clause entry for table "%s"`, it.name).
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."))
	}
	l.usedLateral = l.usedLateral || it.lateralOnly
}

// findIn looks for a column in one item. found is what earlier items gave.
func (b *binder) findIn(it *item, name string, found *column, location int32) *column {
	for i := range it.columns {
		if !b.sameName(it.columns[i].name, name) {
			continue
		}
		if found != nil {
			b.fail(location, pgerrcode.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
		}
		found = &it.columns[i]
	}
	return found
}

func (b *binder) findColumn(l *level, name string, location int32) (found *column) {
	for _, it := range l.items {
		if it.columnsHidden || !l.sees(it) {
			continue
		}
		if c := b.findIn(it, name, found, location); c != found {
			b.use(l, it, location)
			found = c
		}
	}
	return found
}

// findItem looks for a table's name or alias, from the innermost query outwards.
func (b *binder) findItem(schema, name string, location int32) (found *item) {
	for l := b.level; l != nil && found == nil; l = l.parent {
		for _, it := range l.items {
			if !b.sameName(it.name, name) || !l.sees(it) || schema != "" && (it.table == nil || it.table != b.findTable(schema, name)) {
				continue
			}
			if found != nil {
				b.fail(location, pgerrcode.AmbiguousAlias, `table reference "%s" is ambiguous`, name)
			}
			b.use(l, it, location)
			found = it
		}
	}
	return found
}

// qualifier resolves all but the last part of a dotted column reference.
func (b *binder) qualifier(n *pg.ColumnRef) *item {
	parts := n.Fields[:len(n.Fields)-1]
	if len(parts) > 3 {
		b.fail(n.Location, pgerrcode.SyntaxError, "improper qualified name (too many dotted names): %s", dotted(n.Fields))
	}
	if len(parts) == 3 && word(parts[0]) != b.Database {
		b.raise(n.Location, sqlerr.Unsupported("cross-database references are not implemented: %s", dotted(n.Fields)))
	}
	schema, name := b.qualified(parts, n.Location)
	it := b.findItem(schema, name, n.Location)
	if it == nil {
		b.raise(n.Location, b.missingItem(name))
	}
	return it
}

func (b *binder) missingItem(name string) *sqlerr.Error {
	invalid := sqlerr.New(pgerrcode.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name)
	for l := b.level; l != nil; l = l.parent {
		for _, o := range b.relations {
			switch {
			case o.level != l || o.relation == nil:
			case o.relation.Alias == name:
				return invalid.WithHint(`There is an entry for table "%s", but it cannot be referenced from this part of the query.`, name)
			case o.relation.Table != nil && o.relation.Table.Name == name:
				return invalid.WithHint(`Perhaps you meant to reference the table alias "%s".`, o.relation.Alias)
			}
		}
	}
	return sqlerr.New(pgerrcode.UndefinedTable, `missing FROM-clause entry for table "%s"`, name)
}

func (b *binder) columnRef(n *pg.ColumnRef) *tree.Expr {
	last := n.Fields[len(n.Fields)-1]
	name := word(last)
	if len(n.Fields) > 1 {
		it := b.qualifier(n)
		if last.GetAStar() != nil {
			return b.wholeRow(it, n.Location)
		}
		if c := b.findIn(it, name, nil, n.Location); c != nil {
			return b.value(*c)
		}
		b.raise(n.Location, b.suggestColumn(sqlerr.New(pgerrcode.UndefinedColumn, "column %s.%s does not exist", it.name, name), name))
	}
	for l := b.level; l != nil; l = l.parent {
		if c := b.findColumn(l, name, n.Location); c != nil {
			return b.value(*c)
		}
	}
	if it := b.findItem("", name, n.Location); it != nil {
		return b.wholeRow(it, n.Location)
	}
	b.raise(n.Location, b.suggestColumn(sqlerr.New(pgerrcode.UndefinedColumn, `column "%s" does not exist`, name), name))
	return nil
}

func (b *binder) suggestColumn(err *sqlerr.Error, name string) *sqlerr.Error {
	const farthest = 3
	best := min(farthest, len(name)/2) + 1
	for l := b.level; l != nil; l = l.parent {
		for _, it := range l.items {
			for _, c := range it.columns {
				if distance := levenshtein.ComputeDistance(c.name, name); distance < best && it.name != "" && l.sees(it) {
					err, best = err.WithHint(`Perhaps you meant to reference the column "%s.%s".`, it.name, c.name), distance
				}
			}
		}
	}
	return err
}

// checkNames fails if a name among added is already taken among items.
func (b *binder) checkNames(items, added []*item) {
	for _, it := range added {
		for _, other := range items {
			if it.name == other.name && it.name != "" && (it.table == nil || other.table == nil || it.table == other.table) {
				b.fail(nowhere, pgerrcode.DuplicateAlias, `table name "%s" specified more than once`, it.name)
			}
		}
	}
}
