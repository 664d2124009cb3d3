package landed

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

const (
	// trustFor is how long a hit uses a copy without asking the source, as it does a cube.
	trustFor       = 2 * time.Second
	maxCopiedRows  = 20_000_000
	rowsPerRequest = 32 << 10
)

// copies holds the latest copy of one of the source's tables. Its lock is never held while the source is asked.
type copies struct {
	mu     sync.Mutex
	latest *tableCopy
}

// tableCopy is some columns of a table, in the embedded engine.
type tableCopy struct {
	db          *driver.DB
	name        string
	columns     []tree.TableColumn
	fingerprint catalog.Fingerprint

	// These need the lock.
	state pushdown.TableState
	asked time.Time
	users int // copies.latest is one
}

// columnsUsed lists the columns of a table that a query names.
func columnsUsed(q *tree.Query, table *tree.Table) (columns []tree.TableColumn) {
	for _, r := range q.Relations() {
		if r.Kind != tree.TableScan || !r.Table.Is(table) {
			continue
		}
		for i, column := range r.Table.Columns {
			if !slices.Contains(columns, column) && q.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Column && e.Rel == r.ID && e.Index == i }) {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// copyOf gives the query for a copy of a table that has the given columns, and NULL for any other.
func (s *snapshot) copyOf(ctx context.Context, db *driver.DB, table *tree.Table, columns []tree.TableColumn) (sql string, release func(), err error) {
	entry, _ := s.source.copies.LoadOrStore(table.String(), new(copies))
	all := entry.(*copies)
	held, known := all.take()
	suffices := held != nil && !slices.ContainsFunc(columns, func(c tree.TableColumn) bool { return !slices.Contains(held.columns, c) })
	mayLag := suffices && pushdown.IsForHit(ctx) && s.base == nil
	if !mayLag || time.Since(known.asked) > trustFor {
		// What was wanted before is wanted again, or two queries would keep replacing each other's copy.
		for _, column := range known.columns {
			if slices.Contains(table.Columns, column) && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
		state, fresh, err := s.renew(ctx, db, table, columns, known, suffices)
		if err != nil && (!mayLag || !sqlerr.Is(err, "08")) {
			all.release(held)
			return "", nil, err
		} else if err != nil {
			state = known.state // the source is down
		}
		if fresh != nil {
			all.release(held)
			held = fresh
		}
		all.confirm(held, state, fresh != nil)
	}
	items := []string{"NULL"}
	for i, column := range table.Columns {
		field := "NULL"
		if stored := slices.Index(held.columns, column); stored >= 0 {
			field = fieldName(stored)
		}
		items = append(items[:i], fmt.Sprintf("CAST(%s AS %s) AS f%d", field, duck.Storage(column.Type), i))
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + held.name, func() { all.release(held) }, nil
}

// renew makes a copy, unless known suffices and still equals the table.
func (s *snapshot) renew(ctx context.Context, db *driver.DB, table *tree.Table, columns []tree.TableColumn, known tableCopy, suffices bool) (state pushdown.TableState, fresh *tableCopy, err error) {
	base, err := s.own(ctx)
	if err != nil {
		return state, nil, err
	}
	states, err := base.Probe(ctx, []*tree.Table{table})
	if err != nil {
		return state, nil, err
	}
	state = states[0]
	if suffices && state.Token != "" && state.Token == known.state.Token {
		return state, nil, nil
	}
	scan, settings := tree.NewScan(1, table), value.DefaultSettings("UTC")
	if project := s.version.Projects[s.source.project]; project != nil {
		settings = project.Settings
	}
	sums, err := base.Fingerprints(ctx, &pushdown.Statement{Query: tree.NewSelect(scan), Settings: settings})
	if err != nil || suffices && sums[0] == known.fingerprint && state.Definition == known.state.Definition && maps.Equal(state.Columns, known.state.Columns) {
		return state, nil, err
	} else if sums[0].Rows > maxCopiedRows {
		return state, nil, errTooLarge(table)
	}
	var targets []*tree.Expr
	for _, column := range columns {
		targets = append(targets, scan.Column(slices.Index(table.Columns, column)))
	}
	rows, err := base.Run(ctx, &pushdown.Statement{Query: tree.NewSelect(scan, append(targets, tree.True)...), Settings: settings})
	if err != nil {
		return state, nil, err
	}
	defer rows.Close()
	fresh = &tableCopy{db: db, name: "copy_" + rand.Text(), columns: columns, fingerprint: sums[0], users: 1}
	if err := fresh.fill(ctx, table, rows); err != nil {
		fresh.drop()
		return state, nil, err
	}
	return state, fresh, nil
}

// fill takes rows that have one more column, a boolean, as a table needs at least one.
func (c *tableCopy) fill(ctx context.Context, table *tree.Table, rows value.Rows) error {
	var names []string
	var types []value.Type
	for i, column := range append(slices.Clip(c.columns), tree.TableColumn{Type: value.Bool}) {
		names, types = append(names, fieldName(i)), append(types, column.Type)
	}
	command := "CREATE TABLE " + c.name + " AS "
	var part value.Table
	for count := 0; count <= maxCopiedRows; count++ {
		row, err := rows.Next()
		if err != nil {
			return err
		} else if row != nil {
			part = append(part, slices.Clone(row))
		}
		if row == nil || len(part) == rowsPerRequest {
			statement := c.db.NewStatement()
			if err := execute(ctx, statement, command+selectRows(statement, names, types, part)); err != nil || row == nil {
				return err
			}
			command, part = "INSERT INTO "+c.name+" ", part[:0]
		}
	}
	return errTooLarge(table) // a folder's fingerprint counts no rows
}

func errTooLarge(table *tree.Table) error {
	return sqlerr.New(pgerrcode.ProgramLimitExceeded, "%s has over %d rows, which is too many to join to a stream", table, maxCopiedRows)
}

func (c *tableCopy) drop() {
	_ = execute(context.Background(), c.db.NewStatement(), "DROP TABLE IF EXISTS "+c.name) // it fails only once the engine is closed
}

// take gives the latest copy, if any, to be released, and what is known of it now.
func (all *copies) take() (held *tableCopy, known tableCopy) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.latest != nil {
		all.latest.users++
		known = *all.latest
	}
	return all.latest, known
}

func (all *copies) confirm(c *tableCopy, state pushdown.TableState, isNew bool) {
	var replaced *tableCopy
	all.mu.Lock()
	if c.state, c.asked = state, time.Now(); isNew {
		replaced, all.latest, c.users = all.latest, c, c.users+1
	}
	all.mu.Unlock()
	all.release(replaced)
}

func (all *copies) release(c *tableCopy) {
	if c == nil {
		return
	}
	all.mu.Lock()
	c.users--
	unused := c.users == 0
	all.mu.Unlock()
	if unused {
		c.drop()
	}
}

func (all *copies) close() {
	all.mu.Lock()
	latest := all.latest
	all.latest = nil
	all.mu.Unlock()
	all.release(latest)
}
