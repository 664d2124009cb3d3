package query

import (
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/accum"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/intern"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

// fill turns the workspace's groups into values.
func (p *prepared) fill(result *storage.Result, w *workspace, spaces []*keySpace, sizes []int) error {
	table, count := &w.Table, w.Len()
	w.codes, w.keys = column.Resize(w.codes, len(spaces)), column.Resize(w.keys, len(spaces)*count)
	codes := w.codes
	for i := range codes {
		w.Digits(w.keys[i*count:][:count], i, 0)
		codes[i] = column.IntsOf(w.keys[i*count:][:count])
	}
	if slices.ContainsFunc(spaces, func(space *keySpace) bool { return !space.exact() }) {
		var err error
		if table, err = p.mergeByValue(table, spaces, codes); err != nil {
			return err
		}
		count = table.Len()
	}
	var order []uint32
	if lead := p.leading; lead != nil && lead.Count < count/4 {
		order = accum.Leaders(table.Measures, lead.Aggregate, lead.Descending, lead.Count)
	}
	if order != nil {
		count = len(order)
	}
	columns := len(spaces) + len(p.measures)
	for _, space := range spaces {
		result.Held += count * space.copiedBytes()
	}
	switch {
	case int64(result.Held+count*value.RowBytes(columns)) > p.memory:
		return storage.ErrMemory
	case order != nil:
	case count > sortedGroups:
		order = w.sorter.Sort(nil, sizes, count)
	default:
		order = w.sorter.Sort(codes, sizes, count)
	}
	result.Rows, result.Loan = value.BorrowTable(count, columns)
	// A batch at a time, so that the rows stay in the cache while their columns are filled.
	for start := 0; start < count; start += kernel.BatchRows / 4 {
		end := min(count, start+kernel.BatchRows/4)
		some, groups := result.Rows[start:end], order[start:end]
		w.digits = column.Resize(w.digits, len(groups))
		for i, space := range spaces {
			column.Get(w.digits, codes[i], column.List(groups), 0)
			space.fill(some, i, w.digits)
		}
		for i, measure := range table.Measures {
			if err := measure.Finish(groups, some, len(spaces)+i); err != nil {
				return err
			}
		}
	}
	return nil
}

// mergeByValue merges groups whose keys are equal although their numbers differ. It moves the codes of the first of each
// kind to the front, so that a result is spelled as one of its own cells is.
func (p *prepared) mergeByValue(table *kernel.Table, spaces []*keySpace, codes []column.Ints) (*kernel.Table, error) {
	var kinds intern.Bytes
	var key []byte
	var firsts []uint32
	kindOf := make([]uint32, table.Len())
	for group := range kindOf {
		key = key[:0]
		for i, space := range spaces {
			key = value.AppendKey(key, p.keys[i].views[0].values.Type, space.value(uint32(codes[i].At(group))))
		}
		if kindOf[group] = kinds.Add(key); int(kindOf[group]) == len(firsts) {
			firsts = append(firsts, uint32(group))
		}
	}
	if len(firsts) == table.Len() {
		return table, nil
	}
	for i := range codes {
		kept := make([]uint32, len(firsts))
		column.Get(kept, codes[i], column.List(firsts), 0)
		codes[i] = column.IntsOf(kept)
	}
	merged, digits := &kernel.Table{}, []kernel.Digit{{Codes: column.IntsOf(kindOf)}}
	merged.Reset([]int{len(firsts)}, 2*len(firsts), p.measures)
	return merged, merged.AbsorbAs(table, func(start, end int) []uint32 { return merged.Assign(digits, column.Span(start, end)) })
}
