package session

import (
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// The requests in this file are those of PostgreSQL's protocol. An error from any of them has failed the transaction.

// Query runs each statement of text, up to the first error. Sync must follow.
func (s *Session) Query(text string) (err error) {
	defer s.settle(&err)
	s.prepared.remove("")
	s.ClosePortal("")
	text, script, err := s.beginScript(text)
	if err != nil {
		return err
	}
	if len(script) == 0 {
		s.client.Complete("", uncounted)
	}
	for i, stmt := range script {
		if i > 0 {
			s.beginStatement(text)
		}
		s.tx.manyStatements = len(script) > 1
		if err := s.runOnce(stmt); err != nil {
			return err
		}
	}
	return nil
}

// beginScript starts a request's first statement, and gives its text in UTF-8 with all its statements.
func (s *Session) beginScript(sent string) (text string, script []*statement, err error) {
	if text, err = s.settings.Charset.Decode(sent); err != nil {
		return "", nil, err
	}
	s.beginStatement(text)
	script, err = s.manager.scripts.parse(s.login.Dialect, text)
	return text, script, err
}

func (s *Session) runOnce(stmt *statement) error {
	if err := s.checkUsable(stmt); err != nil {
		return err
	}
	bound, err := s.bind(stmt, nil)
	if err != nil {
		return err
	}
	if len(bound.params) > 0 {
		return sqlerr.New(pgerrcode.UndefinedParameter, "there is no parameter $1")
	}
	p := &portal{statement: stmt, bound: bound, announce: true}
	defer p.close()
	if err := s.layOut(p, s.cursorFormats(stmt)); err != nil {
		return err
	}
	_, err = s.execute(p, 0)
	return err
}

// Parse prepares at most one statement. A parameter whose OID is 0, or missing, gets the type that its use suggests.
func (s *Session) Parse(name, text string, paramOIDs []uint32) (err error) {
	defer s.settle(&err)
	if name == "" {
		s.prepared.remove("")
	}
	text, script, err := s.beginScript(text)
	if err != nil {
		return err
	}
	stmt := emptyStatement
	if len(script) > 1 {
		return sqlerr.New(pgerrcode.SyntaxError, "cannot insert multiple commands into a prepared statement")
	} else if len(script) == 1 {
		stmt = script[0]
	}
	if err := s.checkUsable(stmt); err != nil {
		return err
	}
	return s.prepare(name, &prepared{statement: stmt, text: text, paramOIDs: paramOIDs})
}

// DescribeStatement gives a prepared statement's parameters and result, which has no Columns if it gives no rows.
func (s *Session) DescribeStatement(name string) (params []value.Type, layout *Layout, err error) {
	defer s.settle(&err)
	found, err := s.findPrepared(name)
	if err != nil {
		return nil, nil, err
	}
	if err := s.revalidate(found); err != nil {
		return nil, nil, err
	}
	p := &portal{statement: found.statement, bound: found.bound}
	if err := s.layOut(p, nil); err != nil {
		return nil, nil, err
	}
	if p.layout.Columns != nil && s.tx.state == failedBlock {
		return nil, nil, errFailedBlock
	}
	return found.bound.params, &p.layout, nil
}

// Bind makes a portal of a prepared statement and its parameters. Formats are 0 (text) or 1 (binary): none means text,
// and one stands for all. It keeps resultFormats, but not params.
func (s *Session) Bind(name, statement string, paramFormats []int16, params [][]byte, resultFormats []int16) (err error) {
	defer s.settle(&err)
	found, err := s.findPrepared(statement)
	if err != nil {
		return err
	}
	if s.tx.state == noTransaction {
		s.enterTransaction(time.Now())
	}
	if len(paramFormats) > 1 && len(paramFormats) != len(params) {
		return sqlerr.New(pgerrcode.ProtocolViolation, "bind message has %d parameter formats but %d parameters", len(paramFormats), len(params))
	}
	if want := len(found.bound.params); len(params) != want {
		return sqlerr.New(pgerrcode.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`, len(params), statement, want)
	}
	if err := s.checkUsable(found.statement); err != nil {
		return err
	} else if found.statement == emptyStatement && s.tx.state == failedBlock { // which may be parsed there, but not bound
		return errFailedBlock
	}
	if err := s.revalidate(found); err != nil {
		return err
	}
	p := &portal{name: name, statement: found.statement, bound: found.bound, text: found.text}
	if p.arguments, err = s.decodeArguments(found.bound.params, paramFormats, params); err != nil {
		return err
	}
	if err := s.layOut(p, resultFormats); err != nil {
		return err
	}
	found.runs++
	return s.register(p)
}

// DescribePortal gives a portal's result, which has no Columns if it gives no rows.
func (s *Session) DescribePortal(name string) (layout *Layout, err error) {
	defer s.settle(&err)
	p, err := s.findPortal(name, "portal")
	if err != nil {
		return nil, err
	}
	if p.layout.Columns != nil && s.tx.state == failedBlock {
		return nil, errFailedBlock
	}
	return &p.layout, nil
}

// Execute runs a portal. With a positive maxRows it is suspended after that many, and can be executed again.
func (s *Session) Execute(name string, maxRows int64) (suspended bool, err error) {
	defer s.settle(&err)
	p, err := s.findPortal(name, "portal")
	if err != nil {
		return false, err
	}
	s.beginStatement(p.text)
	if err := s.checkUsable(p.statement); err != nil {
		return false, err
	}
	return s.execute(p, maxRows)
}

// CloseStatement forgets a prepared statement, if there is one.
func (s *Session) CloseStatement(name string) { s.prepared.remove(name) }

// ClosePortal stops and forgets a portal, if there is one.
func (s *Session) ClosePortal(name string) {
	if p := s.portals.get(name); p != nil {
		s.portals.remove(name)
		p.close()
	}
}

// Sync commits a transaction that BEGIN did not start, and reports changed settings. It gives the status: 'I' outside
// a transaction, 'T' within one and 'E' within a failed one.
func (s *Session) Sync() (status byte) {
	if s.tx.state == implicitTransaction {
		s.endTransaction()
	}
	s.reportSettings()
	s.awaitClient()
	status, state := 'I', idle
	switch s.tx.state {
	case transactionBlock:
		status, state = 'T', idleInTransaction
	case failedBlock:
		status, state = 'E', idleInFailure
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = s.holdsSource()
	s.activity.rest(state, s.settings.Application)
	return status
}
