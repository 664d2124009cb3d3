package dict

import (
	"bytes"
	"cmp"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
)

// ordering is the total order of a type's values: that of value.Compare if there is one, with twins side by side.
type ordering struct {
	t                value.Type
	sorted, integers bool
	one, other       []byte
}

func newOrdering(t value.Type) *ordering {
	return &ordering{t: t, sorted: t.HasOrder(), integers: HoldsInts(t)}
}

// loosely is 0 for values that are equal in SQL.
func (o *ordering) loosely(a, b value.Value) int {
	if o.integers {
		return cmp.Compare(a.Int(), b.Int())
	}
	if o.sorted {
		return value.Compare(o.t, a, b)
	}
	o.one, o.other = value.AppendKey(o.one[:0], o.t, a), value.AppendKey(o.other[:0], o.t, b)
	return bytes.Compare(o.one, o.other)
}

// strictly is 0 only for identical values.
func (o *ordering) strictly(a, b value.Value) int {
	if order := o.loosely(a, b); order != 0 || value.Identical(a, b) {
		return order
	}
	o.one, o.other = value.AppendStored(o.one[:0], a), value.AppendStored(o.other[:0], b)
	return bytes.Compare(o.one, o.other)
}

// ascending makes a dictionary from values that arrive in order, perhaps more than once.
type ascending struct {
	*ordering
	values column.Builder
	last   value.Value
	count  uint32
	twins  bool
}

func (a *ascending) add(v value.Value) (code uint32) {
	if a.count > 0 && a.loosely(a.last, v) == 0 {
		if value.Identical(a.last, v) {
			return a.count - 1
		}
		a.twins = true
	}
	a.values.Append(v)
	a.last = v
	a.count++
	return a.count - 1
}

func (a *ascending) finish(null bool) *Dictionary {
	return newDictionary(a.t, a.values.Finish(), null, a.twins)
}
