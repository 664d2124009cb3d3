package binder

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"
)

// A dashboard sends the same query again and again with other literals in its filters. Parsing and binding take most of
// the time of such a hit, so those literals become parameters, and the work is shared.

// The limits past which a statement has no Shape.
const (
	maxShapeBytes    = 32 << 10
	maxShapeLiterals = 500
)

// Shape is one statement's text, taken apart without the parser.
type Shape struct {
	// Key is the same for statements that differ only in the values of their literals, and in their comments.
	Key string
	// Text is as in Statement.
	Text     string
	Literals []Literal
}

// Literal is a number or a string.
type Literal struct {
	Text     string // without quotes
	OID      uint32 // 0 for a string, whose use decides its type
	location int32
}

// ShapeOf gives false for text with several statements, with parameters, or with any but the plainest kinds of literal.
func ShapeOf(sql string) (shape Shape, ok bool) {
	if len(sql) > maxShapeBytes {
		return shape, false
	}
	var key strings.Builder
	key.Grow(len(sql))
	body, copied := strings.TrimRight(sql, "; \t\r\n"), 0
	for at := 0; at < len(body); {
		rest := body[at:]
		size, mark := nextToken(rest)
		switch {
		case size <= 0 || len(shape.Literals) == maxShapeLiterals:
			return shape, false
		case mark == stringMark:
			shape.Literals = append(shape.Literals, Literal{strings.ReplaceAll(rest[1:size-1], "''", "'"), 0, int32(at)})
		case mark == numberMark:
			shape.Literals = append(shape.Literals, Literal{rest[:size], numberType(rest[:size]), int32(at)})
		}
		if mark != "" {
			key.WriteString(body[copied:at])
			key.WriteString(mark)
			copied = at + size
		}
		at += size
	}
	key.WriteString(body[copied:])
	shape.Key, shape.Text = key.String(), strings.TrimSpace(body)
	return shape, true
}

// What stands in a Key for the tokens that it leaves out. No statement can hold a zero byte.
const (
	stringMark  = "\x00s"
	numberMark  = "\x00n"
	commentMark = "\x00c"
)

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordPart(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// nextToken measures the token that text starts with. Its size is not positive if a Shape cannot have it.
func nextToken(text string) (size int, mark string) {
	at := func(i int) byte {
		if i < len(text) {
			return text[i]
		}
		return ' '
	}
	switch c := text[0]; {
	case c == '$' || c == ';' || c == 0 || c == '.' && at(1) == '.' || c == '&' && (at(1) == '\'' || at(1) == '"'):
		return 0, ""
	case isDigit(c) || c == '.' && isDigit(at(1)):
		for isDigit(at(size)) || at(size) == '.' {
			size++
		}
		if isWordPart(at(size)) || strings.Count(text[:size], ".") > 1 {
			return 0, ""
		}
		return size, numberMark
	case isWordPart(c):
		for isWordPart(at(size)) {
			size++
		}
		if at(size) == '\'' { // a prefix, such as E
			return 0, ""
		}
		return size, ""
	case c == '\'':
		size = quotedSize(text)
		if after := strings.TrimLeft(text[size:], " \t\r\n\f\v"); strings.HasPrefix(after, "'") || strings.HasPrefix(after, "--") { // it may go on
			return 0, ""
		}
		return size, stringMark
	case c == '"':
		return quotedSize(text), ""
	case c == '-' && at(1) == '-':
		if size = strings.IndexAny(text, "\r\n"); size < 0 {
			size = len(text)
		}
		return size, commentMark
	case c == '/' && at(1) == '*':
		end := strings.Index(text[2:], "*/")
		if end < 0 || strings.Contains(text[2:end+3], "/*") { // comments nest
			return 0, ""
		}
		return end + 4, commentMark
	}
	return 1, ""
}

// quotedSize gives 0 if the quote that text starts with is not closed.
func quotedSize(text string) int {
	for size := 1; ; size++ {
		end := strings.IndexByte(text[size:], text[0])
		if end < 0 {
			return 0
		}
		if size += end + 1; size == len(text) || text[size] != text[0] {
			return size
		}
	}
}

func numberType(digits string) uint32 {
	switch n, err := strconv.ParseInt(digits, 10, 64); {
	case err != nil:
		return pgtype.NumericOID
	case int64(int32(n)) != n:
		return pgtype.Int8OID
	}
	return pgtype.Int4OID
}

// Parameterize changes stmt, which was parsed from the shape's text, to have parameters in place of the literals whose
// values cannot change its meaning. It gives those, in order, as indexes into Literals; they are the same for all shapes
// with this Key. The positions in stmt's errors are then of no use.
func (s Shape) Parameterize(stmt Statement) (holes []int) {
	p := &parameterizer{shape: s}
	p.query(stmt.Node.GetSelectStmt())
	return p.holes
}

type parameterizer struct {
	shape Shape
	holes []int
}

// query leaves the select list, GROUP BY and ORDER BY alone, as their expressions are compared with each other.
func (p *parameterizer) query(stmt *pg.SelectStmt) {
	if stmt == nil {
		return
	}
	for _, cte := range stmt.WithClause.GetCtes() {
		p.query(cte.GetCommonTableExpr().Ctequery.GetSelectStmt())
	}
	p.query(stmt.Larg)
	p.query(stmt.Rarg)
	for _, item := range stmt.FromClause {
		p.from(item)
	}
	p.condition(stmt.WhereClause)
	p.condition(stmt.HavingClause)
	p.operand(stmt.LimitCount)
	p.operand(stmt.LimitOffset)
}

func (p *parameterizer) from(item *pg.Node) {
	p.query(item.GetRangeSubselect().GetSubquery().GetSelectStmt())
	if join := item.GetJoinExpr(); join != nil {
		p.from(join.Larg)
		p.from(join.Rarg)
		p.condition(join.Quals)
	}
}

// condition takes only right operands: a left one may be compared with values of several types.
func (p *parameterizer) condition(node *pg.Node) {
	for _, arg := range node.GetBoolExpr().GetArgs() {
		p.condition(arg)
	}
	p.query(node.GetSubLink().GetSubselect().GetSelectStmt())
	switch e := node.GetAExpr(); e.GetKind() {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE:
		p.operand(e.Rexpr)
	case pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		for _, item := range e.Rexpr.GetList().GetItems() {
			p.operand(item)
		}
	}
}

// timeReaders are the functions with which tools spell the bounds of a time range.
var timeReaders = []string{"to_date", "to_timestamp"}

func (p *parameterizer) operand(node *pg.Node) {
	switch n := node.GetNode().(type) {
	case *pg.Node_TypeCast:
		if len(n.TypeCast.TypeName.Typmods) == 0 { // a literal is read in the light of a modifier
			p.operand(n.TypeCast.Arg)
		}
	case *pg.Node_FuncCall:
		if call := n.FuncCall; len(call.Args) == 2 && slices.Contains(timeReaders, dotted(call.Funcname)) {
			p.operand(call.Args[0])
		}
	case *pg.Node_AConst:
		// A negative number starts at its sign, and so is not found.
		if i := slices.IndexFunc(p.shape.Literals, func(l Literal) bool { return l.location == n.AConst.Location }); i >= 0 {
			p.holes = append(p.holes, i)
			node.Node = &pg.Node_ParamRef{ParamRef: &pg.ParamRef{Number: int32(len(p.holes)), Location: nowhere}}
		}
	}
}
