package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// mapping is a term's value for each raw value that the segments have in one column. ClickHouse never evaluates a user's
// expression: it is sent the outcome, as a set of raw values or as a number for each.
type mapping struct {
	column string
	spec   string
	raws   []value.Value // ascending, with any NULL last
	values []value.Value
	t      value.Type // of the values
}

// maxCachedRows bounds one list that is kept.
const maxCachedRows = 1 << 18

// distinctRows gives the different raw values of some attributes, in order. The caller must not change them.
func (s *store) distinctRows(ctx context.Context, l *layout, segments []*catalog.Segment, attributes ...int) (rows value.Table, err error) {
	readings, err := s.smallestReadings(l, segments, attributes...)
	if err != nil || len(readings) == 0 {
		return nil, err
	}
	names := attributeNames(attributes)
	relation, where := s.union(readings, slices.Compact(slices.Clone(names)), "")
	sql := fmt.Sprintf("SELECT %s FROM %s%s GROUP BY %[1]s ORDER BY %[1]s", list(names), s.everywhere(relation), where)
	if rows, known := s.lists.Get(sql); known {
		return rows, nil
	}
	err = s.read(ctx, readings, func() (time.Duration, error) {
		rows, err = s.entry.Rows(ctx, sql)
		return 0, err
	})
	if err == nil && len(rows) <= maxCachedRows {
		s.lists.Add(sql, rows)
	}
	return rows, err
}

func (p *preparer) mappingOf(ctx context.Context, term storage.Term) (*mapping, error) {
	attribute, stored := &p.cube.Attributes[term.Attribute], term.Attribute
	if attribute.Snapshot {
		stored = attribute.Hosts[0]
	}
	rows, err := p.distinctRows(ctx, p.layout, p.segments, stored)
	if err != nil {
		return nil, err
	}
	m := &mapping{column: p.use(attributeName(stored)), spec: p.codecs[stored].spec, t: attribute.Expr.Type}
	for _, row := range rows {
		m.raws = append(m.raws, row[0])
	}
	if m.values, err = p.codecs[stored].decodeAll(slices.Clone(m.raws)); err == nil && attribute.Snapshot {
		err = p.throughSnapshot(ctx, attribute, m.values)
	}
	if err == nil && term.Expr != nil {
		m.t = term.Expr.Type
		m.values, err = p.evaluate(ctx, term.Expr, m.values)
	}
	return m, err
}

// throughSnapshot replaces values of a derived column's host by those of the column.
func (p *preparer) throughSnapshot(ctx context.Context, attribute *catalog.Attribute, hosts []value.Value) error {
	lookup, key, wanted, err := p.cube.SnapshotFor(attribute)
	if err != nil {
		return err
	}
	l := layoutOf(lookup)
	rows, err := p.distinctRows(ctx, l, lookup.Segments, key, wanted)
	if err != nil {
		return err
	}
	hostType, keyType := p.codecs[attribute.Hosts[0]].t, l.codecs[key].t
	if on := p.cube.Model.Joins[attribute.Expr.Rel-2].On; len(on) > 0 && len(on[0].Args) > 0 && on[0].Args[0].Type.Is(value.Bpchar) {
		hostType, keyType = value.Bpchar, value.Bpchar
	}
	keyOf := func(t value.Type, v value.Value) string {
		if t.IsInteger() {
			v = value.OfDecimal(v.Int(), 0) // the other side may be a numeric
		}
		return string(value.AppendKey(nil, t, v))
	}
	byKey := make(map[string]value.Value, len(rows))
	for _, row := range rows {
		v, err := l.codecs[key].decode(row[0])
		if err != nil {
			return err
		}
		if !v.IsNull() {
			byKey[keyOf(keyType, v)] = row[1]
		}
	}
	for i, host := range hosts {
		if !host.IsNull() {
			hosts[i] = byKey[keyOf(hostType, host)]
		}
	}
	_, err = l.codecs[wanted].decodeAll(hosts)
	return err
}

// known counts the raw values that are not NULL.
func (m *mapping) known() int {
	if last := len(m.raws) - 1; last >= 0 && m.raws[last].IsNull() {
		return last
	}
	return len(m.raws)
}

func (m *mapping) valueOf(raw value.Value) (value.Value, error) {
	index, found := m.known(), m.known() < len(m.raws)
	if !raw.IsNull() {
		index, found = slices.BinarySearchFunc(m.raws[:index], raw, compareRaw)
	}
	if !found {
		return value.Null, fmt.Errorf("a cuboid in ClickHouse has a value in %s that its segment's other cuboids lack", m.column)
	}
	return m.values[index], nil
}

// groupKey gives an expression that is the same for cells whose values are equal.
func (m *mapping) groupKey() string {
	numbers, numberOf := make([]value.Value, len(m.values)), map[string]int64{}
	var key []byte
	for i, v := range m.values {
		if key = value.AppendKey(key[:0], m.t, v); numberOf[string(key)] == 0 {
			numberOf[string(key)] = int64(len(numberOf)) + 1
		}
		numbers[i] = value.OfInt(numberOf[string(key)])
	}
	if len(numberOf) == len(numbers) || m.known() == 0 {
		return m.column
	}
	column, from, to := m.column, m.raws[:m.known()], numbers[:m.known()]
	// A coarser grain of time takes one entry for each run, rather than for each value.
	var starts, runs []value.Value
	for i, number := range to {
		if i == 0 || number.Int() != to[i-1].Int() {
			starts, runs = append(starts, from[i]), append(runs, number)
		}
	}
	if from[0].Kind() == value.KindInt && 2*len(runs) < len(to) {
		column, from, to = "roundDown("+column+", "+chclient.Array(starts, m.spec)+")", starts, runs
	}
	return fmt.Sprintf("if(isNull(%s), %d, transform(%s, %s, %s, toUInt32(0)))",
		m.column, numbers[len(numbers)-1].Int(), column, chclient.Array(from, m.spec), chclient.Array(to, "UInt32"))
}

// maxRanges is the most runs of raw values that are written as ranges rather than listed.
const maxRanges = 16

// where gives the condition that a cell's value passes a test.
func (m *mapping) where(passes func(value.Value) bool) string {
	var runs, each value.Set
	follows := false
	for i, raw := range m.raws {
		switch passed := passes(m.values[i]); {
		case raw.IsNull():
			runs.Null, each.Null = passed, passed
		case !passed:
			follows = false
		default:
			each.Ranges = append(each.Ranges, value.Range{Low: raw, High: raw})
			if !follows {
				runs.Ranges = append(runs.Ranges, value.Range{Low: raw})
			}
			runs.Ranges[len(runs.Ranges)-1].High, follows = raw, true
		}
	}
	if len(runs.Ranges) > maxRanges {
		runs = each
	}
	return membership(m.column, m.spec, runs)
}

// membership gives the condition that a column is in a set of raw values. It may be NULL rather than false.
func membership(column, spec string, set value.Set) string {
	var terms []string
	var points []value.Value
	bound := func(operator string, v value.Value, open bool) []string {
		if v.IsNull() {
			return nil
		} else if !open {
			operator += "="
		}
		return []string{column + " " + operator + " " + chclient.Literal(v, spec)}
	}
	for _, r := range set.Ranges {
		if !r.Low.IsNull() && !r.High.IsNull() && compareRaw(r.Low, r.High) == 0 {
			points = append(points, r.Low)
		} else {
			terms = append(terms, cmp.Or(strings.Join(slices.Concat(bound(">", r.Low, r.LowOpen), bound("<", r.High, r.HighOpen)), " AND "), "isNotNull("+column+")"))
		}
	}
	switch {
	case len(points) == 1:
		terms = append(terms, column+" = "+chclient.Literal(points[0], spec))
	case len(points) > 1:
		if spec == "Int16" || spec == "Int32" {
			spec = "Int64" // a query's constants may be wider than the column
		}
		terms = append(terms, column+" IN "+chclient.Array(points, spec))
	}
	if set.Null {
		terms = append(terms, "isNull("+column+")")
	}
	return "(" + cmp.Or(strings.Join(terms, " OR "), "0") + ")"
}

// condition gives a filter's SQL.
func (p *preparer) condition(ctx context.Context, f *storage.Filter) (string, error) {
	if f == nil {
		return "", nil
	}
	if f.All == nil && f.Any == nil {
		return p.test(ctx, f)
	}
	filters, connective, neutral := f.All, " AND ", "1"
	if f.All == nil {
		filters, connective, neutral = f.Any, " OR ", "0"
	}
	terms := make([]string, len(filters))
	for i, filter := range filters {
		term, err := p.condition(ctx, filter)
		if err != nil {
			return "", err
		}
		terms[i] = cmp.Or(term, "1")
	}
	return "(" + cmp.Or(strings.Join(terms, connective), neutral) + ")", nil
}

func (p *preparer) test(ctx context.Context, f *storage.Filter) (string, error) {
	c, term, passes := p.codecs[f.Attribute], f.Term, value.Value.IsTrue
	if f.Set != nil && (c.form == integerForm || c.form == textForm) && !p.cube.Attributes[f.Attribute].Snapshot {
		raw := value.Set{Ranges: slices.Clone(f.Set.Ranges), Null: f.Set.Null}
		for i, r := range raw.Ranges {
			raw.Ranges[i].Low, raw.Ranges[i].High = c.encode(r.Low), c.encode(r.High)
		}
		return membership(p.use(attributeName(f.Attribute)), c.spec, raw), nil
	}
	if f.Set != nil {
		term.Expr, passes = nil, func(v value.Value) bool { return f.Set.Has(c.t, v) }
	}
	m, err := p.mappingOf(ctx, term)
	if err != nil {
		return "", err
	}
	return m.where(passes), nil
}
