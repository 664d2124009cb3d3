package postgres

import (
	"encoding/binary"
	"unsafe"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	batchRows  = 2048
	batchBytes = 4 << 20 // of text, so that wide rows make shorter batches
)

// batcher turns rows of fields into batches, reusing its memory from one to the next.
type batcher struct {
	columns []column
	text    []byte // what the batch's strings point into
	batch   value.Batch
	consume func(*value.Batch) error
}

// form says how a column's fields are read, and where they are kept.
type form uint8

const (
	formInteger form = iota // a big-endian number that is the value itself
	formInt                 // any other KindInt
	formFloat
	formText
	formValue
)

type column struct {
	t       value.Type
	form    form
	size    int // of a field, if that is fixed
	hasNull bool
	nulls   []bool
	ints    []int64
	floats  []float64
	texts   []string
	values  []value.Value
}

func newBatcher(q *tree.Query, consume func(*value.Batch) error) *batcher {
	b := &batcher{consume: consume, batch: value.Batch{Columns: make([]value.Vector, len(q.Targets))}}
	for _, target := range q.Targets {
		b.columns = append(b.columns, newColumn(target.Expr.Type))
	}
	return b
}

func newColumn(t value.Type) column {
	c := column{t: t, size: int(t.Size()), nulls: make([]bool, batchRows), ints: make([]int64, batchRows)}
	switch {
	case t.IsInteger(), t.Is(value.Time), t.Is(value.Timestamp), t.Is(value.Timestamptz):
		c.form = formInteger
	case t.Is(value.Bool), t.Is(value.Date):
		c.form = formInt
	case t.IsFloat():
		c.form, c.floats = formFloat, make([]float64, batchRows)
	case t.IsText(), !value.HasBinary(t):
		c.form, c.texts = formText, make([]string, batchRows)
	default:
		c.form, c.values = formValue, make([]value.Value, batchRows)
	}
	return c
}

func (b *batcher) add(fields [][]byte) error {
	row := b.batch.Rows
	for i := range b.columns {
		c, field := &b.columns[i], fields[i]
		c.nulls[row] = field == nil
		switch {
		case field == nil:
			c.hasNull = true
			c.set(row, value.Null)
		case c.form == formInteger && len(field) == c.size:
			c.ints[row] = signed(field)
		case c.form == formText:
			// If this moves b.text, the earlier strings keep the old copy alive.
			b.text = append(b.text, field...)
			c.texts[row] = unsafe.String(unsafe.SliceData(b.text[len(b.text)-len(field):]), len(field))
		default:
			v, err := value.ParseBinary(c.t, field)
			if err != nil {
				return sqlerr.From(err)
			}
			c.set(row, v)
		}
	}
	if b.batch.Rows++; b.batch.Rows == batchRows || len(b.text) > batchBytes {
		return b.flush()
	}
	return nil
}

func signed(field []byte) int64 {
	switch len(field) {
	case 2:
		return int64(int16(binary.BigEndian.Uint16(field)))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(field)))
	}
	return int64(binary.BigEndian.Uint64(field))
}

func (c *column) set(row int, v value.Value) {
	switch c.form {
	case formInteger, formInt:
		c.ints[row] = v.Int()
	case formFloat:
		c.floats[row] = v.Float()
	case formText:
		c.texts[row] = v.Text()
	case formValue:
		c.values[row] = v
	}
}

// flush hands over the rows that have been added, if there are any.
func (b *batcher) flush() error {
	if b.batch.Rows == 0 {
		return nil
	}
	for i := range b.columns {
		b.batch.Columns[i] = b.columns[i].vector(b.batch.Rows)
	}
	err := b.consume(&b.batch)
	b.batch.Rows, b.text = 0, b.text[:0]
	return err
}

func (c *column) vector(rows int) value.Vector {
	v := value.Vector{Type: c.t}
	if c.hasNull {
		v.Nulls, c.hasNull = c.nulls[:rows], false
	}
	switch c.form {
	case formInteger, formInt:
		v.Ints = c.ints[:rows]
	case formFloat:
		v.Floats = c.floats[:rows]
	case formText:
		v.Texts = c.texts[:rows]
	case formValue:
		if scale, ok := c.coefficients(rows); ok {
			v.Ints, v.Scale = c.ints[:rows], scale
		} else {
			v.Values = c.values[:rows]
		}
	}
	return v
}

// coefficients fills c.ints, if the values are numerics that all fit and have one scale.
func (c *column) coefficients(rows int) (scale int32, ok bool) {
	seen := false
	for row, v := range c.values[:rows] {
		coefficient, own, small := v.Decimal()
		if !v.IsNull() {
			if !small || seen && own != scale {
				return 0, false
			}
			scale, seen = own, true
		}
		c.ints[row] = coefficient
	}
	return scale, c.t.Is(value.Numeric)
}
