package storage_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/measure"
)

func (f *fixture) passes(filter *storage.Filter, row []value.Value) bool {
	switch {
	case filter == nil:
		return true
	case filter.All != nil:
		return !slices.ContainsFunc(filter.All, func(part *storage.Filter) bool { return !f.passes(part, row) })
	case filter.Any != nil:
		return slices.ContainsFunc(filter.Any, func(part *storage.Filter) bool { return f.passes(part, row) })
	case filter.Set == nil:
		return termValue(filter.Expr, row[filter.Attribute]).IsTrue()
	}
	v, t := row[filter.Attribute], f.types[filter.Attribute]
	if v.IsNull() {
		return filter.Set.Null
	}
	return value.SetOf(t, value.Range{Low: v, High: v}).Within(t, *filter.Set)
}

func (f *fixture) keyOf(terms []storage.Term, values []value.Value) string {
	var key []byte
	for i, term := range terms {
		t := f.types[term.Attribute]
		if term.Expr != nil {
			t = term.Expr.Type
		}
		key = value.AppendKey(key, t, values[i])
	}
	return string(key)
}

// check compares a roll-up with the same one done row by row. live rows are added to the states afterwards.
func (f *fixture) check(rollup *storage.Rollup, rows, live value.Table) {
	f.Helper()
	groups := map[string]value.Table{}
	for _, row := range rows {
		var keys []value.Value
		for _, term := range rollup.Keys {
			keys = append(keys, termValue(term.Expr, row[term.Attribute]))
		}
		if key := f.keyOf(rollup.Keys, keys); f.passes(rollup.Filter, row) {
			groups[key] = append(groups[key], row)
		}
	}
	got, prepared, err := f.rollUp(rollup)
	must(f, err)
	if len(got) != len(groups) {
		f.Fatalf("%d groups, want %d", len(got), len(groups))
	}
	for _, row := range got {
		group := groups[f.keyOf(rollup.Keys, row)]
		for i, term := range rollup.Keys {
			if !slices.ContainsFunc(group, func(own []value.Value) bool {
				return value.Identical(row[i], termValue(term.Expr, own[term.Attribute]))
			}) {
				f.Fatalf("no row of a group has its key of %s", columns[term.Attribute].name)
			}
		}
		for i, aggregate := range rollup.Aggregates {
			m, v := f.cube.Measures[aggregate.Measure], row[len(rollup.Keys)+i]
			kept := slices.DeleteFunc(slices.Clone(group), func(row []value.Value) bool { return !f.passes(aggregate.Filter, row) })
			if m.Type().Is(value.State) {
				v, kept = f.withLive(m, v, prepared.NewState(i), live), append(kept, live...)
			}
			if got, want := f.show(m, v), f.show(m, f.aggregate(m, kept)); got != want {
				f.Fatalf("measure %d, a %s of %s, is %s; want %s", aggregate.Measure, m.Kind, columns[argsOf(m, nil)[0].Int()].name, got, want)
			}
		}
	}
}

// argsOf gives a measure's arguments in a row, or without a row the numbers of their columns.
func argsOf(m catalog.Measure, row []value.Value) (args []value.Value) {
	for _, arg := range m.Args {
		if args = append(args, value.OfInt(int64(arg.Index))); row != nil {
			args[len(args)-1] = row[arg.Index]
		}
	}
	if args == nil {
		return []value.Value{value.OfInt(0)}
	}
	return args
}

func (f *fixture) withLive(m catalog.Measure, stored value.Value, fresh measure.State, live value.Table) value.Value {
	if !stored.IsNull() && len(live) == 0 {
		return stored
	}
	for _, row := range live {
		must(f, fresh.Add(argsOf(m, row)...))
	}
	if !stored.IsNull() {
		must(f, fresh.Merge(stored.State().(measure.State)))
	}
	return value.OfState(fresh)
}

// plainSet is the state of a distinct count.
type plainSet struct {
	measure.State
	t       value.Type
	members map[string]value.Value
}

func (s plainSet) Add(args ...value.Value) error {
	if !args[0].IsNull() {
		s.members[string(value.AppendKey(nil, s.t, args[0]))] = args[0]
	}
	return nil
}

func (s plainSet) Finish(function string, _ ...value.Value) (value.Value, error) {
	if function == "values" {
		return value.OfArray(slices.Collect(maps.Values(s.members))), nil
	}
	return value.OfInt(int64(len(s.members))), nil
}

func (f *fixture) aggregate(m catalog.Measure, rows value.Table) value.Value {
	if m.Type().Is(value.State) {
		var state measure.State = plainSet{t: m.Args[0].Type, members: map[string]value.Value{}}
		if m.Kind != catalog.Distinct {
			state = measure.New(m)
		}
		return f.withLive(m, value.Null, state, rows)
	}
	var total value.Value
	if m.Kind == catalog.Count {
		total = value.OfInt(0)
	}
	for _, row := range rows {
		switch v := argsOf(m, row)[0]; {
		case v.IsNull():
		case m.Kind == catalog.Count:
			total = value.OfInt(total.Int() + 1)
		case m.Kind == catalog.Sum:
			total = f.add(total, v)
		case total.IsNull() || value.Compare(m.Type(), v, total) < 0 == (m.Kind == catalog.Min):
			total = v
		}
	}
	return total
}

func (f *fixture) add(total, v value.Value) value.Value {
	switch a, b := total.Span(), v.Span(); {
	case v.Kind() == value.KindFloat:
		return value.OfFloat(total.Float() + v.Float())
	case v.Kind() == value.KindInterval:
		return value.OfSpan(value.Span{Months: a.Months + b.Months, Days: a.Days + b.Days, Micros: a.Micros + b.Micros})
	case total.IsNull():
		total = value.OfDecimal(0, 0)
	}
	sum, err := value.AddNumeric(total, v)
	must(f, err)
	return sum
}

// show writes what a measure's value must have in common with any other right one.
func (f *fixture) show(m catalog.Measure, v value.Value) string {
	finish := func(function string, args ...value.Value) value.Value {
		result, err := v.State().(measure.State).Finish(function, args...)
		must(f, err)
		return result
	}
	keys := func(t value.Type, values ...value.Value) (keys []string) {
		for _, v := range values {
			keys = append(keys, fmt.Sprintf("%x", value.AppendKey(nil, t, v)))
		}
		return slices.Sorted(slices.Values(keys))
	}
	switch m.Kind {
	case catalog.Min, catalog.Max:
		return keys(m.Type(), v)[0]
	case catalog.Distinct:
		return fmt.Sprint(finish("count").Int(), keys(m.Args[0].Type, finish("values").Elements()...))
	case catalog.Histogram:
		return fmt.Sprint(keys(m.Args[0].Type, finish("percentile_disc", value.OfFloat(0.3)), finish("percentile_disc", value.OfFloat(0.9))))
	case catalog.Digest:
		v = finish("percentile_approx", value.OfFloat(0.4))
	case catalog.Moments:
		v = finish("var_samp")
	case catalog.HyperLogLog:
		v = finish("count")
	case catalog.TopN:
		var pairs []string
		for pair := range slices.Chunk(finish("top", value.OfInt(int64(m.Size))).Elements(), 2) {
			pairs = append(pairs, keys(m.Args[1].Type, pair[0])[0]+text(pair[1]))
		}
		return fmt.Sprint(slices.Sorted(slices.Values(pairs)))
	}
	return text(v)
}

func text(v value.Value) string {
	switch v.Kind() {
	case value.KindFloat:
		return fmt.Sprintf("%.6g", float32(v.Float())+0)
	case value.KindNumeric:
		return string(value.AppendText(nil, value.Numeric, v, &settings))
	}
	return fmt.Sprint(v.Kind(), v.Span())
}
