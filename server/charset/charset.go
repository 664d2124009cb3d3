// Package charset owns the encodings in which clients send and receive text.
package charset

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/text/encoding/charmap"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// Charset is a client's encoding. Within the server, all text is UTF-8.
type Charset struct {
	name, alias string
	table       *charmap.Charmap // nil if text passes as it is
}

// UTF8 is that of a client that names none.
var UTF8 = &Charset{"UTF8", "UNICODE", nil}

var charsets = []*Charset{
	UTF8,
	{"SQL_ASCII", "", nil},
	{"LATIN1", "ISO88591", charmap.ISO8859_1},
	{"LATIN2", "ISO88592", charmap.ISO8859_2},
	{"LATIN9", "ISO885915", charmap.ISO8859_15},
	{"KOI8R", "KOI8", charmap.KOI8R},
	{"WIN866", "ALT", charmap.CodePage866},
	{"WIN1250", "WINDOWS1250", charmap.Windows1250},
	{"WIN1251", "WINDOWS1251", charmap.Windows1251},
	{"WIN1252", "WINDOWS1252", charmap.Windows1252},
	{"WIN1253", "WINDOWS1253", charmap.Windows1253},
	{"WIN1254", "WINDOWS1254", charmap.Windows1254},
	{"WIN1255", "WINDOWS1255", charmap.Windows1255},
	{"WIN1256", "WINDOWS1256", charmap.Windows1256},
	{"WIN1257", "WINDOWS1257", charmap.Windows1257},
}

// Find compares only letters and digits, as PostgreSQL does. It gives nil for an unknown name.
func Find(name string) *Charset {
	plain := func(name string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToUpper(r)
			}
			return -1
		}, name)
	}
	name = plain(name)
	for _, c := range charsets {
		if name != "" && (name == plain(c.name) || name == c.alias) {
			return c
		}
	}
	return nil
}

// Name is PostgreSQL's for it.
func (c *Charset) Name() string { return c.name }

// Converts reports whether its text differs from the server's.
func (c *Charset) Converts() bool { return c.table != nil }

// Decode checks a client's text, and converts it to UTF-8.
func (c *Charset) Decode(text string) (string, error) {
	if strings.IndexByte(text, 0) >= 0 {
		return "", errBadByte(c.name, 0)
	}
	if c.table != nil {
		converted := make([]byte, 0, len(text))
		for _, b := range []byte(text) {
			r := c.table.DecodeByte(b)
			if r == utf8.RuneError {
				return "", errBadByte(c.name, b)
			}
			converted = utf8.AppendRune(converted, r)
		}
		return string(converted), nil
	}
	if !utf8.ValidString(text) {
		for i, r := range text {
			if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
				return "", errBadByte("UTF8", text[i])
			}
		}
	}
	return text, nil
}

func errBadByte(encoding string, b byte) error {
	return sqlerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": 0x%02x`, encoding, b)
}

// EncodeFrom converts text[start:] from UTF-8, in place.
func (c *Charset) EncodeFrom(text []byte, start int) ([]byte, error) {
	if c.table == nil {
		return text, nil
	}
	converted := text[:start]
	for rest := text[start:]; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		b, exists := c.table.EncodeRune(r)
		if !exists {
			return nil, sqlerr.New(pgerrcode.UntranslatableCharacter,
				`character with byte sequence %# x in encoding "UTF8" has no equivalent in encoding "%s"`, rest[:size], c.name)
		}
		converted, rest = append(converted, b), rest[size:]
	}
	return converted, nil
}

// Label converts a name or message for the client, with ? for what its encoding lacks.
func (c *Charset) Label(text string) string {
	if c.table == nil {
		return text
	}
	converted := make([]byte, 0, len(text))
	for _, r := range text {
		b, exists := c.table.EncodeRune(r)
		if !exists {
			b = '?'
		}
		converted = append(converted, b)
	}
	return string(converted)
}

// IsTextual reports whether t's binary form is text, which needs converting.
func IsTextual(t value.Type) bool {
	return t.IsText() || t.Enum || t.OID == pgtype.JSONOID || t.OID == pgtype.JSONBOID || t.OID == pgtype.XMLOID
}

// CheckBinary refuses the binary forms that have text between lengths, unless it needs no converting.
func (c *Charset) CheckBinary(t value.Type) error {
	if c.table == nil {
		return nil
	}
	if element, isArray := t.Element(); isArray && IsTextual(element) || t.Is(value.Record) {
		return sqlerr.Unsupported("the binary format of type %s needs client_encoding UTF8", t)
	}
	return nil
}
