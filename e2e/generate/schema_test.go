package generate

import (
	"fmt"
	"slices"
	"strings"
)

type column struct {
	sqlType
	table, name string
	nulls       int // percent
	values      []string
}

func (c *column) sql() string { return c.table + "." + c.name }

type table struct {
	name    string
	rows    int
	columns []*column
	primary []string
}

// lookup is a table and its join in the model.
type lookup struct {
	*table
	parent         *lookup // nil if it is joined to the fact table
	foreign, keys  []*column
	left, repeated bool
}

func (l *lookup) on() string {
	var terms []string
	for i, key := range l.keys {
		terms = append(terms, l.foreign[i].sql()+" = "+key.sql())
	}
	return strings.Join(terms, " AND ")
}

func (l *lookup) labels() []*column { return l.columns[len(l.keys):] }

type schema struct {
	fact            *table
	lookups         []*lookup
	time            *column
	numbers, labels []*column
}

func (t *table) add(d dice, of sqlType) *column {
	c := &column{sqlType: of, table: t.name, name: fmt.Sprint("c", len(t.columns)), nulls: pick(d, []int{0, 0, 0, 5, 30})}
	if d.chance(2) {
		c.nulls = 100
	}
	for range t.rows {
		if d.chance(c.nulls) {
			c.values = append(c.values, "NULL")
		} else {
			c.values = append(c.values, quoted(of.value(d)))
		}
	}
	t.columns = append(t.columns, c)
	return c
}

func newSchema(d dice) *schema {
	s := &schema{fact: &table{name: "f", rows: pick(d, []int{1, 12, 80, 80, 250, 250, 250, 600})}}
	s.time = s.fact.add(d, pick(d, timeTypes))
	for range d.between(3, 5) {
		s.numbers = append(s.numbers, s.fact.add(d, pick(d, numberTypes)))
	}
	for range d.between(2, 5) {
		s.labels = append(s.labels, s.fact.add(d, pick(d, labelTypes)))
	}
	for i := range d.IntN(4) {
		s.addLookup(d, fmt.Sprint("l", i))
	}
	return s
}

// addLookup makes one whose key is an integer, a text or both, and may repeat or lack what refers to it.
func (s *schema) addLookup(d dice, name string) {
	l := &lookup{table: &table{name: name, rows: d.between(2, 9)}, left: d.chance(50), repeated: d.chance(12)}
	from := s.fact
	if len(s.lookups) > 0 && d.chance(30) {
		l.parent = pick(d, s.lookups)
		from = l.parent.table
	}
	highest := l.rows - 1
	if l.repeated {
		highest--
	}
	if d.chance(30) {
		highest += 2
	}
	targets := make([]int, from.rows)
	for row := range targets {
		targets[row] = d.between(0, highest)
	}
	for _, types := range pick(d, [][][2]string{
		{{"integer", "integer"}}, {{"integer", "integer"}}, {{"bigint", "smallint"}}, {{"text", "varchar(5)"}},
		{{"integer", "integer"}, {"text", "text"}},
	}) {
		k := integer
		if types[0] == "text" {
			k = text
		}
		row := 0
		foreign := from.add(d, sqlType{types[0], k, func(dice) string { row++; return fmt.Sprint(targets[(row-1)%len(targets)]) }})
		foreign.value = whole(0, 9)
		key := &column{sqlType: sqlType{types[1], k, foreign.value}, table: name, name: fmt.Sprint("k", len(l.keys))}
		for row := range l.rows {
			key.values = append(key.values, quoted(fmt.Sprint(row)))
		}
		if l.repeated {
			key.values[l.rows-1] = key.values[0]
		}
		l.foreign, l.keys, l.columns = append(l.foreign, foreign), append(l.keys, key), append(l.columns, key)
	}
	if !l.repeated && d.chance(60) {
		for _, key := range l.keys {
			l.primary = append(l.primary, key.name)
		}
	}
	for range d.between(1, 3) {
		l.add(d, pick(d, slices.Concat(labelTypes, labelTypes, numberTypes)))
	}
	s.lookups = append(s.lookups, l)
}

func (s *schema) sql(d dice) string {
	statements := s.fact.sql(d)
	for _, l := range s.lookups {
		statements += l.sql(d)
	}
	return statements + "ANALYZE;"
}

func (t *table) sql(d dice) string {
	var definitions, rows []string
	for _, c := range t.columns {
		definition := c.name + " " + c.sqlType.name
		if c.nulls == 0 && d.chance(50) {
			definition += " NOT NULL"
		}
		definitions = append(definitions, definition)
	}
	if t.primary != nil {
		definitions = append(definitions, "PRIMARY KEY ("+list(t.primary)+")")
	}
	for row := range t.rows {
		var fields []string
		for _, c := range t.columns {
			fields = append(fields, c.values[row])
		}
		rows = append(rows, "("+list(fields)+")")
	}
	return fmt.Sprintf("CREATE TABLE %s (%s);\nINSERT INTO %[1]s VALUES %[3]s;\n", t.name, list(definitions), list(rows))
}

func list(items []string) string { return strings.Join(items, ", ") }
