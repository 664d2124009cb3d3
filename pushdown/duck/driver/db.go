// Package driver owns the embedded DuckDB's C interface: a locked-down database, streaming results, and functions and
// tables that are written in Go. It moves values in and out of DuckDB's vectors, and knows nothing of bound trees.
package driver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"
	"golang.org/x/sync/semaphore"

	"github.com/cubist-db/cubist/internal/value"
)

// DB is a DuckDB in memory. Its methods may be called concurrently.
type DB struct {
	database duckdb.Database
	strays   *semaphore.Weighted // of the cancelled statements that DuckDB has yet to give up

	mu        sync.Mutex
	admin     duckdb.Connection             // registers functions
	types     map[string]duckdb.LogicalType // by their SQL
	functions map[string]string             // the name of the Go function that returns each type
	closed    bool
}

const maxStrays = 2

var errClosed = errors.New("the embedded engine is closed")

// Open starts a database that can read no files but those within folders. It spills to spillDir, which it makes when it
// needs to; with none, it stays in memory.
func Open(spillDir string, folders ...string) (*DB, error) {
	return OpenWithin(0, spillDir, folders...)
}

// OpenWithin is Open with a bound on the bytes in memory, unless that is 0.
func OpenWithin(memory int64, spillDir string, folders ...string) (*DB, error) {
	return open(false, memory, spillDir, folders)
}

// OpenSerial is OpenWithin for a database without threads of its own. A caller otherwise spins while one of those works.
func OpenSerial(memory int64, spillDir string, folders ...string) (*DB, error) {
	return open(true, memory, spillDir, folders)
}

func open(serial bool, memory int64, spillDir string, folders []string) (*DB, error) {
	var config duckdb.Config
	duckdb.CreateConfig(&config)
	defer duckdb.DestroyConfig(&config)
	if serial {
		duckdb.SetConfig(config, "threads", "1")
	}
	duckdb.SetConfig(config, "autoinstall_known_extensions", "false")
	duckdb.SetConfig(config, "autoload_known_extensions", "false")
	limit := "40%" // of the machine's; builds and the cubes need the rest
	if memory > 0 {
		limit = fmt.Sprintf("%dB", memory)
	}

	db := &DB{strays: semaphore.NewWeighted(maxStrays), types: map[string]duckdb.LogicalType{}, functions: map[string]string{}}
	var message string
	if duckdb.OpenExt("", &db.database, config, &message) == duckdb.StateError {
		return nil, fmt.Errorf("starting the embedded engine: %s", message)
	}
	duckdb.Connect(db.database, &db.admin)
	err := db.configure(limit, spillDir, folders)
	if err == nil {
		err = db.registerRows()
	}
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("starting the embedded engine: %w", err)
	}
	return db, nil
}

func (db *DB) configure(memory, spillDir string, folders []string) error {
	for _, setting := range []string{
		"TimeZone = 'UTC'",
		"Calendar = 'gregorian'",
		"default_null_order = 'postgres'",
		"ieee_floating_point_ops = false",
		"enable_external_file_cache = false", // the system caches files, and notices when they change
		"memory_limit = " + Quote(memory),
		"temp_directory = " + Quote(spillDir),
		"allowed_directories = " + QuoteList(folders),
		"enable_external_access = false",
		"lock_configuration = true",
	} {
		var result duckdb.Result
		state := duckdb.Query(db.admin, "SET GLOBAL "+setting, &result)
		message := duckdb.ResultError(&result)
		duckdb.DestroyResult(&result)
		if state == duckdb.StateError {
			return errors.New(message)
		}
	}
	return nil
}

// Close ends the database. Results that are open stay readable.
func (db *DB) Close() {
	_ = db.strays.Acquire(context.Background(), maxStrays) // one may still write files
	defer db.strays.Release(maxStrays)
	db.mu.Lock()
	defer db.mu.Unlock()
	if !db.closed {
		db.closed = true
		duckdb.Disconnect(&db.admin)
		duckdb.Close(&db.database)
		for _, logical := range db.types {
			duckdb.DestroyLogicalType(&logical)
		}
	}
}

// Query runs DuckDB's own SQL, and gives all of its rows as values of the given types.
func (db *DB) Query(ctx context.Context, sql string, types ...value.Type) (value.Table, error) {
	result, err := db.NewStatement().Start(ctx, sql, types)
	if err != nil {
		return nil, err
	}
	return value.Collect(result)
}

// withType calls use, under the lock, with the type that DuckDB spells as sql.
func (db *DB) withType(sql string, use func(duckdb.LogicalType) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return errClosed
	}
	logical, known := db.types[sql]
	if !known {
		var prepared duckdb.PreparedStatement
		defer duckdb.DestroyPrepare(&prepared)
		if duckdb.Prepare(db.admin, "SELECT CAST(NULL AS "+sql+")", &prepared) == duckdb.StateError {
			return errors.New(duckdb.PrepareError(prepared))
		}
		logical = duckdb.PreparedStatementColumnLogicalType(prepared, 0)
		db.types[sql] = logical
	}
	return use(logical)
}

// Quote writes text as a literal.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// QuoteName writes an identifier.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteList writes a list of text literals.
func QuoteList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
