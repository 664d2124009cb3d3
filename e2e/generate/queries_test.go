package generate

import (
	"fmt"
	"slices"
	"strings"
)

// block writes one aggregate, mostly of what a cube has.
type block struct {
	dice
	*world
	cube   *cube
	tables []string
}

func (b *block) use(t term) term {
	b.tables = append(b.tables, t.tables...)
	return t
}

func (b *block) attribute() term {
	switch {
	case b.chance(2):
		return termOf(pick(b.dice, b.fact.columns))
	case b.cube.grain != "" && b.chance(25):
		return coarsen(b.dice, termOf(b.time), b.cube.grain)
	}
	return b.use(pick(b.dice, b.cube.attributes))
}

func (b *block) key() term {
	if t := b.attribute(); !b.chance(30) || b.cube.grain != "" && strings.Contains(t.sql, "(") {
		return t
	} else {
		return derive(b.dice, t)
	}
}

func (b *block) keys(count int) (keys []string) {
	for range count {
		if key := b.key().sql; !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (b *block) condition(depth int) string {
	switch roll := b.IntN(100); {
	case roll < 15 && depth > 0:
		return fmt.Sprintf("%s(%s %s %s)", b.oneOf("", "", "NOT "), b.condition(depth-1), b.oneOf("OR", "OR", "AND"), b.condition(depth-1))
	case roll < 35:
		t := termOf(b.time)
		if b.chance(85) {
			t.value = boundary
		}
		return t.sql + b.oneOf(" >= ", " < ", " >= ", " < ", " > ", " <= ") + literal(b.dice, t)
	}
	return condition(b.dice, b.key())
}

// aggregate says too whether its value is an exact number.
func (b *block) aggregate() (sql string, exact bool) {
	switch roll := b.IntN(100); {
	case roll < 12:
		sql, exact = b.oneOf("count(*)", "count(*)", "sum(1)", "count(1)", "sum(0.50)"), true
	case roll < 28:
		t := b.attribute()
		functions := []string{"count(%s)", "count(DISTINCT %s)"}
		if t.kind != boolean && t.kind != other {
			functions = append(functions, "min(%s)", "max(%s)")
		}
		if t.kind.isNumber() {
			functions = append(functions, "sum(%s)", "avg(%s)", "sum(DISTINCT %s)", "percentile_disc(0.5) WITHIN GROUP (ORDER BY %s)")
		}
		sql = fmt.Sprintf(pick(b.dice, functions), t.sql)
	default:
		m := pick(b.dice, b.cube.measures)
		function, argument := pick(b.dice, m.functions), b.use(m.argument).sql
		if b.chance(12) && strings.HasSuffix(function, "(%s)") {
			argument = fmt.Sprintf("CASE WHEN %s THEN %s END", b.condition(0), argument)
		}
		sql = fmt.Sprintf(function, argument)
		exact = strings.HasPrefix(sql, "count") || strings.HasPrefix(sql, "sum") && m.argument.kind < float
	}
	if b.chance(10) {
		sql += " FILTER (WHERE " + b.condition(1) + ")"
	}
	return sql, exact
}

func (b *block) exactAggregate() string {
	for {
		if sql, exact := b.aggregate(); exact {
			return sql
		}
	}
}

// sortableAggregate leaves out those whose last digits may differ.
func (b *block) sortableAggregate() string {
	for {
		if sql, _ := b.aggregate(); !strings.HasPrefix(sql, "percentile_cont") && !strings.Contains(sql, "2.5)") {
			return sql
		}
	}
}

func (b *block) outputs() (outputs []string) {
	for range b.between(1, 3) {
		if b.chance(15) {
			pattern := b.oneOf("%s / nullif(%s, 0)", "%s / %s", "round(100.0 * %s / nullif(%s, 0), 2)", "coalesce(%s, 0) - %s", "greatest(%s, %s) > 3")
			outputs = append(outputs, fmt.Sprintf(pattern, b.exactAggregate(), b.exactAggregate()))
		} else {
			sql, _ := b.aggregate()
			outputs = append(outputs, sql)
		}
	}
	return outputs
}

// source writes FROM and WHERE, after all else that the block reads has been chosen.
func (b *block) source(joined string, conditions ...string) string {
	for range pick(b.dice, []int{0, 0, 1, 1, 1, 2, 3}) {
		conditions = append(conditions, b.condition(2))
	}
	if b.filter != "" && b.chance(93) {
		conditions = append(conditions, b.filter)
	}
	for _, l := range slices.Backward(b.lookups) {
		if b.chance(65) {
			b.tables = append(b.tables, l.name)
		}
		if l.parent != nil && slices.Contains(b.tables, l.name) {
			b.tables = append(b.tables, l.parent.name)
		}
	}
	from := b.joins(func(l *lookup) (bool, bool) { return slices.Contains(b.tables, l.name), l.left != b.chance(12) })
	if !strings.Contains(from, "LEFT") && joined == "" && b.chance(30) {
		from = "f"
		for _, l := range b.lookups {
			if slices.Contains(b.tables, l.name) {
				from, conditions = l.name+", "+from, append(conditions, l.on())
			}
		}
	}
	if len(conditions) == 0 {
		return " FROM " + from + joined
	}
	return " FROM " + from + joined + " WHERE " + strings.Join(conditions, " AND ")
}

func named(prefix string, exprs []string) (items, names []string) {
	for i, e := range exprs {
		names = append(names, fmt.Sprint(prefix, i))
		items = append(items, e+" AS "+names[i])
	}
	return items, names
}

// grouped names its keys k0, k1, ... and its outputs a0, a1, ...
func (b *block) grouped(keys, outputs []string, joined string, conditions ...string) string {
	keyItems, _ := named("k", keys)
	outputItems, _ := named("a", outputs)
	var tail string
	if len(keys) > 0 {
		tail = " GROUP BY " + list(keys)
	}
	if b.chance(12) {
		tail += fmt.Sprintf(" HAVING %s %s %d", b.exactAggregate(), b.oneOf(">", "<=", "<>"), b.IntN(10))
	}
	return "SELECT " + list(append(keyItems, outputItems...)) + b.source(joined, conditions...) + tail
}

func (b *block) another() *block { return &block{dice: b.dice, world: b.world, cube: b.cube} }

type query struct {
	sql     string
	ordered bool
}

var shapes = []func(b *block) query{
	plain, plain, plain, plain, plain, sorted, sorted, sorted, groupingSets, distinctRows, overSubquery, overSubquery, windowed, windowed,
	ofAggregate, topFilter, levelOfDetail, setOperation, lookupAlone, overUnion,
}

func newQuery(d dice, w *world) query {
	return pick(d, shapes)(&block{dice: d, world: w, cube: pick(d, w.cubes)})
}

func plain(b *block) query { return query{sql: b.grouped(b.keys(b.IntN(4)), b.outputs(), "")} }

func sorted(b *block) query {
	keys := b.keys(b.between(1, 3))
	_, order := named("k", keys)
	if order = some(b.dice, order, len(order)); b.chance(50) {
		order = slices.Insert(order, b.IntN(2), "a0")
	}
	for i := range order {
		order[i] += b.oneOf("", "", " DESC", " NULLS FIRST", " DESC NULLS LAST")
	}
	sql := b.grouped(keys, append([]string{b.sortableAggregate()}, b.outputs()[1:]...), "") + " ORDER BY " + list(order)
	return query{sql + b.oneOf("", " LIMIT 0", " LIMIT 3", " LIMIT 2", " LIMIT 20 OFFSET 2", " FETCH FIRST 1 ROW WITH TIES"), true}
}

func groupingSets(b *block) query {
	keys, outputs := b.keys(b.between(1, 3)), b.outputs()
	sets := b.oneOf("ROLLUP (%s)", "CUBE (%s)", "GROUPING SETS (%s, ())")
	return query{sql: "SELECT " + list(slices.Concat(keys, outputs)) + ", grouping(" + list(keys) + ")" + b.source("") +
		" GROUP BY " + fmt.Sprintf(sets, list(keys))}
}

func distinctRows(b *block) query {
	return query{sql: "SELECT DISTINCT " + list(b.keys(b.between(1, 3))) + b.source("")}
}

func overSubquery(b *block) query {
	m, filtered := pick(b.dice, b.cube.measures), b.key()
	items, keys := named("k", b.keys(b.between(1, 2)))
	inner := "SELECT " + list(append(items, b.use(m.argument).sql+" AS x", filtered.sql+" AS y")) + b.source("")
	filtered.sql = "v.y"
	outer := fmt.Sprintf("SELECT %s, count(*), %s FROM ", list(keys), fmt.Sprintf(pick(b.dice, m.functions), "v.x"))
	tail := " WHERE " + condition(b.dice, filtered) + " GROUP BY " + list(keys)
	if b.chance(50) {
		return query{sql: "WITH v AS (" + inner + ") " + outer + "v" + tail}
	}
	return query{sql: outer + "(" + inner + ") AS v" + tail}
}

func overUnion(b *block) query {
	m, key := pick(b.dice, b.cube.measures), b.key()
	var branches []string
	for i := range b.between(2, 3) {
		branch := b.another()
		x := branch.use(m.argument).sql
		if i > 0 && b.chance(25) {
			x = "NULL"
		}
		branches = append(branches, fmt.Sprintf("SELECT %d AS part, %s AS k, %s AS x", i, branch.use(key).sql, x)+branch.source(""))
	}
	key.sql = "u.k"
	return query{sql: fmt.Sprintf("SELECT count(*), %s FROM (%s) AS u%s%s", fmt.Sprintf(pick(b.dice, m.functions), "u.x"), strings.Join(branches, " UNION ALL "),
		b.oneOf("", " WHERE part > 0", " WHERE "+condition(b.dice, key)), b.oneOf("", " GROUP BY k", " GROUP BY part", " GROUP BY part, k"))}
}

func windowed(b *block) query {
	keys, total := b.keys(b.between(1, 2)), b.exactAggregate()
	window := b.oneOf("sum(%s) OVER ()", "rank() OVER (ORDER BY %s DESC)", "sum(%s) OVER (ORDER BY KEYS)", "lag(%s) OVER (ORDER BY KEYS)",
		"avg(%s) OVER (PARTITION BY FIRST)", "count(%s) OVER (ORDER BY KEYS ROWS 2 PRECEDING)", "sum(%s) OVER (ORDER BY FIRST DESC)",
		"dense_rank() OVER (PARTITION BY FIRST ORDER BY %s)", "row_number() OVER (PARTITION BY FIRST ORDER BY %s NULLS FIRST, KEYS)",
		"lead(%s, 2, 0) OVER (PARTITION BY FIRST ORDER BY KEYS)", "avg(%s) OVER (ORDER BY KEYS ROWS BETWEEN 6 PRECEDING AND CURRENT ROW)",
		"count(*) OVER (PARTITION BY FIRST ORDER BY KEYS ROWS UNBOUNDED PRECEDING)", "max(%s) OVER (ORDER BY KEYS)", "ntile(3) OVER (ORDER BY KEYS)",
		"min(%s) OVER (PARTITION BY FIRST ORDER BY KEYS RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
		"sum(%s) OVER (ORDER BY KEYS ROWS 1 PRECEDING)")
	window = strings.NewReplacer("KEYS", list(keys), "FIRST", keys[0], "%s", total).Replace(window)
	return query{sql: b.grouped(keys, []string{total, window}, "")}
}

func ofAggregate(b *block) query {
	inner := b.grouped(b.keys(2), []string{b.exactAggregate()}, "")
	return query{sql: "SELECT k0, count(*), sum(a0), avg(a0) FROM (" + inner + ") AS g" + b.oneOf("", " WHERE a0 > 2", " WHERE k0 IS NOT NULL") + " GROUP BY k0"}
}

func topFilter(b *block) query {
	inner := b.another()
	key := b.use(inner.key()).sql
	top := inner.grouped([]string{key}, []string{inner.exactAggregate()}, "") + " ORDER BY 2 DESC, 1 LIMIT 3"
	if b.chance(50) {
		return query{sql: b.grouped(b.keys(b.IntN(3)), b.outputs(), "", key+b.oneOf(" IN", " NOT IN")+" (SELECT k0 FROM ("+top+") AS top)")}
	}
	return query{sql: b.grouped(b.keys(b.IntN(3)), b.outputs(), " JOIN ("+top+") AS top ON "+key+b.oneOf(" = ", " IS NOT DISTINCT FROM ")+"top.k0")}
}

func levelOfDetail(b *block) query {
	inner := b.another()
	key := b.use(inner.key()).sql
	detail := inner.grouped([]string{key}, []string{inner.exactAggregate()}, "")
	outputs := append(b.outputs(), b.oneOf("sum(detail.a0)", "count(detail.a0)", "avg(detail.a0)"))
	return query{sql: b.grouped(b.keys(b.IntN(3)), outputs, b.oneOf(" JOIN (", " LEFT JOIN (")+detail+") AS detail ON "+key+" = detail.k0")}
}

func setOperation(b *block) query {
	second := b.another()
	keys := []string{second.use(b.key()).sql}
	return query{sql: b.grouped(keys, []string{"count(*)"}, "") + b.oneOf(" UNION ALL ", " UNION ", " EXCEPT ", " INTERSECT ALL ") +
		second.grouped(keys, []string{"count(*)"}, "")}
}

func lookupAlone(b *block) query {
	if len(b.lookups) == 0 {
		return plain(b)
	}
	l := pick(b.dice, b.lookups)
	t := termOf(pick(b.dice, l.columns))
	pattern := b.oneOf("SELECT DISTINCT %s FROM %s WHERE %s", "SELECT %s, count(*) FROM %s WHERE %s GROUP BY 1", "SELECT %s FROM %s WHERE %s")
	return query{sql: fmt.Sprintf(pattern, t.sql, l.name, condition(b.dice, termOf(pick(b.dice, l.columns))))}
}
