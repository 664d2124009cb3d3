package clickhouse

import (
	"slices"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// flushBytes is how much a worker gathers for one INSERT.
const flushBytes = 8 << 20

// worker joins fact rows to the lookups, and sends their fields to the stage. It takes a batch column by column.
type worker struct {
	*loader
	block    chclient.Block // the fields, then the piece
	partners [][]int32      // by lookup, for each row of the batch
	kept     []int32        // the rows that the inner joins keep
	ints     []int64
	key      rowKey
	args     []value.Value
}

func (w *worker) add(index int, batch *value.Batch) error {
	p := w.pieces[index]
	w.kept = w.kept[:0]
	for row := range batch.Rows {
		w.kept = append(w.kept, int32(row))
	}
	for i, l := range w.lookups {
		w.join(p, i, batch)
		if partners := w.partners[i]; l.Inner && slices.Contains(partners, 0) {
			w.kept = slices.DeleteFunc(w.kept, func(row int32) bool { return partners[row] == 0 })
		}
	}
	p.staged.Add(int64(len(w.kept)))
	w.ints = slices.Grow(w.ints[:0], len(w.kept))[:len(w.kept)]
	for i := range w.fields {
		w.fill(w.block[i], &w.fields[i], batch)
	}
	for i := range w.ints {
		w.ints[i] = int64(index)
	}
	w.block[len(w.fields)].AppendInts(w.ints)
	size := 0
	for _, column := range w.block {
		size += column.Size()
	}
	if size < flushBytes {
		return w.ctx.Err()
	}
	return w.flush()
}

// integers gives an input's values if it is a column of the batch that has only integers, and otherwise nil.
func integers(in storage.Input, batch *value.Batch) []int64 {
	if in.Table > 0 || batch.Columns[in.Column].Type.Is(value.Numeric) || slices.Contains(batch.Columns[in.Column].Nulls, true) {
		return nil
	}
	return batch.Columns[in.Column].Ints
}

// join finds the partners in one lookup. The proofs cover all rows, also those that an earlier join has dropped.
func (w *worker) join(p *piece, index int, batch *value.Batch) {
	l, partners := w.lookups[index], slices.Grow(w.partners[index][:0], batch.Rows)[:batch.Rows]
	w.partners[index] = partners
	var unmatched, orphaned bool
	if keys := integers(l.Foreign[0], batch); keys != nil && l.dense != nil {
		for row := range partners {
			partners[row] = l.findInteger(keys[row])
		}
		unmatched = slices.Contains(partners, 0)
		orphaned = unmatched
	} else {
		for row := range partners {
			w.key.reset()
			for _, foreign := range l.Foreign {
				w.key.add(w.at(foreign, batch, row))
			}
			if partners[row] = l.find(&w.key); partners[row] == 0 {
				unmatched, orphaned = true, orphaned || !w.key.hasNull
			}
		}
	}
	if unmatched {
		p.unmatched[index].Store(true)
	}
	if orphaned {
		p.orphaned[index].Store(true)
	}
}

// fill adds a field of the kept rows to its column.
func (w *worker) fill(column *chclient.Column, f *field, batch *value.Batch) {
	if f.codes != nil {
		partners := w.partners[f.args[0].Table-1]
		for i, row := range w.kept {
			w.ints[i] = int64(f.codes[partners[row]])
		}
		column.AppendInts(w.ints)
		return
	}
	if ints := integers(f.args[0], batch); f.plain && ints != nil {
		for i, row := range w.kept {
			w.ints[i] = ints[row]
		}
		column.AppendInts(w.ints)
		return
	}
	for _, row := range w.kept {
		w.args = w.args[:0]
		for _, arg := range f.args {
			v, _ := w.at(arg, batch, int(row))
			w.args = append(w.args, v)
		}
		column.Append(f.of(w.args))
	}
}

// at gives an input's value for a fact row, and unless that is NULL, its type.
func (w *worker) at(in storage.Input, batch *value.Batch, row int) (value.Value, *value.Type) {
	if in.Table > 0 {
		return w.lookups[in.Table-1].at(in.Column, w.partners[in.Table-1][row])
	}
	vector := &batch.Columns[in.Column]
	return vector.At(row), &vector.Type
}

func (w *worker) flush() error {
	if w.block.Rows() == 0 {
		return nil
	}
	err := w.entry.Insert(w.ctx, w.staging+" VALUES", w.block, w.settings...)
	for _, column := range w.block {
		column.Reset()
	}
	return err
}
