package value

import (
	"math"
	"strings"
	"unsafe"
)

// Kind says how a Value is held. Its meaning also needs its Type, which is kept beside it.
type Kind uint8

// The kinds of Value.
const (
	KindNull Kind = iota
	// KindInt holds integers, booleans (0 and 1), times (microseconds), and dates and timestamps (days and
	// microseconds since 2000-01-01, with MinInt64 and MaxInt64 for the infinities).
	KindInt
	// KindFloat holds both float types.
	KindFloat
	KindNumeric
	// KindText holds character types, and any type that Cubist does not understand as PostgreSQL prints it.
	KindText
	KindInterval
	// KindArray holds a one-dimensional array that counts from 1. Any other array is KindText.
	KindArray
	// KindState holds a measure's mergeable state.
	KindState
	// KindEncoded holds a field that a source has already put in the format that the client asked for.
	KindEncoded
)

// Value is one immutable SQL value in 32 bytes. The zero Value is NULL. With a fifth field, the compiler would no longer
// keep one in registers.
type Value struct {
	kind Kind
	aux  int32 // a numeric's scale, or an interval's days
	bits int64 // an integer, a float's bits, a small numeric's coefficient, or a length
	data
}

type data struct {
	_   [0]func() // == would compare addresses of text
	ref any       // the first byte of text, a large numeric's coefficient, or another kind's data
}

// Null is SQL's NULL.
var Null Value

// Span is an interval.
type Span struct {
	Months, Days int32
	Micros       int64
}

// OfInt makes a KindInt value.
func OfInt(n int64) Value { return Value{kind: KindInt, bits: n} }

// OfBool makes a boolean.
func OfBool(b bool) Value {
	if b {
		return OfInt(1)
	}
	return OfInt(0)
}

// OfFloat makes a real or a double precision.
func OfFloat(f float64) Value { return Value{kind: KindFloat, bits: int64(math.Float64bits(f))} }

// OfDecimal makes the numeric coefficient / 10^scale, which prints with scale places.
func OfDecimal(coefficient int64, scale int32) Value {
	return Value{kind: KindNumeric, aux: scale, bits: coefficient}
}

// OfText makes a KindText value without allocating.
func OfText(s string) Value {
	return Value{kind: KindText, bits: int64(len(s)), data: data{ref: unsafe.StringData(s)}}
}

// OfSpan makes an interval.
func OfSpan(s Span) Value {
	return Value{kind: KindInterval, aux: s.Days, bits: s.Micros, data: data{ref: s.Months}}
}

// OfArray makes an array, which keeps elements.
func OfArray(elements []Value) Value { return Value{kind: KindArray, data: data{ref: elements}} }

// OfState wraps a measure's state.
func OfState(state any) Value { return Value{kind: KindState, data: data{ref: state}} }

// OfEncoded wraps a field in wire format. It borrows field.
func OfEncoded(field []byte) Value {
	return Value{kind: KindEncoded, bits: int64(len(field)), data: data{ref: unsafe.SliceData(field)}}
}

// Kind says how v is held.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == KindNull }

// Int is the number in a KindInt value.
func (v Value) Int() int64 { return v.bits }

// IsTrue reports whether a boolean is true, and so neither false nor NULL.
func (v Value) IsTrue() bool { return v.kind == KindInt && v.bits != 0 }

// Float is the number in a KindFloat value.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.bits)) }

// Decimal takes a numeric apart, if it is finite and its coefficient fits.
func (v Value) Decimal() (coefficient int64, scale int32, ok bool) {
	return v.bits, v.aux, v.kind == KindNumeric && v.ref == nil
}

// Text is the string in a KindText value, or the bytes of a KindEncoded one.
func (v Value) Text() string {
	first, _ := v.ref.(*byte)
	if first == nil {
		return ""
	}
	return unsafe.String(first, v.bits)
}

// Span is the interval in a KindInterval value.
func (v Value) Span() Span {
	months, _ := v.ref.(int32)
	return Span{Months: months, Days: v.aux, Micros: v.bits}
}

// Elements are those of a KindArray value. They must not be changed.
func (v Value) Elements() []Value {
	elements, _ := v.ref.([]Value)
	return elements
}

// State is what OfState was given.
func (v Value) State() any { return v.ref }

// Clone returns a value that borrows no text.
func (v Value) Clone() Value {
	switch v.kind {
	case KindText, KindEncoded:
		v.ref = unsafe.StringData(strings.Clone(v.Text()))
	case KindArray:
		elements := make([]Value, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = element.Clone()
		}
		v.ref = elements
	}
	return v
}
