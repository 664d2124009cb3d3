package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Sign sets the Signature of a cube whose definition is complete. It covers all that decides what a segment holds, and
// leaves out names, Snapshot attributes, the choice of cuboids and every policy.
//
// Stored signatures must match those of later releases, so each field is spelled out here rather than taken from a
// struct's layout or a printer whose output may improve.
func (c *Cube) Sign() {
	hash := sha256.New()
	s := signer{hash, c.Model}
	s.model()
	for _, attribute := range c.Attributes {
		if !attribute.Snapshot {
			s.write("attribute", attribute.Hosts)
			s.exprs(attribute.Expr)
		}
	}
	for _, measure := range c.Measures {
		s.write("measure", measure.Kind, measure.Size)
		s.exprs(measure.Args...)
	}
	c.Signature = hex.EncodeToString(hash.Sum(nil)[:12])
}

type signer struct {
	out io.Writer
	of  *Model
}

func (s signer) write(fields ...any) {
	for _, field := range fields {
		_, _ = fmt.Fprintf(s.out, "%q ", fmt.Sprint(field))
	}
}

func (s signer) model() {
	m := s.of
	source := m.Origin.Source.Identity
	if m.Stream != nil && len(m.Joins) == 0 {
		source = "" // its events may be past building again, and owe nothing to the source
	}
	s.write("source", source, m.Settings.TimeZone)
	s.table(m.Fact.Table)
	for _, join := range m.Joins {
		s.write("join", join.Left)
		s.table(join.Relation.Table)
		s.exprs(join.On...)
	}
	s.write("where")
	s.exprs(m.Where...)
	s.write("partition", m.Origin.PartitionFormat)
	s.exprs(m.Origin.PartitionBy...)
	if m.Changes != nil {
		s.write("changes")
		s.exprs(m.Changes)
	}
}

func (s signer) table(table *tree.Table) {
	s.write("table", table.Schema, table.Name)
	for _, file := range s.of.Origin.Source.Files {
		if file.Schema == table.Schema && file.Name == table.Name {
			s.write(file.Path, file.Format, file.Delimiter, file.ReadyMarker, file.DateFormat, file.DecimalSeparator, file.Encoding)
			if file.Header != nil {
				s.write("header", *file.Header)
			}
			if file.HeaderLine > 0 {
				s.write("header line", file.HeaderLine)
			}
			if file.TotalsRow != nil {
				s.write("totals row", *file.TotalsRow)
			}
		}
	}
}

func (s signer) exprs(list ...*tree.Expr) {
	s.write(len(list))
	for _, e := range list {
		index := e.Index
		if e.Kind == tree.Column && s.of.Stream != nil && e.Rel == s.of.Fact.ID {
			index = 0 // a stream's columns move when one is added, and their names say enough
		}
		s.write(signedKinds[e.Kind], e.Name, index, e.Collation, e.Variadic)
		s.valueType(e.Type)
		switch e.Kind {
		case tree.Const:
			s.write(string(value.AppendStored(nil, e.Value)))
		case tree.Column:
			s.write(e.Rel, s.of.Relation(e.Rel).Columns[e.Index].Name)
		}
		s.exprs(e.Args...)
	}
}

func (s signer) valueType(t value.Type) {
	if t.Name != "" {
		// The OID of a user's type changes when a database is restored.
		s.write(t.Name, t.Mod)
	} else {
		s.write(t.OID, t.Mod)
	}
	if t.IsText() {
		collation := s.of.Origin.Collations[t.Collation]
		s.write(t.Collation, collation.Locale, collation.Deterministic)
	}
}

// signedKinds names the kinds of node that a definition can hold.
var signedKinds = map[tree.Kind]string{
	tree.Const: "const", tree.Column: "column", tree.Call: "call", tree.Operator: "operator", tree.Cast: "cast",
	tree.Collate: "collate", tree.And: "and", tree.Or: "or", tree.Not: "not", tree.Is: "is",
	tree.DistinctFrom: "distinct from", tree.Any: "any", tree.All: "all", tree.Case: "case", tree.CaseOf: "case of",
	tree.Choice: "choice", tree.Array: "array", tree.Row: "row", tree.Subscript: "subscript", tree.Field: "field",
}
