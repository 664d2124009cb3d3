package value

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// lengthHeader is what PostgreSQL adds to the modifiers of character types and numeric.
const lengthHeader = 4

// Conform applies t's modifier to a value of that type as a cast does: it rounds, pads or cuts short.
func Conform(t Type, v Value) (Value, error) {
	if t.Mod <= 0 || v.IsNull() {
		return v, nil
	}
	switch t.OID {
	case pgtype.NumericOID:
		return conformNumeric(v, t.Typmod()-lengthHeader)
	case pgtype.VarcharOID, pgtype.BPCharOID:
		return OfText(conformText(v.Text(), int(t.Typmod()-lengthHeader), t.Is(Bpchar))), nil
	case pgtype.TimeOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		if IsInfinite(v.bits) {
			return v, nil
		}
		return OfInt(roundMicros(v.bits, t.Typmod())), nil
	case pgtype.IntervalOID:
		return OfSpan(conformSpan(v.Span(), t)), nil
	}
	return Null, ErrUnfamiliar
}

func conformNumeric(v Value, modifier int32) (Value, error) {
	precision, scale := modifier>>16, modifier<<21>>21
	v = RoundNumeric(v, scale, HalfAway)
	var buffer [20]byte
	if v.IsNaN() || v.Sign() == 0 || v.IsFinite() && int32(len(appendDigits(buffer[:0], v)))-v.aux <= precision-scale {
		return v, nil
	}
	problem := "cannot hold an infinite value"
	if v.IsFinite() {
		if problem = "must round to an absolute value less than 1"; precision != scale {
			problem += "0^" + strconv.Itoa(int(precision-scale))
		}
	}
	return Null, sqlerr.New(pgerrcode.NumericValueOutOfRange, "numeric field overflow").
		WithDetail("A field with precision %d, scale %d %s.", precision, scale, problem)
}

func conformText(text string, length int, pad bool) string {
	count := 0
	for at := range text {
		if count == length {
			return text[:at]
		}
		count++
	}
	if pad {
		return text + strings.Repeat(" ", length-count)
	}
	return text
}

// clipName cuts text to the 63 bytes that a name holds.
func clipName(text string) string {
	if len(text) < 64 {
		return text
	}
	end := 63
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

func roundMicros(micros int64, places int32) int64 {
	if places >= 6 {
		return micros
	}
	return RoundNumeric(OfDecimal(micros, 6), places, HalfAway).bits * powersOfTen[6-places]
}

// leastUnit is the last of the fields that an interval type names, as in DAY TO MINUTE.
func leastUnit(t Type) Unit {
	// The high half of the modifier has a bit for each field.
	switch fields := t.Typmod() >> 16; {
	case t.Mod == 0 || fields&(1<<12) != 0:
		return Second
	case fields&(1<<11) != 0:
		return Minute
	case fields&(1<<10) != 0:
		return Hour
	case fields&(1<<3) != 0:
		return Day
	case fields&(1<<1) != 0:
		return Month
	}
	return Year
}

func conformSpan(s Span, t Type) Span {
	switch unit := leastUnit(t); unit {
	case Year, Month:
		return Span{Months: s.Months - s.Months%unit.Length().Months}
	case Day:
		s.Micros = 0
	case Hour, Minute:
		s.Micros -= s.Micros % unit.Length().Micros
	default:
		s.Micros = roundMicros(s.Micros, t.Typmod()&0xFFFF)
	}
	return s
}
