package clickhouse

import (
	"slices"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// lookup is a table to join by its key.
type lookup struct {
	storage.Lookup
	rows  []place
	byKey map[string]int
}

type place struct{ batch, row int32 }

func newLookup(spec storage.Lookup) (l *lookup, unique bool) {
	l = &lookup{Lookup: spec, byKey: map[string]int{}}
	var key []byte
	for i, batch := range spec.Rows {
		for row := range batch.Rows {
			if slices.ContainsFunc(spec.Primary, func(column int) bool { return batch.Columns[column].At(row).IsNull() }) {
				continue
			}
			key = key[:0]
			for _, column := range spec.Primary {
				key = value.AppendKey(key, batch.Columns[column].Type, batch.Columns[column].At(row))
			}
			if _, repeated := l.byKey[string(key)]; repeated {
				return nil, false
			}
			l.byKey[string(key)] = len(l.rows)
			l.rows = append(l.rows, place{int32(i), int32(row)})
		}
	}
	return l, true
}

// worker joins fact rows to the lookups, and sends their fields to the stage.
type worker struct {
	*loader
	block    chclient.Block // the fields, then the piece
	partners []int          // of the row at hand, by lookup; -1 for none
	key      []byte
	args     []value.Value
}

func (w *worker) add(index int, batch *value.Batch) error {
	p, before := w.pieces[index], w.block.Rows()
	for row := range batch.Rows {
		if !w.join(p, batch, row) {
			continue
		}
		for i := range w.fields {
			f := &w.fields[i]
			w.args = w.args[:0]
			for _, arg := range f.args {
				v, _ := w.at(arg, batch, row)
				w.args = append(w.args, v)
			}
			w.block[i].Append(f.of(w.args))
		}
		w.block[len(w.fields)].Append(value.OfInt(int64(index)))
	}
	p.staged.Add(int64(w.block.Rows() - before))
	size := 0
	for _, column := range w.block {
		size += column.Size()
	}
	if size < flushBytes {
		return w.ctx.Err()
	}
	return w.flush()
}

// join finds a row's partners, and reports whether the inner joins keep it.
func (w *worker) join(p *piece, batch *value.Batch, row int) (kept bool) {
	kept = true
	for i, l := range w.lookups {
		w.key = w.key[:0]
		hasNull := false
		for _, foreign := range l.Foreign {
			v, vector := w.at(foreign, batch, row)
			if hasNull = hasNull || v.IsNull(); !hasNull {
				w.key = value.AppendKey(w.key, vector.Type, v)
			}
		}
		partner, found := l.byKey[string(w.key)]
		if hasNull || !found {
			partner, kept = -1, kept && !l.Inner
			p.unmatched[i].Store(true)
			if !hasNull {
				p.orphaned[i].Store(true)
			}
		}
		w.partners[i] = partner
	}
	return kept
}

// at gives an input's value for a fact row, and unless that is NULL, the vector that holds it.
func (w *worker) at(in storage.Input, batch *value.Batch, row int) (value.Value, *value.Vector) {
	if in.Table > 0 {
		l, partner := w.lookups[in.Table-1], w.partners[in.Table-1]
		if partner < 0 {
			return value.Null, nil
		}
		batch, row = l.Rows[l.rows[partner].batch], int(l.rows[partner].row)
	}
	vector := &batch.Columns[in.Column]
	return vector.At(row), vector
}

func (w *worker) flush() error {
	if w.block.Rows() == 0 {
		return nil
	}
	err := w.entry.Insert(w.ctx, w.insertInto(w.stageOf(w.stageID), w.shardKey(w.attributes))+" VALUES", w.block, w.settings...)
	for _, column := range w.block {
		column.Reset()
	}
	return err
}
