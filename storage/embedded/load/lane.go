package load

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cubist-db/cubist/storage/embedded/build"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

// lane is the dictionaries and tables that some of the workers share. A worker locks one of them at a time.
type lane struct {
	*loader
	// gate is held for reading during a batch, and for writing during a flush.
	gate        sync.RWMutex
	coders      map[int]*coder // by attribute of the fact rows
	tables      [][]table      // by piece, and index into plan.fed
	bytes, rows atomic.Int64
}

type coder struct {
	sync.Mutex
	*dict.Builder
	bytes int
}

type table struct {
	sync.Mutex
	*kernel.Table // nil until it has a row
	bytes         int
}

func newLane(l *loader) *lane {
	n := &lane{loader: l}
	n.clear()
	return n
}

func (n *lane) clear() {
	n.coders, n.tables = map[int]*coder{}, make([][]table, n.Pieces)
	for _, attribute := range n.factAttributes {
		n.coders[attribute] = &coder{Builder: dict.NewBuilder(n.Cube.Attributes[attribute].Expr.Type)}
	}
	for piece := range n.tables {
		n.tables[piece] = make([]table, len(n.fed))
	}
	n.bytes.Store(0)
	n.rows.Store(0)
}

func (n *lane) has(piece int) bool { return n.tables[piece][0].Table != nil }

func (n *lane) memory() int64 { return build.TableMemory(n.Limits.Memory) / int64(n.inUse.Load()) }

func (n *lane) isFull() bool { return n.bytes.Load() > n.memory() }

// hardlyGroups reports whether a table has nearly a group for each row, so that a smaller one would do as well.
func (n *lane) hardlyGroups() bool {
	for fed := range n.fed {
		groups := 0
		for _, tables := range n.tables {
			if t := tables[fed].Table; t != nil {
				groups += t.Len()
			}
		}
		if 2*int64(groups) > n.rows.Load() {
			return true
		}
	}
	return false
}

func (n *lane) resize(known *int, now int) {
	n.bytes.Add(int64(now - *known))
	*known = now
}

// add takes a worker's rows, and spills if that fills the lane.
func (n *lane) add(w *worker, piece int) error {
	if err := n.feed(w, piece); err != nil || !n.isFull() {
		return err
	}
	n.gate.Lock()
	defer n.gate.Unlock()
	if !n.isFull() {
		return nil
	}
	apart := n.hardlyGroups()
	err := n.flush(n.ctx)
	if apart {
		// That table is most of the work, and only one worker at a time can fill or sort it.
		n.inUse.Store(int32(len(n.lanes)))
	}
	return err
}

func (n *lane) feed(w *worker, piece int) error {
	n.gate.RLock()
	defer n.gate.RUnlock()
	for _, attribute := range n.factAttributes {
		c, codes := n.coders[attribute], column.Resize(w.codes[attribute], w.rows)
		c.Lock()
		c.Add(w.read(n.Attributes[attribute]), codes)
		w.codes[attribute], w.sizes[attribute] = codes, c.Len()
		n.resize(&c.bytes, c.Size())
		c.Unlock()
	}
	n.rows.Add(int64(w.rows))
	tables := n.tables[piece]
	w.pending = w.pending[:0]
	for i := range tables {
		w.pending = append(w.pending, i)
	}
	for len(w.pending) > 0 {
		at := slices.IndexFunc(w.pending, func(i int) bool { return tables[i].TryLock() })
		if at < 0 {
			at = 0
			tables[w.pending[0]].Lock()
		}
		i := w.pending[at]
		w.pending = slices.Delete(w.pending, at, at+1)
		err := n.accumulate(w, &tables[i], n.fed[i])
		tables[i].Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *lane) accumulate(w *worker, t *table, s *shape) error {
	digits, sizes := w.keyOf(s)
	if t.Table == nil {
		t.Table = &kernel.Table{}
		t.Reset(sizes, build.DirectEntries/n.Pieces, n.measures)
	}
	t.Widen(sizes)
	t.Expect(sizes, n.memory()/int64(n.Pieces))
	groups := t.Assign(digits, column.Span(0, w.rows))
	for i, measure := range t.Measures {
		if err := measure.Add(groups, t.Len(), w.arguments[i]); err != nil {
			return err
		}
	}
	n.resize(&t.bytes, t.Size())
	return nil
}
