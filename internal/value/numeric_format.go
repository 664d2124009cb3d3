package value

import (
	"encoding/binary"
	"math/big"
	"strconv"
	"strings"
)

var specialNames = [...]string{negativeInfinity: "-Infinity", positiveInfinity: "Infinity", notANumber: "NaN"}

func appendNumeric(dst []byte, v Value) []byte {
	if !v.IsFinite() {
		return append(dst, specialNames[v.special()]...)
	}
	if v.Sign() < 0 {
		dst = append(dst, '-')
	}
	var buffer [20]byte
	digits := appendDigits(buffer[:0], v)
	return appendPointed(dst, digits, len(digits)-int(v.aux))
}

// appendPointed writes digits with a point after the first whole of them, and whatever zeros that takes.
func appendPointed(dst, digits []byte, whole int) []byte {
	switch {
	case whole >= len(digits):
		return appendZeros(append(dst, digits...), whole-len(digits))
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(appendZeros(append(dst, "0."...), -whole), digits...)
}

func appendZeros(dst []byte, count int) []byte {
	for range count {
		dst = append(dst, '0')
	}
	return dst
}

func parseNumeric(text string) (Value, error) {
	body, negative := cutSign(trimSpace(text))
	mantissa, exponentText, scientific := body, "", false
	if at := strings.IndexAny(body, "eE"); at >= 0 {
		mantissa, exponentText, scientific = body[:at], body[at+1:], true
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return parseSpecialNumeric(text)
	}
	scale := int64(len(fraction))
	if scientific {
		exponent, err := strconv.ParseInt(exponentText, 10, 30)
		if err != nil {
			return Null, ErrUnfamiliar
		}
		scale -= exponent
	}
	if scale >= 0 && scale <= maxScale && len(whole)+len(fraction) < len(powersOfTen) {
		coefficient := digitsValue(whole)*powersOfTen[len(fraction)] + digitsValue(fraction)
		if negative {
			coefficient = -coefficient
		}
		return OfDecimal(coefficient, int32(scale)), nil
	}
	digits := strings.TrimLeft(whole+fraction, "0")
	switch {
	case scale > maxScale || digits != "" && int64(len(digits))-scale > maxWholeDigits:
		return Null, errNumericOverflow
	case digits == "":
		return OfDecimal(0, int32(max(scale, 0))), nil
	}
	coefficient, _ := new(big.Int).SetString(digits, 10)
	if negative {
		coefficient.Neg(coefficient)
	}
	return OfBig(coefficient, int32(scale)), nil
}

func parseSpecialNumeric(text string) (Value, error) {
	switch strings.ToLower(trimSpace(text)) {
	case "nan":
		return NaN, nil
	case "inf", "+inf", "infinity", "+infinity":
		return Infinity, nil
	case "-inf", "-infinity":
		return NegativeInfinity, nil
	}
	return Null, invalidNumber("numeric", text)
}

// The sign field of a numeric's binary form.
const (
	signPositive         = 0x0000
	signNegative         = 0x4000
	signNaN              = 0xC000
	signInfinity         = 0xD000
	signNegativeInfinity = 0xF000
)

var specialSigns = [...]uint16{negativeInfinity: signNegativeInfinity, positiveInfinity: signInfinity, notANumber: signNaN}

// appendNumericBinary writes the count of base-10000 digits, the first one's weight, sign and scale, then the digits.
func appendNumericBinary(dst []byte, v Value) []byte {
	if v.Sign() == 0 || !v.IsFinite() {
		scale := uint64(v.aux)
		if !v.IsFinite() && !v.IsNaN() {
			scale = 32 // what PostgreSQL finds in the bits of an infinity's sign
		}
		return binary.BigEndian.AppendUint64(dst, uint64(specialSigns[v.special()])<<16|scale)
	}
	var buffer [20]byte
	digits := appendDigits(buffer[:0], v)
	weight, rest := FloorDiv(int64(len(digits))-1-int64(v.aux), 4)
	for digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	first := int(rest) - 3 // where the first group of four starts, at or before the first digit
	sign := uint64(signPositive)
	if v.Sign() < 0 {
		sign = signNegative
	}
	count := uint64(len(digits)-first+3) / 4
	dst = binary.BigEndian.AppendUint64(dst, count<<48|uint64(uint16(weight))<<32|sign<<16|uint64(v.aux))
	for start := first; start < len(digits); start += 4 {
		var group uint16
		for i := start; i < start+4; i++ {
			if group *= 10; i >= 0 && i < len(digits) {
				group += uint16(digits[i] - '0')
			}
		}
		dst = binary.BigEndian.AppendUint16(dst, group)
	}
	return dst
}

func parseNumericBinary(data []byte) (Value, error) {
	if len(data) < 8 || len(data) != 8+2*int(binary.BigEndian.Uint16(data)) {
		return Null, errBinaryFormat
	}
	weight := int32(int16(binary.BigEndian.Uint16(data[2:])))
	sign, scale := binary.BigEndian.Uint16(data[4:]), int32(binary.BigEndian.Uint16(data[6:]))
	switch {
	case sign == signNaN:
		return NaN, nil
	case sign == signInfinity:
		return Infinity, nil
	case sign == signNegativeInfinity:
		return NegativeInfinity, nil
	case sign != signPositive && sign != signNegative, scale > maxScale:
		return Null, errBinaryFormat
	}
	groups := data[8:]
	for i := 0; i < len(groups); i += 2 {
		if binary.BigEndian.Uint16(groups[i:]) > 9999 {
			return Null, errBinaryFormat
		}
	}
	// The digits are first read as a numeric whose scale may be negative, then brought to the stated one.
	v := groupsValue(groups)
	v.aux = 4 * (int32(len(groups)/2) - weight - 1)
	if v = RoundNumeric(v, scale, TowardZero); sign == signNegative {
		return NegateNumeric(v), nil
	}
	return v, nil
}

// groupsValue reads base-10000 digits as a whole number.
func groupsValue(groups []byte) Value {
	if len(groups) > 8 {
		half := len(groups) / 4 * 2
		high := groupsValue(groups[:half])
		high.aux = -2 * int32(len(groups)-half)
		low := groupsValue(groups[half:])
		if x, y, _, ok := aligned(high, low); ok && x+y >= 0 {
			return OfDecimal(x+y, 0)
		}
		return OfBig(new(big.Int).Add(high.bigAt(0), low.bigAt(0)), 0)
	}
	var n int64
	for i := 0; i < len(groups); i += 2 {
		n = n*10000 + int64(binary.BigEndian.Uint16(groups[i:]))
	}
	return OfDecimal(n, 0)
}
