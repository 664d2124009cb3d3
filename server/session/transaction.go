package session

import (
	"time"

	"github.com/jackc/pgerrcode"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/server/setting"
)

type transactionState uint8

const (
	noTransaction transactionState = iota
	// implicitTransaction was started by a statement, and lasts until Sync or an error.
	implicitTransaction
	transactionBlock
	failedBlock
)

// transaction writes nothing. It scopes settings, portals and, for REPEATABLE READ, one snapshot of the source.
type transaction struct {
	state          transactionState
	manyStatements bool // of one Query, which make a block without BEGIN
	start          time.Time
	modes          setting.Modes
	queried        bool
	snapshot       pushdown.Snapshot
	serial         int
	origin         savepoint
	savepoints     []savepoint
}

// maxSavepoints is high, since pgJDBC's autosave sets one for each statement, and by default releases none.
const maxSavepoints = 100_000

// savepoint is a state to return to.
type savepoint struct {
	name              string
	serial            int
	settings, lasting *setting.Values
	modes             setting.Modes
}

var errFailedBlock = sqlerr.New(pgerrcode.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")

func errOutsideBlock(what string) *sqlerr.Error {
	return sqlerr.New(pgerrcode.NoActiveSQLTransaction, "%s can only be used in transaction blocks", what)
}

func (t *transaction) inBlock() bool { return t.state >= transactionBlock || t.manyStatements }

func (t *transaction) nextSerial() int {
	t.serial++
	return t.serial
}

func (s *Session) enterTransaction(now time.Time) {
	if s.tx.state == noTransaction {
		s.tx.state, s.tx.start, s.tx.modes = implicitTransaction, now, s.settings.Modes
		s.tx.origin = s.mark("")
	}
}

func (s *Session) mark(name string) savepoint {
	return savepoint{name: name, serial: s.tx.nextSerial(), settings: s.settings, lasting: s.lasting, modes: s.tx.modes}
}

func (s *Session) returnTo(mark savepoint) {
	s.settings, s.lasting, s.tx.modes = mark.settings, mark.lasting, mark.modes
	s.closePortals(func(p *portal) bool { return !p.held && p.serial > mark.serial })
}

// checkUsable refuses, in a failed transaction, all but the statements that can end it.
func (s *Session) checkUsable(stmt *statement) error {
	denied := s.checkRights()
	if s.tx.state != failedBlock && denied == nil || stmt == emptyStatement {
		return nil
	}
	switch stmt.Node.GetTransactionStmt().GetKind() {
	case pg_query.TransactionStmtKind_TRANS_STMT_COMMIT, pg_query.TransactionStmtKind_TRANS_STMT_ROLLBACK,
		pg_query.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return nil
	}
	if denied != nil {
		return denied
	}
	return errFailedBlock
}

// Fail does to the transaction what any error does.
func (s *Session) Fail() {
	switch {
	case s.tx.state < transactionBlock:
		s.rollback()
	case len(s.tx.savepoints) > 0:
		s.tx.state = failedBlock
		s.returnTo(s.tx.savepoints[len(s.tx.savepoints)-1])
	default:
		s.tx.state = failedBlock
		modes := s.tx.modes // for AND CHAIN
		s.returnTo(s.tx.origin)
		s.tx.modes = modes
		s.closeSnapshot()
	}
}

func (s *Session) rollback() {
	if s.tx.state != noTransaction {
		s.returnTo(s.tx.origin)
		s.endTransaction()
	}
}

func (s *Session) commit() error {
	for p := range s.portals.all {
		if p.options&holdOption != 0 {
			if err := s.drain(p); err != nil {
				s.rollback()
				return err
			}
		}
	}
	s.endTransaction()
	return nil
}

func (s *Session) endTransaction() {
	s.closePortals(func(p *portal) bool {
		p.held = p.options&holdOption != 0
		return !p.held
	})
	s.closeSnapshot()
	s.settings, s.tx = s.lasting, transaction{}
}

func (s *Session) closeSnapshot() {
	if s.tx.snapshot != nil {
		s.tx.snapshot.Close()
		s.tx.snapshot = nil
	}
}

// control runs BEGIN, COMMIT, ROLLBACK and the statements for savepoints.
func (s *Session) control(stmt *pg_query.TransactionStmt) (command string, err error) {
	switch stmt.Kind {
	case pg_query.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", s.beginBlock(stmt.Options)
	case pg_query.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", s.beginBlock(stmt.Options)
	case pg_query.TransactionStmtKind_TRANS_STMT_COMMIT:
		return s.endBlock("COMMIT", stmt.Chain)
	case pg_query.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return s.endBlock("ROLLBACK", stmt.Chain)
	case pg_query.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		if s.tx.state != transactionBlock {
			return "", errOutsideBlock("SAVEPOINT")
		}
		if len(s.tx.savepoints) >= maxSavepoints {
			return "", sqlerr.New(pgerrcode.ProgramLimitExceeded, "a transaction can have at most %d savepoints", maxSavepoints)
		}
		s.tx.savepoints = append(s.tx.savepoints, s.mark(stmt.SavepointName))
		return "SAVEPOINT", nil
	case pg_query.TransactionStmtKind_TRANS_STMT_RELEASE:
		at, err := s.findSavepoint(stmt.SavepointName, "RELEASE SAVEPOINT")
		if err == nil {
			s.tx.savepoints = s.tx.savepoints[:at]
		}
		return "RELEASE", err
	case pg_query.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		at, err := s.findSavepoint(stmt.SavepointName, "ROLLBACK TO SAVEPOINT")
		if err == nil {
			s.tx.state, s.tx.savepoints = transactionBlock, s.tx.savepoints[:at+1]
			s.returnTo(s.tx.savepoints[at])
		}
		return "ROLLBACK", err
	}
	return "", sqlerr.Unsupported("prepared transactions are not supported")
}

func (s *Session) beginBlock(modes []*pg_query.Node) error {
	if s.tx.state == transactionBlock {
		s.warn(sqlerr.New(pgerrcode.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if err := s.setModes("", modes, true); err != nil {
		return err
	}
	s.tx.state = transactionBlock
	return nil
}

func (s *Session) endBlock(command string, chain bool) (string, error) {
	if s.tx.state < transactionBlock {
		if chain {
			return "", errOutsideBlock(command + " AND CHAIN")
		}
		s.warn(sqlerr.New(pgerrcode.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	modes := s.tx.modes
	if command == "ROLLBACK" || s.tx.state == failedBlock {
		command = "ROLLBACK"
		s.rollback()
	} else if err := s.commit(); err != nil {
		return "", err
	}
	if chain {
		s.enterTransaction(time.Now())
		s.tx.state, s.tx.modes = transactionBlock, modes
	}
	return command, nil
}

func (s *Session) findSavepoint(name, what string) (int, error) {
	if s.tx.state < transactionBlock {
		return 0, errOutsideBlock(what)
	}
	for at := len(s.tx.savepoints) - 1; at >= 0; at-- {
		if s.tx.savepoints[at].name == name {
			return at, nil
		}
	}
	return 0, sqlerr.New(pgerrcode.InvalidSavepointSpecification, `savepoint "%s" does not exist`, name)
}

// setMode changes the current transaction's isolation, read-only or deferrable mode to a canonical value.
func (s *Session) setMode(mode *string, to string) error {
	var late string
	switch modes := &s.tx.modes; {
	case mode == &modes.Isolation && *mode != to:
		late = "SET TRANSACTION ISOLATION LEVEL must be called before any query"
		if !s.tx.queried && len(s.tx.savepoints) > 0 {
			return sqlerr.New(pgerrcode.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction")
		}
	case mode == &modes.ReadOnly && *mode == "on" && to == "off":
		late = "transaction read-write mode must be set before any query"
	case mode == &modes.Deferrable:
		late = "SET TRANSACTION [NOT] DEFERRABLE must be called before any query"
	}
	if late != "" && s.tx.queried {
		return sqlerr.New(pgerrcode.ActiveSQLTransaction, "%s", late)
	}
	*mode = to
	return nil
}
