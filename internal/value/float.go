package value

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// ErrFloatOverflow is the error for an infinity that comes of finite operands.
var ErrFloatOverflow error = sqlerr.New(pgerrcode.NumericValueOutOfRange, "value out of range: overflow")

// appendFloat writes a float of 32 or 64 bits, given extra_float_digits.
func appendFloat(dst []byte, f float64, size, extraDigits int) []byte {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return appendNumeric(dst, ofStandIn(f))
	case math.Signbit(f):
		dst, f = append(dst, '-'), -f
	}
	precision := 15
	if size == 32 {
		precision = 6
	}
	var buffer [32]byte
	var text []byte
	if extraDigits > 0 {
		text = appendShortest(buffer[:0], f, size)
	} else {
		precision = max(precision+extraDigits, 1)
		text = strconv.AppendFloat(buffer[:0], f, 'e', precision-1, size)
	}
	mark := bytes.IndexByte(text, 'e')
	exponent, _ := strconv.Atoi(string(text[mark+1:]))
	digits := text[:1]
	if mark > 1 {
		text[1] = text[0]
		digits = text[1 : 2+len(bytes.TrimRight(text[2:mark], "0"))]
	}
	if exponent < -4 || exponent >= precision {
		return append(appendPointed(dst, digits, 1), text[mark:]...)
	}
	return appendPointed(dst, digits, exponent+1)
}

// appendShortest writes the fewest digits that are nearer to f than to any other float. Go also accepts digits that lie
// exactly halfway and round to f, as 1e23 does, which takes an even mantissa and a gap of two or more.
func appendShortest(dst []byte, f float64, size int) []byte {
	text := strconv.AppendFloat(dst, f, 'e', -1, size)
	if size == 64 && (f < 1<<53 || math.Float64bits(f)&1 == 1) || size == 32 && (f < 1<<24 || math.Float32bits(float32(f))&1 == 1) {
		return text
	}
	for places := max(bytes.IndexByte(text, 'e')-2, 0) + 1; isHalfway(string(text), f, size); places++ {
		text = strconv.AppendFloat(dst, f, 'e', places, size)
	}
	return text
}

func isHalfway(text string, f float64, size int) bool {
	below, above := math.Nextafter(f, 0), math.Nextafter(f, math.Inf(1))
	if size == 32 {
		below, above = float64(math.Nextafter32(float32(f), 0)), float64(math.Nextafter32(float32(f), float32(math.Inf(1))))
	}
	other, _ := new(big.Rat).SetString(text)
	neighbour, exact := other.Sub(other.Add(other, other), new(big.Rat).SetFloat64(f)).Float64()
	return exact && (neighbour == below || neighbour == above)
}

func parseFloat(text, typeName string, size int) (Value, error) {
	body := trimSpace(text)
	f, err := strconv.ParseFloat(body, size)
	mantissa, _, _ := strings.Cut(strings.ToLower(body), "e")
	switch {
	case strings.Contains(mantissa, "0x"), err != nil && strings.Contains(mantissa, "nan"):
		return Null, ErrUnfamiliar // these are up to the C library
	case errors.Is(err, strconv.ErrSyntax), strings.Contains(body, "_"):
		return Null, invalidText(typeName, text)
	case err != nil, f == 0 && strings.ContainsAny(mantissa, "123456789"):
		return Null, sqlerr.New(pgerrcode.NumericValueOutOfRange, `"%s" is out of range for type %s`, text, typeName)
	}
	return OfFloat(f), nil
}
