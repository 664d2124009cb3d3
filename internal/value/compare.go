package value

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Compare orders two values of a type that HasOrder. Neither is NULL.
func Compare(t Type, a, b Value) int {
	switch a.kind {
	case KindInt:
		return cmp.Compare(a.bits, b.bits)
	case KindFloat:
		return cmp.Compare(-b.Float(), -a.Float()) // Go puts NaN first, and PostgreSQL last
	case KindNumeric:
		return compareNumeric(a, b)
	case KindInterval:
		aDays, aMicros := a.Span().length()
		bDays, bMicros := b.Span().length()
		return cmp.Or(cmp.Compare(aDays, bDays), cmp.Compare(aMicros, bMicros))
	}
	return strings.Compare(significantText(t.OID, a), significantText(t.OID, b))
}

func significantText(oid uint32, v Value) string {
	if oid == pgtype.BPCharOID {
		return strings.TrimRight(v.Text(), " ")
	}
	return v.Text()
}

// AppendKey writes bytes that are the same exactly for equal values of a type that HasKey, or for two NULLs. No key is
// the start of another, so the keys of a row can be joined.
func AppendKey(dst []byte, t Type, v Value) []byte {
	switch v.kind {
	case KindFloat:
		switch f := v.Float(); {
		case f == 0:
			v = OfFloat(0)
		case math.IsNaN(f):
			v = OfFloat(math.NaN())
		}
	case KindNumeric:
		v = TrimScale(v)
	case KindText:
		v = OfText(significantText(t.OID, v))
	case KindInterval:
		days, micros := v.Span().length()
		return binary.AppendVarint(binary.AppendVarint(append(dst, storedInterval), days), micros)
	case KindArray:
		dst = binary.AppendUvarint(append(dst, storedArray), uint64(len(v.Elements())))
		element := elementType(t)
		for _, item := range v.Elements() {
			dst = AppendKey(dst, element, item)
		}
		return dst
	}
	return AppendStored(dst, v)
}
