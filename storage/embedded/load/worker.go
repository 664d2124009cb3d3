package load

import (
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

// worker holds one batch of fact rows on its way into the tables.
type worker struct {
	*loader
	batch *value.Batch
	rows  int
	kept  []uint32 // the rows of the batch that the inner joins have left; nil for all

	classes   [][]uint32        // by lookup
	codes     map[int][]uint32  // by attribute of the fact rows
	sizes     map[int]int       // likewise: what those codes are below
	arguments [][]*value.Vector // by measure

	buffers map[storage.Input]*buffer
	encoded map[int]*value.Vector // by measure: the codes for a distinct count
	probe   probe
	keys    []*value.Vector
	list    []uint32
	pending []int
	digits  []kernel.Digit
	widths  []int
}

// buffer holds one input for the rows at hand.
type buffer struct {
	column.Buffer
	vector *value.Vector // nil until it is read
}

func (w *worker) prepare(l *loader) {
	*w = worker{
		loader: l, classes: make([][]uint32, len(l.lookups)), codes: map[int][]uint32{}, sizes: map[int]int{},
		arguments: make([][]*value.Vector, len(l.Measures)), buffers: map[storage.Input]*buffer{}, encoded: map[int]*value.Vector{},
	}
	for measure := range l.distinct {
		w.encoded[measure] = &value.Vector{}
	}
}

func (w *worker) choose(rows int, kept []uint32) {
	w.rows, w.kept = rows, kept
	for _, b := range w.buffers {
		b.vector = nil
	}
}

// read gives an input for the rows at hand.
func (w *worker) read(in storage.Input) *value.Vector {
	if in.Table == 0 && w.kept == nil {
		return &w.batch.Columns[in.Column]
	}
	b := w.buffers[in]
	if b == nil {
		b = &buffer{}
		w.buffers[in] = b
	}
	switch {
	case b.vector != nil:
	case in.Table == 0:
		b.vector = b.Pick(&w.batch.Columns[in.Column], w.kept)
	default:
		b.vector = b.Read(w.columnOf(in).values, column.List(w.classes[in.Table-1]))
	}
	return b.vector
}

// join finds each row's partners, notes what that proves, and drops the rows that an inner join does.
func (w *worker) join(batch *value.Batch, p *piece) {
	w.batch = batch
	w.choose(batch.Rows, nil)
	var dropping [][]uint32
	for i, l := range w.lookups {
		w.keys = w.keys[:0]
		for _, foreign := range l.Foreign {
			w.keys = append(w.keys, w.read(foreign))
		}
		w.classes[i] = column.Resize(w.classes[i], w.rows)
		l.index.find(w.keys, w.classes[i], &w.probe)
		first := slices.Index(w.classes[i], 0)
		if first < 0 {
			continue
		}
		p.unmatched[i].Store(true)
		for row := first; row < w.rows && !p.orphaned[i].Load(); row++ {
			if w.classes[i][row] == 0 && !hasNull(w.keys, row) {
				p.orphaned[i].Store(true)
			}
		}
		if l.Inner {
			dropping = append(dropping, w.classes[i])
		}
	}
	if dropping != nil {
		w.dropUnmatched(dropping)
	}
}

func (w *worker) dropUnmatched(inner [][]uint32) {
	kept := column.Resize(w.list, w.rows)[:0]
	for row := range w.rows {
		if !slices.ContainsFunc(inner, func(classes []uint32) bool { return classes[row] == 0 }) {
			kept = append(kept, uint32(row))
		}
	}
	for i, classes := range w.classes {
		w.classes[i] = column.Pick(classes, classes, kept)
	}
	w.list = kept
	w.choose(len(kept), kept)
}

func (w *worker) readArguments() error {
	for measure, inputs := range w.Measures {
		arguments := w.arguments[measure][:0]
		for _, in := range inputs {
			arguments = append(arguments, w.read(in))
		}
		if dictionary := w.distinct[measure]; dictionary != nil {
			codes, err := dictionary.Encode(arguments, w.rows, w.encoded[measure])
			if err != nil {
				return err
			}
			arguments = append(arguments[:0], codes)
		}
		w.arguments[measure] = arguments
	}
	return nil
}

// keyOf gives the digits of a shape for the rows at hand, and what each is below.
func (w *worker) keyOf(s *shape) ([]kernel.Digit, []int) {
	w.digits, w.widths = w.digits[:0], w.widths[:0]
	for _, d := range s.digits {
		if d.table == 0 {
			w.digits = append(w.digits, kernel.Digit{Codes: column.IntsOf(w.codes[d.attributes[0]])})
			w.widths = append(w.widths, w.sizes[d.attributes[0]])
		} else {
			w.digits = append(w.digits, kernel.Digit{Codes: column.IntsOf(w.classes[d.table-1]), Map: d.byClass})
			w.widths = append(w.widths, d.size)
		}
	}
	return w.digits, w.widths
}
