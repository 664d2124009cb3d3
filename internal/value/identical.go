package value

import (
	"math/big"
	"slices"
)

// Identical reports whether two values of one type are the same in every way that can be seen: 1.0 is not 1.00, and
// 0 is not -0.
func Identical(a, b Value) bool {
	if a.kind != b.kind || a.aux != b.aux || a.bits != b.bits {
		return false
	}
	switch a.kind {
	case KindText, KindEncoded:
		return a.Text() == b.Text()
	case KindArray:
		return slices.EqualFunc(a.Elements(), b.Elements(), Identical)
	case KindNumeric:
		x, xLarge := a.ref.(*big.Int)
		y, yLarge := b.ref.(*big.Int)
		if xLarge && yLarge {
			return x.Cmp(y) == 0
		}
	}
	return a.ref == b.ref
}

// HasOneSpelling reports whether equal values of t are always Identical.
func (t Type) HasOneSpelling() bool {
	if t.Is(Numeric) || t.Is(Bpchar) {
		return t.Mod != 0
	}
	return t.HasKey() && !t.IsFloat() && !t.Is(Interval)
}
