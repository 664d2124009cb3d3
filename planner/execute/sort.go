package execute

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// sorter orders rows by some of their columns.
type sorter struct {
	keys     []sortKey
	settings value.Settings
}

type sortKey struct {
	position   int
	of         value.Type
	ranked     bool // only the source knows the order, so the column is replaced by ranks
	plainText  bool
	direction  int // 1 or -1
	nullsOrder int // what a NULL compares as with any value
}

// sorter adds to a row's expressions any of the keys that it lacks.
func (c *compiler) sorter(keys []tree.SortKey, exprs *[]*tree.Expr) (sorter, bool) {
	s := sorter{settings: c.env.Settings}
	for _, key := range keys {
		t := key.Expr.Type
		k := sortKey{of: t, ranked: !c.env.Schema.Orders(t), plainText: t.IsText() && !t.Is(value.Bpchar), direction: 1, nullsOrder: 1}
		switch {
		case !k.ranked:
			k.position = tree.Intern(exprs, key.Expr)
		case c.env.Schema.Equates(t):
			k.position, *exprs = len(*exprs), append(*exprs, key.Expr)
		default:
			return s, false
		}
		if key.Descending {
			k.direction = -1
		}
		if key.NullsFirst {
			k.nullsOrder = -1
		}
		s.keys = append(s.keys, k)
	}
	return s, true
}

// rank must be called before rows are compared.
func (s sorter) rank(run *Run, table value.Table) error {
	for _, key := range s.keys {
		if !key.ranked || len(table) < 2 {
			continue
		}
		ranks, err := run.Memo.ranks(run, key.of, columnOf(table, key.position), s.settings)
		if err != nil {
			return err
		}
		for i, row := range table {
			row[key.position] = ranks[i]
		}
	}
	return nil
}

func (s sorter) compare(a, b []value.Value) int {
	for i := range s.keys {
		key := &s.keys[i]
		x, y := &a[key.position], &b[key.position]
		var order int
		switch {
		case x.Kind() == value.KindInt && y.Kind() == value.KindInt:
			order = cmp.Compare(x.Int(), y.Int())
		case x.IsNull() && y.IsNull():
		case x.IsNull():
			return key.nullsOrder
		case y.IsNull():
			return -key.nullsOrder
		case key.plainText:
			order = strings.Compare(x.Text(), y.Text())
		default:
			order = value.Compare(key.of, *x, *y)
		}
		if order != 0 {
			return order * key.direction
		}
	}
	return 0
}

// sort orders the table. If only the first needed rows matter (-1 is all), it may drop others.
func (s sorter) sort(table value.Table, needed int64) value.Table {
	if len(s.keys) == 0 {
		return table
	}
	if needed > 0 && needed < int64(len(table))/4 {
		table = s.candidates(table, int(needed))
	}
	switch {
	case slices.IsSortedFunc(table, s.compare):
	case len(table) < packFrom:
		slices.SortFunc(table, s.compare)
	default:
		s.sortPacked(table)
	}
	return table
}

// candidates keeps at most twice the needed rows, among them the first.
func (s sorter) candidates(table value.Table, needed int) value.Table {
	kept := table[:0]
	var last []value.Value // the last row that is needed so far
	for _, row := range table {
		if last != nil && s.compare(row, last) >= 0 {
			continue
		}
		if kept = append(kept, row); len(kept) == 2*needed {
			slices.SortFunc(kept, s.compare)
			kept, last = kept[:needed], kept[needed-1]
		}
	}
	return kept
}
