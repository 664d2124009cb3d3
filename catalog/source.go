package catalog

import (
	"path/filepath"
	"reflect"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
)

// Source says where a project's tables live.
type Source struct {
	// URL is a connection URL, which may hold a password, or a folder's absolute path.
	URL string
	// Identity tells one body of data from another, and holds no secret.
	Identity string
	Files    []FileTable
	// Streams are tables that Cubist itself holds. A project that has nothing else has no URL.
	Streams []Stream
	// Tables are the visible ones: those of the models, then those listed under tables.
	Tables []TablePattern
	// Shared are those of Tables whose rows all users may share though the source has row-level security on them.
	Shared []TablePattern
}

// TablePattern selects a table, or with an empty Name all tables of a schema.
type TablePattern struct{ Schema, Name string }

// Matches reports whether p selects a table.
func (p TablePattern) Matches(table *tree.Table) bool {
	return table.Schema == p.Schema && (p.Name == "" || table.Name == p.Name)
}

// Withholds reports whether a table must stay hidden for its row-level security.
func (s Source) Withholds(table *tree.Table) bool {
	return table.RowSecurity && !slices.ContainsFunc(s.Shared, func(p TablePattern) bool { return p.Matches(table) })
}

// Visible gives schema without the tables that s withholds.
func (s Source) Visible(schema *tree.Schema) *tree.Schema {
	if !slices.ContainsFunc(schema.Tables, s.Withholds) {
		return schema
	}
	visible := *schema
	visible.Tables = slices.DeleteFunc(slices.Clone(schema.Tables), s.Withholds)
	for i, table := range visible.Tables {
		kept := *table
		kept.Keys = slices.DeleteFunc(slices.Clone(table.Keys), func(key tree.Key) bool {
			return key.References != nil && visible.Table(key.References.Schema, key.References.Table) == nil
		})
		visible.Tables[i] = &kept
	}
	return &visible
}

// FileTable says how to read a table of a folder, where guessing will not do. Zero fields are guessed.
type FileTable struct {
	Schema, Name string
	Path         string
	Format       string
	Header       *bool
	Delimiter    string
	Columns      []tree.TableColumn
	ReadyMarker  string
	// These settle what a CSV file leaves ambiguous.
	DateFormat, DecimalSeparator, Encoding string
	HeaderLine                             int   `json:",omitempty"`
	TotalsRow                              *bool `json:",omitempty"`
}

// readsAs reports whether both give the same rows for any table that both have.
func (s Source) readsAs(other Source) bool {
	return s.Identity == other.Identity && reflect.DeepEqual(s.Files, other.Files)
}

// IsFolder reports whether the source is a folder of files.
func (s Source) IsFolder() bool { return filepath.IsAbs(s.URL) }
