package tree

import "github.com/cubist-db/cubist/internal/value"

// Schema is what Cubist knows of a project's source: its visible tables and how it orders text. It is immutable, and is
// stored in the catalog as JSON.
type Schema struct {
	Tables []*Table
	// TimeZone is the source's own default.
	TimeZone string
	// ServerVersion is that of a PostgreSQL source, such as "15.4", and otherwise empty.
	ServerVersion string `json:",omitempty"`
	// Collations are those of the visible columns by value.Type.Collation, and the default under the empty name.
	Collations map[string]Collation
	// Enums are the labels, in order, of the visible columns' enum types by OID.
	Enums map[uint32][]string `json:",omitempty"`
}

// Collation says how much of a collation can be reproduced without the source. The zero value promises nothing.
type Collation struct {
	Locale        string
	Bytewise      bool // text is ordered by its bytes
	Deterministic bool // only the same bytes are equal
}

// Table is a table or view that a query can name.
type Table struct {
	Schema, Name string
	// OID identifies the table to clients. It is stable while the table exists.
	OID     uint32
	Kind    TableKind
	Comment string `json:",omitempty"`
	Columns []TableColumn
	Keys    []Key `json:",omitempty"`
	// RowSecurity marks a table that shows each role of the source other rows, or a view of one.
	RowSecurity bool `json:",omitempty"`
	// System marks a relation of pg_catalog, information_schema or cubist, which Cubist itself provides.
	System bool `json:",omitempty"`
}

// TableKind is pg_class.relkind.
type TableKind string

// The kinds of table.
const (
	PlainTable       TableKind = "r"
	PartitionedTable TableKind = "p"
	View             TableKind = "v"
	MaterializedView TableKind = "m"
	ForeignTable     TableKind = "f"
)

// TableColumn is a column of a Table.
type TableColumn struct {
	Name    string
	Type    value.Type
	NotNull bool   `json:",omitempty"`
	Comment string `json:",omitempty"`
	// Hidden columns, such as a catalog's tableoid, are left out of *.
	Hidden bool `json:",omitempty"`
	// Derived is set for a column that only names an expression of another.
	Derived *Derivation `json:",omitempty"`
}

// Derivation is SQL over one column of the same table, which it calls DerivedFrom.
type Derivation struct {
	Column int
	SQL    string
}

// DerivedFrom is the name of the column in a Derivation.
const DerivedFrom = "origin"

// Key is a validated constraint that holds for every row of the table. Columns are indexes into Table.Columns.
type Key struct {
	Name    string
	Columns []int
	Primary bool `json:",omitempty"`
	// References is set for a foreign key to a visible table; any other key is unique.
	References *Reference `json:",omitempty"`
}

// Reference is the target of a foreign key.
type Reference struct {
	Schema, Table string
	Columns       []int
}

// Table finds a visible table by its exact name, or gives nil.
func (s *Schema) Table(schema, name string) *Table {
	for _, table := range s.Tables {
		if table.Name == name && table.Schema == schema {
			return table
		}
	}
	return nil
}

// Orders reports whether value.Compare gives the source's order for t.
func (s *Schema) Orders(t value.Type) bool {
	return t.HasOrder() && (!t.IsText() || s.collation(t.Collation).Bytewise)
}

// Equates reports whether value.AppendKey gives the source's equality for t.
func (s *Schema) Equates(t value.Type) bool {
	return t.HasKey() && (!t.IsText() || s.collation(t.Collation).Deterministic)
}

// HasCollation reports whether a collation is known to exist.
func (s *Schema) HasCollation(name string) bool {
	_, described := s.Collations[name]
	return described || s.collation(name).Bytewise
}

func (s *Schema) collation(name string) Collation {
	if name == value.CCollation || name == `"pg_catalog"."POSIX"` {
		return Collation{Locale: "C", Bytewise: true, Deterministic: true}
	}
	return s.Collations[name]
}

// Is reports whether both are the same table, perhaps described at different times.
func (t *Table) Is(other *Table) bool { return t.Name == other.Name && t.Schema == other.Schema }

// String is the table's name as a message shows it.
func (t *Table) String() string { return t.Schema + "." + t.Name }
