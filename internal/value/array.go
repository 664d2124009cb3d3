package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

const (
	maxDimensions = 6
	int2VectorOID = 22
	oidVectorOID  = 30
)

// grid is an array of any shape. An empty one has no dimensions.
type grid struct {
	dimensions []pgtype.ArrayDimension
	elements   []Value
}

func listOf(v Value) grid {
	if len(v.Elements()) == 0 {
		return grid{}
	}
	return grid{dimensions: []pgtype.ArrayDimension{{Length: int32(len(v.Elements())), LowerBound: 1}}, elements: v.Elements()}
}

func (g grid) value(element Type, s *Settings) Value {
	if len(g.elements) == 0 || len(g.dimensions) == 1 && g.dimensions[0].LowerBound == 1 {
		return OfArray(g.elements)
	}
	return OfText(string(g.appendText(nil, element, s)))
}

// IsVector reports whether t is one of the catalog's arrays that count from 0 and print without braces.
func (t Type) IsVector() bool { return t.OID == int2VectorOID || t.OID == oidVectorOID }

func elementType(t Type) Type {
	if element, ok := t.Element(); ok {
		return element
	}
	return Text
}

func (g grid) appendText(dst []byte, element Type, s *Settings) []byte {
	if slices.ContainsFunc(g.dimensions, func(d pgtype.ArrayDimension) bool { return d.LowerBound != 1 }) {
		for _, d := range g.dimensions {
			dst = fmt.Appendf(dst, "[%d:%d]", d.LowerBound, d.LowerBound+d.Length-1)
		}
		dst = append(dst, '=')
	}
	return g.appendBraced(dst, element, s)
}

func (g grid) appendBraced(dst []byte, element Type, s *Settings) []byte {
	dst = append(dst, '{')
	for at := 0; at < len(g.elements); {
		if at > 0 {
			dst = append(dst, ',')
		}
		size := len(g.elements) / int(g.dimensions[0].Length)
		if len(g.dimensions) > 1 {
			dst = grid{dimensions: g.dimensions[1:], elements: g.elements[at : at+size]}.appendBraced(dst, element, s)
		} else {
			dst = appendElement(dst, element, g.elements[at], s)
		}
		at += size
	}
	return append(dst, '}')
}

var elementEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func appendElement(dst []byte, t Type, v Value, s *Settings) []byte {
	if v.IsNull() {
		return append(dst, "NULL"...)
	}
	start := len(dst)
	dst = AppendText(dst, t, v, s)
	text := dst[start:]
	if len(text) > 0 && !bytes.ContainsAny(text, `{},"\`+whiteSpace) && !bytes.EqualFold(text, []byte("null")) {
		return dst
	}
	escaped := elementEscapes.Replace(string(text))
	return append(append(append(dst[:start], '"'), escaped...), '"')
}

// arrayReader reads an array literal. Whatever is irregular gives ErrUnfamiliar.
type arrayReader struct {
	grid
	in      scanner
	element func(text string) (Value, error)
}

func parseArray(element Type, text string, s *Settings) (Value, error) {
	g, err := readGrid(text, func(text string) (Value, error) { return ParseText(element, text, s) })
	if err != nil {
		return Null, err
	}
	return g.value(element, s), nil
}

func readGrid(text string, element func(text string) (Value, error)) (grid, error) {
	r := arrayReader{in: scanner(trimSpace(text)), element: element}
	if r.in == "{}" {
		return grid{}, nil
	}
	for r.in.peek() == '[' {
		bounds, rest, _ := strings.Cut(string(r.in), "]")
		var low, high int32
		if _, err := fmt.Sscanf(bounds+"]", "[%d:%d]", &low, &high); err != nil || high < low {
			return grid{}, ErrUnfamiliar
		}
		r.dimensions, r.in = append(r.dimensions, pgtype.ArrayDimension{Length: high - low + 1, LowerBound: low}), scanner(rest)
	}
	depth := strings.Count(string(r.in[:len(r.in)-len(strings.TrimLeft(string(r.in), "={"+whiteSpace))]), "{")
	if depth == 0 || depth > maxDimensions || len(r.dimensions) > 0 && (len(r.dimensions) != depth || !r.in.skip('=')) {
		return grid{}, ErrUnfamiliar
	}
	for len(r.dimensions) < depth {
		r.dimensions = append(r.dimensions, pgtype.ArrayDimension{LowerBound: 1})
	}
	err := r.readBraced(r.dimensions)
	if err == nil && r.in != "" {
		err = ErrUnfamiliar
	}
	return r.grid, err
}

func (r *arrayReader) readBraced(dimensions []pgtype.ArrayDimension) (err error) {
	if !r.in.skip('{') {
		return ErrUnfamiliar
	}
	var count int32
	for ; count == 0 || r.in.skip(','); count++ {
		if r.in.spaces(); len(dimensions) > 1 {
			err = r.readBraced(dimensions[1:])
		} else {
			err = r.readElement()
		}
		if err != nil {
			return err
		}
		r.in.spaces()
	}
	if known := dimensions[0].Length; !r.in.skip('}') || known != 0 && known != count {
		return ErrUnfamiliar
	}
	dimensions[0].Length = count
	return nil
}

func (r *arrayReader) readElement() error {
	var text string
	if r.in.skip('"') {
		var unescaped []byte
		for ; !r.in.skip('"'); r.in = r.in[1:] {
			if r.in.skip('\\'); r.in == "" {
				return ErrUnfamiliar
			}
			unescaped = append(unescaped, r.in[0])
		}
		text = string(unescaped)
	} else {
		text = trimSpace(r.in.take(func(c byte) bool { return strings.IndexByte(`{},"\`, c) < 0 }))
		if strings.EqualFold(text, "null") {
			r.elements = append(r.elements, Null)
			return nil
		}
		if next := r.in.peek(); text == "" || next != ',' && next != '}' {
			return ErrUnfamiliar
		}
	}
	v, err := r.element(text)
	r.elements = append(r.elements, v)
	return err
}

// carriedSettings are those of the elements of an array that is carried as its text.
var carriedSettings = DefaultSettings("UTC")

// gridOf takes apart an array as a source gave it.
func gridOf(t Type, v Value) (grid, error) {
	if v.kind == KindArray {
		return listOf(v), nil
	}
	element, text := elementType(t), v.Text()
	if t.IsVector() {
		text = "{" + strings.ReplaceAll(text, " ", ",") + "}"
	}
	g, err := readGrid(text, func(text string) (Value, error) {
		if binarySize(element.OID) == 0 && !element.Is(Numeric) {
			return OfText(text), nil
		}
		return ParseText(element, text, &carriedSettings)
	})
	if t.IsVector() {
		g.dimensions = []pgtype.ArrayDimension{{Length: int32(len(g.elements))}}
	}
	return g, err
}

func appendArrayBinary(dst []byte, t Type, v Value) ([]byte, error) {
	g, err := gridOf(t, v)
	if err != nil {
		return dst, err
	}
	element := elementType(t)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(g.dimensions)))
	dst = binary.BigEndian.AppendUint32(dst, uint32(OfBool(slices.ContainsFunc(g.elements, Value.IsNull)).bits))
	dst = binary.BigEndian.AppendUint32(dst, element.OID)
	for _, d := range g.dimensions {
		dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(d.Length)), uint32(d.LowerBound))
	}
	for _, item := range g.elements {
		if dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF); item.IsNull() {
			continue
		}
		start := len(dst)
		if dst, err = AppendBinary(dst, &element, item); err != nil {
			return dst, err
		}
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, nil
}

func parseArrayBinary(t Type, data []byte) (Value, error) {
	element := elementType(t)
	if len(data) < 12 || binary.BigEndian.Uint32(data[8:]) != element.OID {
		return Null, errBinaryFormat
	}
	depth, data := int(readInt32(data)), data[12:]
	if depth < 0 || depth > maxDimensions || len(data) < 8*depth {
		return Null, errBinaryFormat
	}
	var g grid
	count := min(depth, 1)
	for range depth {
		d := pgtype.ArrayDimension{Length: readInt32(data), LowerBound: readInt32(data[4:])}
		g.dimensions, data = append(g.dimensions, d), data[8:]
		if count *= int(d.Length); d.Length < 0 || count > len(data)/4 {
			return Null, errBinaryFormat
		}
	}
	g.elements = make([]Value, count)
	for i := range g.elements {
		if len(data) < 4 || readInt32(data) < -1 || int(readInt32(data)) > len(data)-4 {
			return Null, errBinaryFormat
		}
		size := readInt32(data)
		if data = data[4:]; size < 0 {
			continue
		}
		var err error
		if g.elements[i], err = ParseBinary(element, data[:size]); err != nil {
			return Null, err
		}
		data = data[size:]
	}
	if len(data) > 0 {
		return Null, errBinaryFormat
	}
	if t.IsVector() {
		text := strings.Trim(string(g.appendBraced(nil, element, &carriedSettings)), "{}")
		return OfText(strings.ReplaceAll(text, ",", " ")), nil
	}
	return g.value(element, &carriedSettings), nil
}
