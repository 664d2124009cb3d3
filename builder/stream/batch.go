package stream

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/landed"
)

const (
	// A batch lands once it has so many cells or bytes of events. Its memory is kept for the next, so the largest
	// that there can be sets what a stream takes.
	batchCells = 1 << 19
	batchBytes = 8 << 20
	// keptText is how much of a reject is kept.
	keptText = 4 << 10
)

// batch is the records that have been read and have not landed.
type batch struct {
	decoder *Decoder
	columns int

	rows      value.Table // those past its length are NULLs, for use again
	bytes     int
	extent    catalog.Extent
	positions map[int32]catalog.Position
}

func (b *batch) width() int { return b.columns + landed.ExtraFields }

// room is how many more records the batch should take.
func (b *batch) room() int {
	if b.bytes >= batchBytes {
		return 0
	}
	return max(1, batchCells/b.width()) - len(b.rows)
}

func (b *batch) add(p kgo.FetchPartition) {
	if len(p.Records) == 0 {
		return
	} else if b.positions == nil {
		b.positions = map[int32]catalog.Position{}
	}
	last := p.Records[len(p.Records)-1]
	b.positions[p.Partition] = catalog.Position{Next: last.Offset + 1, End: max(last.Offset+1, p.LastStableOffset), Last: identify(last)}
	for _, record := range p.Records {
		if record.Attrs.IsControl() {
			continue
		}
		row := b.nextRow()
		extra := row[b.columns:]
		if err := b.decoder.Decode(record.Value, row); err != nil {
			clear(row)
			extra[landed.ReasonField] = printable(err.Error())
			if record.Value != nil {
				extra[landed.TextField] = printable(string(record.Value[:min(len(record.Value), keptText)]))
			}
			b.extent.Rejects++
		} else {
			at := row[b.decoder.time].Int()
			b.extent.Events, b.extent.Times = b.extent.Events+1, b.extent.Times.Hull(catalog.Range{From: at, To: at + 1})
		}
		extra[landed.PartitionField], extra[landed.OffsetField] = value.OfInt(int64(p.Partition)), value.OfInt(record.Offset)
		b.bytes += len(record.Value) + len(record.Key)
	}
}

func (b *batch) nextRow() []value.Value {
	if count := len(b.rows); count == cap(b.rows) {
		b.rows = slices.Clip(append(b.rows, value.NewTable(max(64, min(count, b.room())), b.width())...))[:count]
	}
	b.rows = b.rows[:len(b.rows)+1]
	return b.rows[len(b.rows)-1]
}

func (b *batch) reset() {
	for _, row := range b.rows {
		clear(row)
	}
	*b = batch{decoder: b.decoder, columns: b.columns, rows: b.rows[:0]}
}

func printable(text string) value.Value {
	return value.OfText(strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd"))
}
