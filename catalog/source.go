package catalog

import (
	"path/filepath"
	"reflect"

	"github.com/cubist-db/cubist/internal/tree"
)

// Source says where a project's tables live.
type Source struct {
	// URL is a connection URL, which may hold a password, or a folder's absolute path.
	URL string
	// Identity tells one body of data from another, and holds no secret.
	Identity string
	Files    []FileTable
	// Tables are the visible ones: those of the models, then those listed under tables.
	Tables []TablePattern
}

// TablePattern selects a table, or with an empty Name all tables of a schema.
type TablePattern struct{ Schema, Name string }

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
}

// readsAs reports whether both give the same rows for any table that both have.
func (s Source) readsAs(other Source) bool {
	return s.Identity == other.Identity && reflect.DeepEqual(s.Files, other.Files)
}

// IsFolder reports whether the source is a folder of files.
func (s Source) IsFolder() bool { return filepath.IsAbs(s.URL) }
