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
	maxTokens       = 1_000_000  // each of which takes some 400 bytes to parse and bind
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

// guard refuses text that the C parser would crash on or misread.
func guard(sql string) error {
	if len(sql) <= maxDepth { // each level takes a byte or more
		return checkText(sql)
	}
	tokens, err := Scan(sql)
	switch {
	case len(tokens) > maxTokens:
		return sqlerr.New(pgerrcode.StatementTooComplex, "statement is too long: %d tokens, and the limit is %d", len(tokens), maxTokens)
	case depthOf(tokens) > maxDepth:
		return errTooDeep
	}
	return err
}

// Scan splits text into PostgreSQL's tokens, within the limits on a statement's text.
func Scan(sql string) ([]*pg.ScanToken, error) {
	if err := checkText(sql); err != nil {
		return nil, err
	}
	result, err := pg.Scan(sql)
	return result.GetTokens(), err
}

func checkText(sql string) error {
	switch {
	case len(sql) > maxBytes:
		return sqlerr.New(pgerrcode.StatementTooComplex, "statement is too long: %d bytes, and the limit is %d", len(sql), maxBytes)
	case !utf8.ValidString(sql) || strings.IndexByte(sql, 0) >= 0:
		return sqlerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	case len(sql) > maxDepth && rereadBytes(sql) > maxReread:
		return errTooDeep
	}
	return nil
}

// rereadBytes bounds the work of the C scanner, which reads to the end of a run of operators' characters anew for each
// comment that opens in it, and for each sign.
func rereadBytes(sql string) (bytes int) {
	for run := range strings.FieldsFuncSeq(sql, func(r rune) bool { return !strings.ContainsRune("~!@#^&|`?+-*/%<>=", r) }) {
		bytes += len(run) * (strings.Count(run, "/*") + strings.Count(run, "+"))
	}
	return bytes
}

// nest measures what is inside one pair of brackets, or between CASE and END.
type nest struct {
	isCase  bool
	bracket int // the innermost nest that is not a CASE
	spine   int // joins and set operations, which chain across commas
	chain   int // operators and keywords in the current list item
	inner   int // the deepest nest in the current list item
	deepest int // the deepest finished list item
	between int // BETWEENs that await their AND
}

func (n *nest) endItem() {
	n.deepest = max(n.deepest, n.chain+n.inner)
	n.chain, n.inner = 0, 0
}

// depthOf bounds the depth of the parse tree from above. Lists, AND and OR are flat, and so may be of any length.
func depthOf(tokens []*pg.ScanToken) int {
	stack := make([]nest, 1, 16)
	closeTo := func(size int) {
		for len(stack) > size {
			top, outer := &stack[len(stack)-1], &stack[len(stack)-2]
			top.endItem()
			outer.inner = max(outer.inner, 1+top.spine+top.deepest)
			stack = stack[:len(stack)-1]
		}
	}
	afterDot := false
	for _, token := range tokens {
		kind, top := token.Token, &stack[len(stack)-1]
		if kind == pg.Token_SQL_COMMENT || kind == pg.Token_C_COMMENT {
			continue
		}
		if afterDot {
			kind = pg.Token_IDENT // any keyword can name a column
		}
		afterDot = kind == pg.Token_ASCII_46
		switch kind {
		case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM, pg.Token_ASCII_46:
		case pg.Token_ASCII_40, pg.Token_ASCII_91:
			stack = append(stack, nest{bracket: len(stack)})
		case pg.Token_CASE:
			stack = append(stack, nest{isCase: true, bracket: top.bracket})
		case pg.Token_ASCII_41, pg.Token_ASCII_93:
			closeTo(max(top.bracket, 1))
		case pg.Token_END_P:
			if top.isCase {
				closeTo(len(stack) - 1)
			}
		case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_JOIN:
			stack[top.bracket].spine++
			top.endItem()
		case pg.Token_BETWEEN:
			top.between++
			top.chain++
		case pg.Token_AND:
			if top.between > 0 {
				top.between--
			} else {
				top.endItem()
			}
		case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN:
			top.endItem()
		case pg.Token_ASCII_59:
			top.endItem()
			top.deepest, top.spine = max(top.deepest, top.spine), 0
		default:
			top.chain++
		}
		if len(stack) > maxDepth {
			return len(stack)
		}
	}
	closeTo(1)
	stack[0].endItem()
	return stack[0].spine + stack[0].deepest
}
