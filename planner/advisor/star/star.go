// Package star owns what designing a cube needs to know of its data: a fact table with its lookups, how to write them in
// SQL, and what a sample of their rows says about sizes and dependencies.
package star

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// maxNameBytes is the length at which SQL cuts a name short.
const maxNameBytes = 63

// Star is a fact table with lookups in which each row has at most one partner. Relations are numbered as in a model.
type Star struct{ catalog.Model }

// New starts a star without lookups.
func New(fact *tree.Table) *Star { return &Star{catalog.Model{Fact: tree.NewScan(1, fact)}} }

// Key pairs a column of the star with a column number of a lookup.
type Key struct {
	Foreign *tree.Expr
	Primary int
}

// Join left-joins a lookup by keys, and gives its relation. It goes by the first of aliases that is free.
func (s *Star) Join(table *tree.Table, keys []Key, aliases ...string) *tree.Relation {
	lookup := tree.NewScan(tree.RelID(len(s.Joins)+2), table)
	aliases = append(aliases, table.Name, fmt.Sprintf("t%d_%.50s", lookup.ID, table.Name))
	lookup.Alias = aliases[max(0, slices.IndexFunc(aliases, func(alias string) bool {
		return alias != "" && len(alias) <= maxNameBytes && !slices.ContainsFunc(s.Relations(), func(r *tree.Relation) bool { return r.Alias == alias })
	}))]
	join := catalog.Join{Relation: lookup, Left: true}
	for _, key := range keys {
		primary := lookup.Column(key.Primary)
		join.Keys = append(join.Keys, catalog.JoinKey{Foreign: key.Foreign, Primary: primary})
		join.On = append(join.On, tree.NewOperator("=", value.Bool, key.Foreign, primary))
	}
	s.Joins = append(s.Joins, join)
	return lookup
}

// Relations lists the fact table, then the lookups.
func (s *Star) Relations() []*tree.Relation {
	relations := []*tree.Relation{s.Fact}
	for _, join := range s.Joins {
		relations = append(relations, join.Relation)
	}
	return relations
}

// Column describes a column of one of the relations.
func (s *Star) Column(column *tree.Expr) tree.TableColumn {
	return s.Relation(column.Rel).Table.Columns[column.Index]
}

// Guaranteed reports whether constraints give each row a partner in a join.
func (s *Star) Guaranteed(join catalog.Join) bool {
	parent := join.Keys[0].Foreign.Rel
	if len(join.On) > len(join.Keys) || parent != s.Fact.ID && !s.Guaranteed(s.Joins[parent-2]) {
		return false
	}
	return slices.ContainsFunc(s.Relation(parent).Table.Keys, func(key tree.Key) bool {
		target := key.References
		if target == nil || !join.Relation.Table.Is(&tree.Table{Schema: target.Schema, Name: target.Table}) {
			return false
		}
		return !slices.ContainsFunc(join.Keys, func(k catalog.JoinKey) bool {
			i := slices.Index(key.Columns, k.Foreign.Index)
			return i < 0 || target.Columns[i] != k.Primary.Index || !s.Column(k.Foreign).NotNull
		})
	})
}

// SQL writes an expression of the star's columns.
func (s *Star) SQL(e *tree.Expr) string {
	return tree.Format(e, func(column *tree.Expr) string {
		return builtin.QuoteIdentifier(s.Relation(column.Rel).Alias) + "." + builtin.QuoteIdentifier(s.Column(column).Name)
	})
}

// From writes the fact table, then each join.
func (s *Star) From() []string {
	clauses := []string{TableSQL(s.Fact.Table)}
	for _, join := range s.Joins {
		clause := "JOIN " + TableSQL(join.Relation.Table)
		if join.Left {
			clause = "LEFT " + clause
		}
		if alias := join.Relation.Alias; alias != join.Relation.Table.Name {
			clause += " " + builtin.QuoteIdentifier(alias)
		}
		var conditions []string
		for _, condition := range join.On {
			if text := s.SQL(condition); condition.Kind == tree.Or {
				conditions = append(conditions, "("+text+")")
			} else {
				conditions = append(conditions, text)
			}
		}
		clauses = append(clauses, clause+" ON "+strings.Join(conditions, " AND "))
	}
	return clauses
}

// TableSQL names a table as a project file does.
func TableSQL(table *tree.Table) string {
	if table.Schema == "public" {
		return builtin.QuoteIdentifier(table.Name)
	}
	return builtin.QuoteIdentifier(table.Schema) + "." + builtin.QuoteIdentifier(table.Name)
}

// Truncate makes date_trunc(unit, time) of a timestamp, or of a date.
func Truncate(unit string, time *tree.Expr) *tree.Expr {
	if time.Type.Is(value.Date) {
		time = &tree.Expr{Kind: tree.Cast, Type: value.Timestamp, Args: []*tree.Expr{time}, Strict: true}
	}
	return tree.NewCall("date_trunc", value.Type{OID: time.Type.OID}, tree.NewConst(value.OfText(unit), value.Text), time)
}

// ColumnsOf lists the columns that expressions use, each once.
func ColumnsOf(exprs ...*tree.Expr) (columns []*tree.Expr) {
	for _, e := range exprs {
		e.Visit(func(part *tree.Expr) {
			if part.Kind == tree.Column {
				tree.Intern(&columns, part)
			}
		})
	}
	return columns
}
