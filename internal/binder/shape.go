package binder

import (
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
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
	if len(sql) > maxShapeBytes || strings.IndexByte(sql, 0) >= 0 {
		return shape, false
	}
	var key strings.Builder
	key.Grow(len(sql))
	body, copied := strings.TrimRight(sql, "; \t\r\n"), 0
	for at := 0; at < len(body); {
		rest := body[at:]
		size, mark := shapeToken(rest)
		switch {
		case size == 0 || len(shape.Literals) == maxShapeLiterals:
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

// shapeToken measures the token that text starts with. Its size is 0 if a Shape cannot have it.
func shapeToken(text string) (size int, mark string) {
	kind, size := nextToken(text)
	plain, rest := true, text[size:]
	switch kind {
	case otherToken:
		plain = false
	case commentToken:
		mark = commentMark
	case numberToken:
		mark = numberMark
		plain = span(rest, 0, isWordPart) == 0 && strings.Count(text[:size], ".") <= 1 && !strings.Contains(text[:size], "_")
	case stringToken:
		_, continues := continuation(rest)
		mark, plain = stringMark, !continues
	case wordToken: // it may be a string's prefix
		plain = !strings.HasPrefix(rest, "'") && !strings.HasPrefix(rest, "&'") && !strings.HasPrefix(rest, `&"`)
	case punctuationToken:
		plain = text[0] != ';' && !strings.HasPrefix(text, "..")
	}
	if !plain {
		return 0, ""
	}
	return size, mark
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
