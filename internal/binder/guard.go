package binder

import (
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// The limits on a statement. Those on lists are PostgreSQL's own.
const (
	maxBytes        = 4 << 20
	maxTokens       = 1_000_000  // each of which takes some 700 bytes to parse, bind and plan
	maxDepth        = 2000       // of the parse tree, which the C parser walks on a stack that it does not check
	maxNodes        = 2_000_000  // of the bound tree, with each use of a shared part counted
	maxReread       = 50_000_000 // bytes, by the C scanner
	maxFromItems    = 1000
	maxTargets      = 1664
	maxArguments    = 100
	maxParameters   = 65535
	maxGroupingSets = 4096
	maxCubeElements = 12
)

var errTooDeep = sqlerr.New(pgerrcode.StatementTooComplex, "statement is nested too deeply").
	WithDetail("Brackets and chains of operators, joins or set operations may be %d deep.", maxDepth)

// guard refuses text that is past the limits, or that the C parser would crash on or misread. It gives what to parse.
func guard(sql string) (string, error) {
	switch {
	case len(sql) > maxBytes:
		return "", sqlerr.New(pgerrcode.StatementTooComplex, "statement is too long: %d bytes, and the limit is %d", len(sql), maxBytes)
	case !utf8.ValidString(sql) || strings.IndexByte(sql, 0) >= 0:
		return "", sqlerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	}
	if sql = withoutComments(sql); len(sql) <= maxDepth { // each level takes a byte or more
		return sql, nil
	}
	switch tokens, depth := measure(sql); {
	case tokens > maxTokens:
		return "", sqlerr.New(pgerrcode.StatementTooComplex, "statement is too long: %d tokens, and the limit is %d", tokens, maxTokens)
	case depth > maxDepth || rereadBytes(sql) > maxReread:
		return "", errTooDeep
	}
	return sql, nil
}

// Scan splits text into PostgreSQL's tokens, within the limits on a statement's text. It may leave out comments.
func Scan(sql string) ([]*pg.ScanToken, error) {
	sql, err := guard(sql)
	if err != nil {
		return nil, err
	}
	result, err := pg.Scan(sql)
	return result.GetTokens(), err
}

// rereadBytes bounds the work of the C scanner, which reads to the end of a run of operators' characters anew for each
// comment that opens in it, and for each sign.
func rereadBytes(sql string) (bytes int) {
	for {
		start := strings.IndexAny(sql, operatorCharacters)
		if start < 0 {
			return bytes
		}
		end := span(sql, start, func(c byte) bool { return strings.IndexByte(operatorCharacters, c) >= 0 })
		bytes += (end - start) * (strings.Count(sql[start:end], "/*") + strings.Count(sql[start:end], "+"))
		sql = sql[end:]
	}
}
