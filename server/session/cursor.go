package session

import (
	"context"
	"math"
	"slices"

	"github.com/jackc/pgerrcode"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/session/spool"
)

// cursorOptions are those of DECLARE, as the parser gives them.
type cursorOptions int32

const (
	binaryOption   cursorOptions = 0x01
	scrollOption   cursorOptions = 0x02
	noScrollOption cursorOptions = 0x04
	holdOption     cursorOptions = 0x20
)

// declare runs DECLARE.
func (s *Session) declare(outer *portal, stmt *pg_query.DeclareCursorStmt) (err error) {
	query, options := outer.bound.query, cursorOptions(stmt.Options)
	switch {
	case query == nil:
		return refusal(stmt.Query)
	case options&scrollOption != 0 && options&noScrollOption != 0:
		return sqlerr.New(pgerrcode.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	case options&holdOption == 0 && !s.tx.inBlock():
		return errOutsideBlock("DECLARE CURSOR")
	}
	p := &portal{name: stmt.Portalname, statement: outer.statement, text: outer.statement.Text, options: options}
	if p.layout, err = newLayout(query.columns, nil, s.settings); err != nil {
		return err
	}
	if err := s.register(p); err != nil {
		return err
	}
	if options&noScrollOption == 0 {
		p.kept = spool.New(s.manager.config.TempDir, 1, len(query.columns))
	}
	// Each FETCH chooses its own formats, so the source must not encode the rows.
	run := func(ctx context.Context, _ *portal) (result, error) {
		return s.runQuery(ctx, query, outer.arguments, nil)
	}
	if err := s.outlive(p, run); err != nil {
		return err
	}
	if options&holdOption != 0 && s.tx.state == implicitTransaction {
		return s.drain(p) // now, as such a transaction's commit can neither fail nor be cancelled
	}
	return nil
}

// cursorFormats gives the formats in which Query sends stmt's rows.
func (s *Session) cursorFormats(stmt *statement) []int16 {
	if fetch := stmt.Node.GetFetchStmt(); fetch != nil {
		if p := s.portals.get(fetch.Portalname); p != nil && p.options&binaryOption != 0 {
			return []int16{binaryFormat}
		}
	}
	return nil
}

// closeCursor runs CLOSE.
func (s *Session) closeCursor(running *portal, name string) (command string, err error) {
	if name == "" {
		s.closePortals(func(p *portal) bool { return p != running })
		return "CLOSE CURSOR ALL", nil
	}
	if _, err := s.findPortal(name, "cursor"); err != nil {
		return "", err
	}
	s.ClosePortal(name)
	return "CLOSE CURSOR", nil
}

// fetch runs FETCH and MOVE.
func (s *Session) fetch(running *portal, stmt *pg_query.FetchStmt) (result, error) {
	p, err := s.findPortal(stmt.Portalname, "cursor")
	if err != nil {
		return result{}, err
	}
	if err := s.openForFetch(running, p, stmt.Ismove); err != nil {
		return result{}, err
	}
	rows, err := s.planFetch(p, stmt.Direction, stmt.HowMany)
	if err != nil || !stmt.Ismove {
		return result{command: "FETCH", rows: rows, counted: true}, err
	}
	moved := result{command: "MOVE", counted: true}
	for ; ; moved.count++ {
		if row, err := rows.Next(); row == nil {
			return moved, err
		}
	}
}

// openForFetch readies p, which Bind rather than DECLARE may have made.
func (s *Session) openForFetch(running, p *portal, move bool) error {
	switch {
	case p.broken || p == running || p.layout.Columns == nil || p.statement.Node.GetFetchStmt() != nil:
		return p.errBroken()
	case !move && !sameColumns(running.layout.Columns, p.layout.Columns):
		return ErrResultChanged
	case !move && p.bound != nil && !slices.Equal(running.layout.Formats, p.layout.Formats):
		return sqlerr.Unsupported(`portal "%s" must be fetched in the formats that it was bound with`, p.name)
	case p.started:
		s.link(p)
		return nil
	}
	return s.outlive(p, s.start)
}

// planFetch turns a direction and a count into the rows to visit.
func (s *Session) planFetch(p *portal, direction pg_query.FetchDirection, count int64) (value.Rows, error) {
	rows := &fetchedRows{session: s, portal: p, next: p.position + count, step: 1, left: 1}
	switch {
	case direction == pg_query.FetchDirection_FETCH_ABSOLUTE && count >= 0:
		rows.next = count
	case direction == pg_query.FetchDirection_FETCH_ABSOLUTE:
		if _, err := s.seek(p, math.MaxInt64); err != nil {
			return nil, err
		}
		rows.next = p.position + count
	case direction != pg_query.FetchDirection_FETCH_RELATIVE && count != 0:
		if (direction == pg_query.FetchDirection_FETCH_BACKWARD) == (count > 0) {
			rows.step = -1
		}
		rows.next, rows.left = p.position+rows.step, max(count, -count)
	}
	canScroll := p.options&noScrollOption == 0 && p.kept != nil && p.kept.First() == 1
	staysOutside := rows.next == p.position && (p.position == 0 || p.position > p.fetched)
	if rows.next <= p.position && !staysOutside && !canScroll {
		return nil, sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "cursor can only scan forward").
			WithHint("Declare it with SCROLL option to enable backward scan.")
	}
	return rows, nil
}

// fetchedRows are the rows that one FETCH visits.
type fetchedRows struct {
	session          *Session
	portal           *portal
	next, step, left int64
}

func (f *fetchedRows) Next() ([]value.Value, error) {
	if f.left == 0 {
		return nil, nil
	}
	// If this FETCH was suspended, another may have taken the cursor past rows that it did not keep.
	if p := f.portal; p.broken || f.next >= 1 && f.next <= p.fetched && (p.kept == nil || f.next < p.kept.First()) {
		return nil, p.errBroken()
	}
	row, err := f.session.seek(f.portal, f.next)
	f.next, f.left = f.next+f.step, f.left-1
	return row, err
}

func (f *fetchedRows) Close() {}
