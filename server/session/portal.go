package session

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/session/spool"
)

// uncounted is the row count of a command that reports none.
const uncounted = -1

// portal is a statement with its arguments, from before it runs until its last row is read. A cursor is one too.
type portal struct {
	name      string
	statement *statement
	text      string
	bound     *binding
	arguments arguments
	layout    Layout
	announce  bool // the client has not asked for the layout, and is told
	serial    int  // its place among the transaction's portals and savepoints
	created   time.Time
	options   cursorOptions
	held      bool // it has outlived its transaction

	started, broken bool
	result
	// stop is set if the rows may outlive the statement that started them.
	stop context.CancelCauseFunc

	fetched  int64        // how many rows have been taken from rows
	position int64        // the current row, from 1; 0 is before the first, and fetched+1 after the last
	kept     *spool.Spool // the newest of the fetched rows, or nil
}

// result is what starting a statement gives.
type result struct {
	command string
	rows    value.Rows // nil if there are none, or none left
	counted bool       // the command is reported with the number of rows sent
	count   int64      // rows that it has dealt with by itself
	streams bool       // rows may be holding a connection of the source
}

func (s *Session) layOut(p *portal, formats []int16) error {
	columns, err := s.columns(p.statement, p.bound)
	if err != nil {
		return err
	}
	p.layout, err = newLayout(columns, formats, s.settings)
	return err
}

func (s *Session) register(p *portal) error {
	bytes := 0
	switch {
	case p.name == "":
		s.ClosePortal("")
	case s.portals.get(p.name) != nil:
		return sqlerr.New(pgerrcode.DuplicateCursor, `cursor "%s" already exists`, p.name)
	default:
		bytes = len(p.text) + value.Table{p.arguments.values}.Bytes()
	}
	p.serial, p.created = s.tx.nextSerial(), s.tx.start
	return s.portals.put(p.name, p, bytes, "cursors")
}

func (s *Session) findPortal(name, kind string) (*portal, error) {
	if p := s.portals.get(name); p != nil {
		return p, nil
	}
	if s.tx.state == failedBlock {
		return nil, errFailedBlock
	}
	return nil, sqlerr.New(pgerrcode.InvalidCursorName, `%s "%s" does not exist`, kind, name)
}

func (s *Session) closePortals(doomed func(*portal) bool) {
	for p := range s.portals.all {
		if doomed(p) {
			s.ClosePortal(p.name)
		}
	}
}

func (p *portal) close() {
	p.closeRows()
	p.forgetKept()
	p.broken = true
}

func (p *portal) closeRows() {
	if rows := p.rows; rows != nil {
		p.rows = nil
		rows.Close()
	}
	if p.stop != nil {
		p.stop(nil)
	}
}

func (p *portal) forgetKept() {
	if p.kept != nil {
		p.kept.Close()
		p.kept = nil
	}
}

func (p *portal) errBroken() error {
	return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, p.name)
}

// outlive starts rows that later statements go on reading.
func (s *Session) outlive(p *portal, start func(context.Context, *portal) (result, error)) (err error) {
	var ctx context.Context
	ctx, p.stop = context.WithCancelCause(s.life)
	s.link(p)
	p.started = true
	if p.result, err = start(ctx, p); err != nil {
		p.broken = true
		return err
	}
	s.outliving = append(s.outliving, p)
	return nil
}

// link makes cancelling the running statement stop p's rows too.
func (s *Session) link(p *portal) {
	if stop := p.stop; stop != nil {
		s.unlink = append(s.unlink, context.AfterFunc(s.ctx, func() { stop(nil) }))
	}
}

// execute starts p if that is needed, and sends its next rows: all of them, unless maxRows is positive.
func (s *Session) execute(p *portal, maxRows int64) (suspended bool, err error) {
	switch {
	case p.statement == emptyStatement:
		s.client.Complete("", uncounted)
		return false, nil
	case p.broken || p.started && p.layout.Columns == nil:
		return false, p.errBroken()
	case p.started:
		s.link(p)
	case maxRows > 0:
		if err := s.outlive(p, s.start); err != nil {
			return false, err
		}
	default:
		p.started = true
		if p.result, err = s.start(s.ctx, p); err != nil {
			p.broken = true
			return false, err
		}
	}
	count := p.count
	if p.layout.Columns != nil {
		if count, err = s.sendRows(p, maxRows); err != nil {
			p.close() // it may be older than the savepoint that the transaction returns to
			return false, err
		} else if maxRows > 0 && count == maxRows {
			return true, nil
		}
	}
	if !p.counted {
		count = uncounted
	}
	s.client.Complete(p.command, count)
	return false, nil
}

func (s *Session) sendRows(p *portal, maxRows int64) (sent int64, err error) {
	p.layout.settings = s.settings
	if p.announce {
		if err := s.client.Describe(&p.layout); err != nil {
			return 0, err
		}
	}
	for ; maxRows <= 0 || sent < maxRows; sent++ {
		row, err := s.seek(p, p.position+1)
		if row == nil {
			return sent, err
		}
		if err := s.client.Row(&p.layout, row); err != nil {
			return sent, err
		}
	}
	return sent, nil
}

// seek moves to row number target and gives it, or nil beyond either end. To move back, the rows must be kept.
func (s *Session) seek(p *portal, target int64) ([]value.Value, error) {
	for p.fetched < target && p.rows != nil {
		row, err := s.pull(p)
		if err != nil {
			return nil, err
		}
		if p.kept != nil && p.options&scrollOption == 0 && p.kept.Large() {
			p.forgetKept()
		}
		if row != nil && p.fetched == target {
			p.position = target
			return row, nil
		}
	}
	p.position = max(0, min(target, p.fetched+1))
	if target < 1 || target > p.fetched {
		return nil, nil
	}
	return p.kept.Row(target)
}

// pull takes one more row from p.rows.
func (s *Session) pull(p *portal) ([]value.Value, error) {
	row, err := p.rows.Next()
	if err == nil {
		err = s.ctx.Err()
	}
	if err == nil && row != nil && p.kept != nil {
		err = p.kept.Add(row)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	if row == nil {
		p.closeRows()
		return nil, nil
	}
	p.fetched++
	return row, nil
}

// drain reads the rest of p's rows into its spool, which frees the source.
func (s *Session) drain(p *portal) error {
	if p.rows == nil {
		return nil
	}
	if p.kept == nil {
		p.kept = spool.New(s.manager.config.TempDir, p.fetched+1, len(p.layout.Columns))
	}
	s.link(p)
	for p.rows != nil {
		if _, err := s.pull(p); err != nil {
			return err
		}
	}
	return nil
}

// streamingPortals lists those that may be holding a connection of the source, oldest first.
func (s *Session) streamingPortals() []*portal {
	s.outliving = slices.DeleteFunc(s.outliving, func(p *portal) bool { return p.rows == nil || !p.streams })
	return s.outliving
}

// makeRoom drains portals until fewer than limit are streaming, so that a session never waits for a connection that it
// holds itself.
func (s *Session) makeRoom(limit int) error {
	for len(s.streamingPortals()) >= limit {
		if err := s.drain(s.outliving[0]); err != nil {
			return err
		}
	}
	return nil
}
