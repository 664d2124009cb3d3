package binder

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// Statement is one parsed statement.
type Statement struct {
	Text string
	Node *pg.Node

	source string // all that was parsed, which locations refer to
	prefix int    // how much of source the user did not write

	dialect Dialect // nil for PostgreSQL's own
}

// Inner is the statement for a query within s, such as that of EXPLAIN.
func (s Statement) Inner(node *pg.Node) Statement {
	s.Node = node
	return s
}

// Position turns the location of one of s's nodes into an error's position.
func (s Statement) Position(location int32) int {
	if int(location) < s.prefix || int(location) > len(s.source) || s.source == "" {
		return 0
	}
	return utf8.RuneCountInString(s.source[s.prefix:location]) + 1
}

// Parse splits sql into its statements.
func Parse(sql string) ([]Statement, error) { return parse("", sql) }

func parse(prefix, sql string) ([]Statement, error) {
	source := prefix + sql
	plain, err := guard(source)
	if err != nil {
		return nil, err
	}
	result, err := pg.Parse(plain)
	if err != nil {
		return nil, Statement{source: source, prefix: len(prefix)}.parseError(err, plain)
	}
	statements := make([]Statement, len(result.Stmts))
	for i, raw := range result.Stmts {
		text := source[raw.StmtLocation:]
		if raw.StmtLen > 0 {
			text = text[:raw.StmtLen]
		}
		statements[i] = Statement{Text: strings.TrimSpace(text), Node: raw.Stmt, source: source, prefix: len(prefix)}
	}
	return statements, nil
}

// parseError places an error in plain, the source without its comments, whose bytes are where the source's are.
func (s Statement) parseError(err error, plain string) error {
	syntax, ok := errors.AsType[*parser.Error](err)
	if !ok {
		return errTooDeep // all that decoding the parser's own output can object to
	}
	location := nowhere
	if syntax.Cursorpos > 0 {
		location = 0
		for range syntax.Cursorpos - 1 {
			_, size := utf8.DecodeRuneInString(plain[location:])
			location += size
		}
	}
	return sqlerr.New(pgerrcode.SyntaxError, "%s", syntax.Message).At(s.Position(int32(location)))
}
