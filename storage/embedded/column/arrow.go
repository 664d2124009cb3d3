package column

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A field's metadata has its Form, Base and Scale under this key, unless all are zero.
const (
	encodingKey    = "cubist"
	encodingFormat = "form=%d base=%d scale=%d"
)

func (c *Column) arrowType() arrow.DataType {
	switch {
	case c.Form == Floats:
		return arrow.PrimitiveTypes.Float64
	case c.Form >= Texts && c.Ints.Width == 4:
		return arrow.BinaryTypes.Binary
	case c.Form >= Texts:
		return arrow.BinaryTypes.LargeBinary
	case c.Ints.Width == 1:
		return arrow.PrimitiveTypes.Uint8
	case c.Ints.Width == 2:
		return arrow.PrimitiveTypes.Uint16
	case c.Ints.Width == 4:
		return arrow.PrimitiveTypes.Uint32
	}
	return arrow.PrimitiveTypes.Int64
}

func (c *Column) arrowArray() arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(c.Ints.Data)}
	nulls := 0
	if c.Valid != nil {
		buffers[0], nulls = memory.NewBufferBytes(c.Valid), c.Rows-bitutil.CountSetBits(c.Valid, 0, c.Rows)
	}
	if c.Form >= Texts {
		buffers = append(buffers, memory.NewBufferBytes(c.Bytes))
	}
	return array.MakeFromData(array.NewData(c.arrowType(), c.Rows, buffers, nil, nulls, 0))
}

// WriteArrow writes columns of one length as an Arrow IPC file of one record batch.
func WriteArrow(w io.Writer, columns []*Column) error {
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for i, c := range columns {
		arrays[i] = c.arrowArray()
		fields[i] = arrow.Field{Name: strconv.Itoa(i), Type: c.arrowType(), Nullable: c.Valid != nil}
		if c.Form != Integers || c.Base != 0 {
			encoding := fmt.Sprintf(encodingFormat, c.Form, c.Base, c.Scale)
			fields[i].Metadata = arrow.NewMetadata([]string{encodingKey}, []string{encoding})
		}
	}
	schema := arrow.NewSchema(fields, nil)
	writer, err := ipc.NewFileWriter(w, ipc.WithSchema(schema))
	if err != nil {
		return err
	}
	if err := writer.Write(array.NewRecordBatch(schema, arrays, int64(columns[0].Rows))); err != nil {
		return err
	}
	return writer.Close()
}

// ReadArrow gives the columns that WriteArrow wrote. They share file, whose checksum must have been verified.
func ReadArrow(file []byte) (_ []*Column, err error) {
	defer func() { // Arrow's reader panics on what it does not expect
		if cause := recover(); cause != nil {
			err = fmt.Errorf("an Arrow file is malformed: %v", cause)
		}
	}()
	if !hasFlatSchema(file) {
		return nil, errors.New("an Arrow file has a schema that Cubist does not write")
	}
	reader, err := ipc.NewMappedFileReader(file, ipc.WithAllocator(noAllocator{memory.DefaultAllocator}))
	if err != nil {
		return nil, err
	}
	batch, err := reader.RecordBatchAt(0)
	if err != nil {
		return nil, err
	}
	columns := make([]*Column, batch.NumCols())
	for i, data := range batch.Columns() {
		c := &Column{Rows: data.Len()}
		if encoding, ok := batch.Schema().Field(i).Metadata.GetValue(encodingKey); ok {
			if _, err := fmt.Sscanf(encoding, encodingFormat, &c.Form, &c.Base, &c.Scale); err != nil {
				return nil, err
			}
		}
		c.share(data)
		columns[i] = c
	}
	return columns, nil
}

func (c *Column) share(data arrow.Array) {
	buffers, entries := data.Data().Buffers(), c.Rows
	if data.NullN() > 0 {
		c.Valid = buffers[0].Bytes()
	}
	if c.Form >= Texts {
		entries++
		if buffers[2] != nil {
			c.Bytes = buffers[2].Bytes()
		}
	}
	c.Ints.Width = data.DataType().Layout().Buffers[1].ByteWidth
	if entries > 0 {
		c.Ints.Data = buffers[1].Bytes()[:entries*c.Ints.Width]
	}
}
