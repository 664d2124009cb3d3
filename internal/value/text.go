package value

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// ErrUnfamiliar says that only PostgreSQL could tell what some input means, or whether it is valid.
var ErrUnfamiliar = errors.New("the value is written in a way that Cubist does not know")

// AppendText writes v as PostgreSQL prints it. For NULL it writes nothing.
func AppendText(dst []byte, t Type, v Value, s *Settings) []byte {
	switch v.kind {
	case KindInt:
		switch t.OID {
		case pgtype.BoolOID:
			return append(dst, "ft"[v.bits&1])
		case pgtype.DateOID:
			return appendDate(dst, v.bits, s)
		case pgtype.TimeOID:
			return appendClock(dst, uint64(v.bits), 2)
		case pgtype.TimestampOID, pgtype.TimestamptzOID:
			return appendTimestamp(dst, v.bits, t.Is(Timestamptz), s)
		}
		return strconv.AppendInt(dst, v.bits, 10)
	case KindFloat:
		if t.Is(Float4) {
			return appendFloat(dst, v.Float(), 32, s.ExtraFloatDigits)
		}
		return appendFloat(dst, v.Float(), 64, s.ExtraFloatDigits)
	case KindNumeric:
		return appendNumeric(dst, v)
	case KindInterval:
		return appendSpan(dst, v.Span(), s.IntervalStyle)
	case KindArray:
		return listOf(v).appendText(dst, elementType(t), s)
	}
	return append(dst, v.Text()...)
}

// ParseText reads a value as PostgreSQL does, or gives its error, or ErrUnfamiliar. It applies t's modifier, unless t is
// a character type: see Conform. The result does not borrow text.
func ParseText(t Type, text string, s *Settings) (Value, error) {
	if err := checkEncoding(text); err != nil {
		return Null, err
	}
	v, err := parseUnmodified(t, text, s)
	if err != nil || v.kind == KindText || v.kind == KindArray {
		return v, err
	}
	return Conform(t, v)
}

func parseUnmodified(t Type, text string, s *Settings) (Value, error) {
	switch t.OID {
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.UnknownOID:
		return OfText(strings.Clone(text)), nil
	case pgtype.NameOID:
		return OfText(strings.Clone(clipName(text))), nil
	case pgtype.BoolOID:
		return parseBool(text)
	case pgtype.Int2OID:
		return parseInteger(text, "smallint", 16)
	case pgtype.Int4OID:
		return parseInteger(text, "integer", 32)
	case pgtype.Int8OID:
		return parseInteger(text, "bigint", 64)
	case pgtype.Float4OID:
		return parseFloat(text, "real", 32)
	case pgtype.Float8OID:
		return parseFloat(text, "double precision", 64)
	case pgtype.NumericOID:
		return parseNumeric(text)
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return parseInstant(t, text, s)
	case pgtype.TimeOID:
		m, err := readTime("time", text)
		return OfInt(m.clock.micros()), err
	case pgtype.IntervalOID:
		return parseInterval(t, text, s)
	}
	if codec, ok := carried[t.OID]; ok && !codec.unchecked {
		return codec.canonical(text)
	}
	if element, ok := t.Element(); ok && !t.IsVector() {
		return parseArray(element, text, s)
	}
	return Null, ErrUnfamiliar
}

func checkEncoding(text string) error {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return sqlerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, text[0])
		}
		text = text[size:]
	}
}

func invalidText(typeName, text string) error {
	return sqlerr.New(pgerrcode.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, typeName, text)
}

// invalidNumber leaves 1_000 and 0x1F to the source, as PostgreSQL reads them from version 16.
func invalidNumber(typeName, text string) error {
	body, _ := cutSign(trimSpace(text))
	if len(body) > 2 && (isDigit(body[0]) && strings.Contains(body, "_") || body[0] == '0' && strings.ContainsAny(body[1:2], "xXoObB")) {
		return ErrUnfamiliar
	}
	return invalidText(typeName, text)
}

func parseInteger(text, typeName string, size int) (Value, error) {
	n, err := strconv.ParseInt(trimSpace(text), 10, size)
	switch {
	case err == nil:
		return OfInt(n), nil
	case errors.Is(err, strconv.ErrRange):
		return Null, sqlerr.New(pgerrcode.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, typeName)
	}
	return Null, invalidNumber(typeName, text)
}

func parseBool(text string) (Value, error) {
	switch strings.ToLower(trimSpace(text)) {
	case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1":
		return OfBool(true), nil
	case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0":
		return OfBool(false), nil
	}
	return Null, invalidText("boolean", text)
}
