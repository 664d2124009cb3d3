package binder

import (
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// strength says how an expression came by its collation. A stronger one prevails.
type strength uint8

const (
	implicitCollation strength = iota
	conflictingCollations
	explicitCollation
)

func isCollatable(t value.Type) bool {
	if info := t.Info(); info != nil {
		return info.Collatable
	}
	return t.Collation != ""
}

// withOwnCollation gives t the collation that it has when nothing else decides.
func withOwnCollation(t value.Type) value.Type {
	t.Collation = ""
	if scalarOf(t).Is(value.Name) {
		t.Collation = value.CCollation
	}
	return t
}

// mergeCollations combines those of the inputs. found is false if none has one.
func (b *binder) mergeCollations(inputs []*tree.Expr) (collation string, s strength, found bool) {
	for _, input := range inputs {
		if !isCollatable(input.Type) {
			continue
		}
		other, otherStrength := input.Type.Collation, b.strengths[input]
		switch {
		case !found || otherStrength > s:
			collation, s, found = other, otherStrength, true
		case otherStrength < s || other == collation:
		case s == explicitCollation:
			b.fail(b.collateAt(input), pgerrcode.CollationMismatch, "collation mismatch between explicit collations %s and %s",
				collationName(collation), collationName(other))
		case collation == "":
			collation = other
		case other != "":
			collation, s = "", conflictingCollations
		}
	}
	return collation, s, found
}

func (b *binder) collateAt(e *tree.Expr) int32 {
	for _, s := range b.sites {
		if s.expr == e && s.node.GetCollateClause() != nil {
			return s.node.GetCollateClause().Location
		}
	}
	return b.at(e)
}

func collationName(quoted string) string {
	if _, name, ok := strings.Cut(quoted, "."); ok {
		return name
	}
	return `"default"`
}

// derive gives the new node e the collation that its result takes from inputs.
func (b *binder) derive(e *tree.Expr, inputs []*tree.Expr) *tree.Expr {
	if !isCollatable(e.Type) {
		return e
	}
	collation, s, found := b.mergeCollations(inputs)
	if !found {
		e.Type = withOwnCollation(e.Type)
		return e
	}
	e.Type.Collation = collation
	b.setStrength(e, s)
	return e
}

// deriveForUse is derive for a node that also compares or transforms its inputs.
func (b *binder) deriveForUse(e *tree.Expr, inputs []*tree.Expr) *tree.Expr {
	collation, s, _ := b.mergeCollations(inputs)
	if s == conflictingCollations && (e.Type.Is(value.Bool) || e.Kind == tree.Choice || needsCollation[e.Name]) {
		b.raise(nowhere, sqlerr.New(pgerrcode.IndeterminateCollation, "could not determine which collation to use for string comparison").
			WithHint("Use the COLLATE clause to set the collation explicitly."))
	}
	e.Collation = collation
	return b.derive(e, inputs)
}

var needsCollation = map[string]bool{"lower": true, "upper": true, "initcap": true, "min": true, "max": true}

func (b *binder) setStrength(e *tree.Expr, s strength) {
	if s == implicitCollation {
		return
	}
	if b.strengths == nil {
		b.strengths = map[*tree.Expr]strength{}
	}
	b.strengths[e] = s
}

func (b *binder) requireCollation(e *tree.Expr) {
	if b.strengths[e] == conflictingCollations {
		b.raise(b.at(e), sqlerr.New(pgerrcode.CollationMismatch, "collation mismatch between implicit collations").
			WithHint("You can choose the collation by applying the COLLATE clause to one or both expressions."))
	}
}

func (b *binder) collate(n *pg.CollateClause) *tree.Expr {
	arg := b.resolved(b.expr(n.Arg))
	if !isCollatable(arg.Type) {
		b.fail(n.Location, pgerrcode.DatatypeMismatch, "collations are not supported by type %s", nameOf(arg.Type))
	}
	e := &tree.Expr{Kind: tree.Collate, Type: arg.Type, Args: []*tree.Expr{arg}, Strict: true}
	e.Type.Collation = b.findCollation(b.qualified(n.Collname, n.Location))
	b.setStrength(e, explicitCollation)
	return e
}

// findCollation prefers those of visible columns. Whether another exists in pg_catalog is for the engine to say.
func (b *binder) findCollation(schema, name string) string {
	if name == "default" && (schema == "" || schema == pgCatalog) {
		return ""
	}
	for _, schema := range b.schemasFor(schema) {
		quoted := pgx.Identifier{schema, name}.Sanitize()
		if b.Schema != nil {
			if _, ok := b.Schema.Collations[quoted]; ok {
				return quoted
			}
		}
	}
	if schema != "" && schema != pgCatalog {
		b.fail(nowhere, pgerrcode.UndefinedObject, `collation "%s.%s" for encoding "UTF8" does not exist`, schema, name)
	}
	return pgx.Identifier{pgCatalog, name}.Sanitize()
}
