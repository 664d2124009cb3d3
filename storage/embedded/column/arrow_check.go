package column

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// The slots in Arrow's File.fbs and Schema.fbs.
const (
	footerSchema                            = 6
	schemaFields, schemaMetadata            = 6, 8
	fieldType, fieldChildren, fieldMetadata = 8, 14, 16
)

// flatTypes are Int, FloatingPoint, Binary and LargeBinary.
var flatTypes = []byte{2, 3, 4, 19}

// hasFlatSchema reports whether a file's schema is of the kind that WriteArrow writes. Arrow's reader allocates for whatever
// lengths a schema claims, and running out of memory cannot be recovered from. This may panic as the reader does.
func hasFlatSchema(file []byte) bool {
	end := len(file) - 4 - len("ARROW1")
	footer := file[end-int(binary.LittleEndian.Uint32(file[end:])) : end : end]
	tableAt := func(at flatbuffers.UOffsetT) *flatbuffers.Table {
		return &flatbuffers.Table{Bytes: footer, Pos: at + flatbuffers.GetUOffsetT(footer[at:])}
	}
	length := func(t *flatbuffers.Table, slot flatbuffers.VOffsetT) int {
		if offset := t.Offset(slot); offset != 0 {
			return t.VectorLen(flatbuffers.UOffsetT(offset))
		}
		return 0
	}
	root := tableAt(0)
	schema := tableAt(root.Pos + flatbuffers.UOffsetT(root.Offset(footerSchema)))
	for i := range length(schema, schemaFields) {
		field := tableAt(schema.Vector(flatbuffers.UOffsetT(schema.Offset(schemaFields))) + flatbuffers.UOffsetT(4*i))
		if !slices.Contains(flatTypes, field.GetByteSlot(fieldType, 0)) || length(field, fieldChildren) > 0 || length(field, fieldMetadata) > 1 {
			return false
		}
	}
	return length(schema, schemaMetadata) == 0
}

// noAllocator refuses the buffers that only a compressed file would need.
type noAllocator struct{ memory.Allocator }

func (noAllocator) Allocate(int) []byte { panic("it is compressed") }
