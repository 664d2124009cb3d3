package value

import (
	"encoding/binary"
	"fmt"
	"math/big"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// The first byte of a stored value. These are in files, so none may change.
const (
	storedNull = iota
	storedInt
	storedFloat
	storedDecimal
	storedLargePositive
	storedLargeNegative
	storedSpecial
	storedText
	storedInterval
	storedArray
)

var errStored error = sqlerr.New(pgerrcode.DataCorrupted, "a stored value is damaged")

// AppendStored writes v in a form that loses nothing and is the same in every version. v is not a state or encoded.
func AppendStored(dst []byte, v Value) []byte {
	switch v.kind {
	case KindNull:
		return append(dst, storedNull)
	case KindInt:
		return binary.AppendVarint(append(dst, storedInt), v.bits)
	case KindFloat:
		return binary.LittleEndian.AppendUint64(append(dst, storedFloat), uint64(v.bits))
	case KindNumeric:
		return appendStoredNumeric(dst, v)
	case KindText:
		return append(binary.AppendUvarint(append(dst, storedText), uint64(v.bits)), v.Text()...)
	case KindInterval:
		dst = binary.AppendVarint(append(dst, storedInterval), int64(v.Span().Months))
		return binary.AppendVarint(binary.AppendVarint(dst, int64(v.aux)), v.bits)
	case KindArray:
		dst = binary.AppendUvarint(append(dst, storedArray), uint64(len(v.Elements())))
		for _, element := range v.Elements() {
			dst = AppendStored(dst, element)
		}
		return dst
	}
	panic(fmt.Sprintf("a value of kind %d cannot be stored", v.kind))
}

func appendStoredNumeric(dst []byte, v Value) []byte {
	switch ref := v.ref.(type) {
	case special:
		return append(dst, storedSpecial, byte(ref))
	case *big.Int:
		tag, digits := byte(storedLargePositive), ref.Bytes()
		if ref.Sign() < 0 {
			tag = storedLargeNegative
		}
		dst = binary.AppendUvarint(append(dst, tag), uint64(v.aux))
		return append(binary.AppendUvarint(dst, uint64(len(digits))), digits...)
	}
	return binary.AppendVarint(binary.AppendUvarint(append(dst, storedDecimal), uint64(v.aux)), v.bits)
}

// maxStoredDepth is more than any array has, and keeps damaged data from exhausting the stack.
const maxStoredDepth = 16

// ReadStored reads the value at the start of data, and says how many bytes it took. It copies text.
func ReadStored(data []byte) (v Value, size int, err error) {
	r := StoredReader{Rest: data}
	v = r.Value()
	return v, len(data) - len(r.Rest), r.Err
}

// StoredReader reads stored values, varints and bytes. After the first failure it has Err set, and gives zeros.
type StoredReader struct {
	Rest []byte
	Err  error

	depth int // of arrays
}

// Fail marks the data as damaged.
func (r *StoredReader) Fail() { r.Rest, r.Err = nil, errStored }

// Uvarint reads what binary.AppendUvarint wrote.
func (r *StoredReader) Uvarint() uint64 {
	n, size := binary.Uvarint(r.Rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.Rest = r.Rest[size:]
	return n
}

// Varint reads what binary.AppendVarint wrote.
func (r *StoredReader) Varint() int64 {
	n := r.Uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads a number of items that follow and take at least a byte each.
func (r *StoredReader) Count() int {
	n := r.Uvarint()
	if n > uint64(len(r.Rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes reads a length and borrows that many bytes.
func (r *StoredReader) Bytes() []byte {
	size := r.Count()
	data := r.Rest[:size]
	r.Rest = r.Rest[size:]
	return data
}

// Uint64 reads eight bytes, the least significant first.
func (r *StoredReader) Uint64() uint64 {
	if len(r.Rest) < 8 {
		r.Fail()
		return 0
	}
	n := binary.LittleEndian.Uint64(r.Rest)
	r.Rest = r.Rest[8:]
	return n
}

// Scale reads a numeric's scale.
func (r *StoredReader) Scale() int32 {
	scale := r.Uvarint()
	if scale > maxScale {
		r.Fail()
		return 0
	}
	return int32(scale)
}

// Value reads what AppendStored wrote.
func (r *StoredReader) Value() Value {
	switch tag := r.Uvarint(); tag {
	case storedNull:
		return Null
	case storedInt:
		return OfInt(r.Varint())
	case storedFloat:
		return Value{kind: KindFloat, bits: int64(r.Uint64())}
	case storedDecimal:
		scale := r.Scale()
		return OfDecimal(r.Varint(), scale)
	case storedLargePositive, storedLargeNegative:
		scale := r.Scale()
		coefficient := new(big.Int).SetBytes(r.Bytes())
		if tag == storedLargeNegative {
			coefficient.Neg(coefficient)
		}
		return OfBig(coefficient, scale)
	case storedSpecial:
		if s := special(r.Uvarint()); s == negativeInfinity || s == positiveInfinity || s == notANumber {
			return Value{kind: KindNumeric, data: data{ref: s}}
		}
	case storedText:
		return OfText(string(r.Bytes()))
	case storedInterval:
		return OfSpan(Span{Months: int32(r.Varint()), Days: int32(r.Varint()), Micros: r.Varint()})
	case storedArray:
		if r.depth++; r.depth > maxStoredDepth {
			break
		}
		elements := make([]Value, r.Count())
		for i := range elements {
			elements[i] = r.Value()
		}
		r.depth--
		return OfArray(elements)
	}
	r.Fail()
	return Null
}
