package driver

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// DuckDB counts from 1970, and PostgreSQL from 2000.
const (
	epochDays   = 10957
	epochMicros = epochDays * 86400_000_000
)

// The layouts of DuckDB's C interface.
type (
	int128 struct {
		low  uint64
		high int64
	}
	listEntry struct{ offset, length uint64 }
	// stringCell holds up to inlineBytes in place of the prefix and the address. It has no pointer field, since those
	// bytes must never look like one to Go's collector.
	stringCell struct {
		length uint32
		bytes  [inlineBytes]byte
	}
)

const inlineBytes = 12

// text borrows the cell's bytes.
func (c *stringCell) text() string {
	if c.length <= inlineBytes {
		return unsafe.String(&c.bytes[0], c.length)
	}
	return unsafe.String(*(**byte)(unsafe.Pointer(&c.bytes[4])), c.length)
}

func (n int128) fits() bool { return n.high == int64(n.low)>>63 }

func (n int128) big() *big.Int {
	whole := big.NewInt(n.high)
	return whole.Lsh(whole, 64).Add(whole, new(big.Int).SetUint64(n.low))
}

// vector is one of DuckDB's flat vectors, seen as values of a PostgreSQL type.
type vector struct {
	typ     value.Type
	storage duckdb.Type // for a decimal, that of its coefficient
	scale   int32
	width   int     // of a cell; 0 for a type that is not read
	element *vector // of a list

	handle   duckdb.Vector
	data     unsafe.Pointer
	validity unsafe.Pointer // nil if no row is NULL
}

func newVector(handle duckdb.Vector, typ value.Type) *vector {
	logical := duckdb.VectorGetColumnType(handle)
	defer duckdb.DestroyLogicalType(&logical)
	v := &vector{typ: typ, storage: duckdb.GetTypeId(logical)}
	switch v.storage {
	case duckdb.TypeDecimal:
		v.storage, v.scale = duckdb.DecimalInternalType(logical), int32(duckdb.DecimalScale(logical))
	case duckdb.TypeList:
		element, _ := typ.Element()
		v.element = newVector(duckdb.ListVectorGetChild(handle), element)
	}
	v.width = cellWidths[v.storage]
	v.point(handle)
	return v
}

// point moves v to another vector of the same type.
func (v *vector) point(handle duckdb.Vector) {
	v.handle, v.data, v.validity = handle, duckdb.VectorGetData(handle), duckdb.VectorGetValidity(handle)
	if v.element != nil {
		v.element.point(duckdb.ListVectorGetChild(handle))
	}
}

func cell[T any](v *vector, row int) *T {
	var zero T
	return (*T)(unsafe.Add(v.data, uintptr(row)*unsafe.Sizeof(zero)))
}

func (v *vector) isNull(row int) bool {
	return v.validity != nil && *(*uint64)(unsafe.Add(v.validity, row/64*8))>>(row%64)&1 == 0
}

// at reads a value that owns its text.
func (v *vector) at(row int) (value.Value, error) {
	if v.isNull(row) || v.storage == duckdb.TypeSQLNull {
		return value.Null, nil
	}
	switch v.storage {
	case duckdb.TypeBoolean, duckdb.TypeTinyInt:
		return v.number(int64(*cell[int8](v, row))), nil
	case duckdb.TypeSmallInt:
		return v.number(int64(*cell[int16](v, row))), nil
	case duckdb.TypeInteger:
		return v.number(int64(*cell[int32](v, row))), nil
	case duckdb.TypeBigInt, duckdb.TypeTime:
		return v.number(*cell[int64](v, row)), nil
	case duckdb.TypeHugeInt:
		if n := *cell[int128](v, row); n.fits() {
			return v.number(int64(n.low)), nil
		} else if v.typ.Is(value.Numeric) {
			return value.OfBig(n.big(), v.scale), nil
		}
	case duckdb.TypeFloat:
		return value.OfFloat(float64(*cell[float32](v, row))), nil
	case duckdb.TypeDouble:
		return value.OfFloat(*cell[float64](v, row)), nil
	case duckdb.TypeDate:
		return value.OfInt(fromEpoch(int64(*cell[int32](v, row)), math.MaxInt32, epochDays)), nil
	case duckdb.TypeTimestamp, duckdb.TypeTimestampTZ:
		return value.OfInt(fromEpoch(*cell[int64](v, row), math.MaxInt64, epochMicros)), nil
	case duckdb.TypeInterval:
		return value.OfSpan(*cell[value.Span](v, row)), nil
	case duckdb.TypeVarchar, duckdb.TypeBlob:
		text := cell[stringCell](v, row).text()
		if v.typ.Is(value.Numeric) {
			return value.ParseText(value.Numeric, text, nil)
		}
		return value.OfText(strings.Clone(text)), nil
	case duckdb.TypeList:
		return v.list(*cell[listEntry](v, row))
	}
	return value.Null, sqlerr.Unsupported("a result of type %s is not supported here", v.typ)
}

func (v *vector) number(n int64) value.Value {
	switch {
	case v.typ.Is(value.Numeric):
		return value.OfDecimal(n, v.scale)
	case IsIdentifier(v.typ):
		return value.OfText(strconv.FormatInt(n, 10))
	}
	return value.OfInt(n)
}

// IsIdentifier reports whether t is one of the catalog's unsigned types: a number in DuckDB, and its digits in Go.
func IsIdentifier(t value.Type) bool {
	info := t.Info()
	return t.OID == pgtype.OIDOID || t.OID == pgtype.XIDOID || info != nil && info.Category == 'N' && strings.HasPrefix(info.Name, "reg")
}

// IsVector reports whether t is int2vector or oidvector: a list in DuckDB, and numbers with spaces between in Go.
func IsVector(t value.Type) bool {
	element, isArray := t.Element()
	array, _ := element.Array()
	return isArray && !array.Is(t)
}

func (v *vector) list(entry listEntry) (value.Value, error) {
	elements := make([]value.Value, entry.length)
	for i := range elements {
		var err error
		if elements[i], err = v.element.at(int(entry.offset) + i); err != nil {
			return value.Null, err
		}
	}
	if !IsVector(v.typ) {
		return value.OfArray(elements), nil
	}
	words := make([]string, len(elements))
	for i, element := range elements {
		words[i] = string(value.AppendText(nil, v.element.typ, element, nil))
	}
	return value.OfText(strings.Join(words, " ")), nil
}

func fromEpoch(n, infinity, epoch int64) int64 {
	switch n {
	case infinity:
		return math.MaxInt64
	case -infinity:
		return math.MinInt64
	}
	return n - epoch
}

// chunk is a run of rows in DuckDB's vectors.
type chunk struct {
	data    duckdb.DataChunk
	rows    int
	columns []*vector
}

// load finds the vectors of data, and reports whether there is any.
func (c *chunk) load(data duckdb.DataChunk, types []value.Type) bool {
	if c.data = data; data.Ptr == nil {
		return false
	}
	c.rows = int(duckdb.DataChunkGetSize(c.data))
	for i, typ := range types {
		handle := duckdb.DataChunkGetVector(c.data, duckdb.IdxT(i))
		if i == len(c.columns) {
			c.columns = append(c.columns, newVector(handle, typ))
		} else {
			c.columns[i].point(handle)
		}
	}
	return true
}

func (c *chunk) read(into []value.Value, row int) (err error) {
	for i, column := range c.columns {
		if into[i], err = column.at(row); err != nil {
			return err
		}
	}
	return nil
}

func (c *chunk) release() {
	if c.rows = 0; c.data.Ptr != nil {
		duckdb.DestroyDataChunk(&c.data)
	}
}
