package postgres

import (
	"context"
	"slices"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	// Each statement starts from this savepoint, so that it sees neither the settings nor the failure of the last.
	savepoint   = "SAVEPOINT pristine"
	toSavepoint = "ROLLBACK TO pristine"
)

// snapshot is an open transaction. Its tables are locked: TRUNCATE or a rewrite would otherwise make them look empty.
type snapshot struct {
	source     *source
	conn       *conn
	background bool
	exported   string // the name by which other connections share it, if they can
	replayed   string // the position in a standby's log that it shows, if that is known

	life context.Context // its cause says why the snapshot has ended
	end  context.CancelCauseFunc

	mu      sync.Mutex
	busy    bool
	scanned bool
}

func (s *source) newSnapshot(background bool) *snapshot {
	life, end := context.WithCancelCause(context.Background())
	return &snapshot{source: s, background: background, life: life, end: end}
}

func (s *source) Snapshot(ctx context.Context, tables []*tree.Table) (pushdown.Snapshot, error) {
	n := s.newSnapshot(pushdown.IsBackground(ctx))
	reserve := s.pool.reserve
	if n.background {
		reserve = s.pool.reserveBackground
	}
	err := reserve(ctx)
	if err != nil {
		return nil, err
	}
	if n.conn, err = s.pool.connect(ctx, func(c *conn) error { return n.begin(ctx, c, tables) }); err != nil {
		n.Close()
		return nil, err
	}
	if n.background {
		s.pool.allowEviction(func() {
			n.closeWith(sqlerr.New(pgerrcode.SerializationFailure, "a query needed the only connection to the source").
				WithHint("Raise pushdown.connections in the project file."))
		})
	}
	return n, nil
}

// begin opens the transaction, in a lesser way where the role or the server refuses the best one.
func (n *snapshot) begin(ctx context.Context, c *conn, tables []*tree.Table) error {
	before, err := c.replayPosition(ctx)
	if err != nil {
		return err
	}
	err = c.exec(ctx, slices.Concat(opening(ctx), lock(tables))...)
	if sqlerr.Is(err, pgerrcode.InsufficientPrivilege) || sqlerr.Is(err, pgerrcode.WrongObjectType) {
		err = c.lockByReading(ctx, tables)
	}
	if err != nil {
		return err
	}
	if !n.source.cannotShare.Load() {
		err = queryJSON(ctx, c, &n.exported, "SELECT to_json(pg_export_snapshot())")
	}
	if sqlerr.Is(err, "42") || sqlerr.Is(err, pgerrcode.FeatureNotSupported) {
		n.source.cannotShare.Store(true)
		if err := c.exec(ctx, "ROLLBACK"); err != nil {
			return err
		}
		return n.begin(ctx, c, tables)
	}
	if err != nil {
		return err
	}
	if err := c.exec(ctx, "SELECT", savepoint); err != nil { // the first query fixes the snapshot
		return err
	}
	after, err := c.replayPosition(ctx)
	if after == before {
		n.replayed = after
	}
	return err
}

func opening(ctx context.Context) []string {
	if pushdown.IsImpatient(ctx) {
		return []string{begin, "SET LOCAL lock_timeout = '200ms'"}
	}
	return []string{begin}
}

func lock(tables []*tree.Table) (statements []string) {
	for _, table := range tables {
		statements = append(statements, "LOCK TABLE "+sqlprint.TableName(table)+" IN ACCESS SHARE MODE")
	}
	return statements
}

func touch(tables []*tree.Table) (statements []string) {
	for _, table := range tables {
		statements = append(statements, "SELECT FROM "+sqlprint.TableName(table)+" LIMIT 0")
	}
	return statements
}

const rewrittenSinceSnapshot = `
SELECT to_json(count(*) > 0) FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
WHERE l.pid = pg_backend_pid() AND c.relkind IN ('r', 'm') AND c.relfilenode NOT IN (0, pg_relation_filenode(c.oid))`

// lockByReading begins again, for what LOCK refuses: materialized views, foreign tables, and tables of which only some
// columns are granted. These locks come after the snapshot, so a table may have been rewritten in between.
func (c *conn) lockByReading(ctx context.Context, tables []*tree.Table) error {
	for rewritten := true; rewritten; {
		if err := c.exec(ctx, slices.Concat([]string{"ROLLBACK"}, opening(ctx), touch(tables))...); err != nil {
			return err
		}
		if err := queryJSON(ctx, c, &rewritten, rewrittenSinceSnapshot); err != nil {
			return err
		}
	}
	return nil
}

// share opens the same snapshot on a spare connection, or gives nil if it cannot.
func (n *snapshot) share(ctx context.Context, tables []*tree.Table) *snapshot {
	pool := n.source.pool
	if n.exported == "" || !pool.reserveSpare() {
		return nil
	}
	// Its locks may queue behind DDL that is waiting for the first connection's.
	statements := slices.Concat(
		[]string{begin, "SET TRANSACTION SNAPSHOT " + sqlprint.Literal(n.exported), "SET LOCAL lock_timeout = '1s'"},
		touch(tables), []string{savepoint})
	reader := n.source.newSnapshot(true)
	var err error
	if reader.conn, err = pool.connect(ctx, func(c *conn) error { return c.exec(ctx, statements...) }); err != nil {
		reader.Close()
		return nil
	}
	return reader
}

func (n *snapshot) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	return run(ctx, n, statement)
}

func (n *snapshot) start(ctx context.Context, r *request) (*exchange, error) {
	if err := n.occupy(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(n.life, func() { cancel(context.Cause(n.life)) })
	done := func() {
		unlink()
		cancel(nil)
		n.vacate()
	}
	r.before = slices.Insert(r.before, 0, toSavepoint)
	x, err := n.conn.start(ctx, r)
	if err != nil {
		done()
		return nil, err
	}
	x.done = done
	return x, nil
}

func (n *snapshot) occupy() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.life.Err() != nil:
		return context.Cause(n.life)
	case n.busy:
		return sqlerr.New(pgerrcode.ObjectInUse, "another query of this transaction is still being read from the source").
			WithHint("Fetch the rest of its rows, or close it, first.")
	case n.conn.broken:
		return n.conn.lost("an earlier statement of this transaction found it closed")
	}
	n.busy = true
	return nil
}

func (n *snapshot) vacate() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.busy = false
	if n.life.Err() != nil {
		n.release()
	}
}

func (n *snapshot) Close() {
	n.closeWith(sqlerr.New(pgerrcode.InvalidTransactionState, "the snapshot of the source is closed"))
}

// closeWith stops any statement, and frees the connection once that has ended.
func (n *snapshot) closeWith(cause error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.life.Err() != nil {
		return
	}
	n.end(cause)
	if !n.busy {
		n.release()
	}
}

func (n *snapshot) release() {
	if c := n.conn; c != nil && !c.broken && c.inTransaction {
		ctx, cancel := context.WithTimeout(context.Background(), cancelGrace)
		defer cancel()
		_ = c.exec(ctx, "ROLLBACK") // if it fails, the connection is not reused
	}
	if n.background {
		n.source.pool.releaseBackground(n.conn, n.scanned)
	} else {
		n.source.pool.release(n.conn)
	}
}
