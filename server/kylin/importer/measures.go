package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/server/kylin/metadata"
)

// measure is a measure with its parameters resolved. A constant has the zero ref.
type measure struct {
	metadata.Measure
	at   place
	refs []ref
	args []string
}

// kinds says how many parameters each of Kylin's functions needs, and what it becomes.
var kinds = map[string]struct {
	parameters int
	convert    func(*cube, measure)
}{
	"SUM": {1, plain("sum(%s)")}, "MIN": {1, plain("min(%s)")}, "MAX": {1, plain("max(%s)")}, "COUNT": {1, (*cube).count},
	"PERCENTILE": {1, plain("percentile_approx(%s, 0.5)")}, "PERCENTILE_APPROX": {1, plain("percentile_approx(%s, 0.5)")},
	"COUNT_DISTINCT": {1, (*cube).countDistinct}, "TOP_N": {2, (*cube).topN}, "EXTENDED_COLUMN": {2, (*cube).extendedColumn},
	"RAW": {1, func(c *cube, m measure) {
		c.remark("%s (RAW) is left out: detail rows are read from the source.", m.Name)
	}},
}

func (c *cube) readMeasure(at place, declared metadata.Measure) {
	kind, known := kinds[canonical(declared.Function.Expression)]
	if declared.Function.Expression == "" {
		c.fault(at.at(".expression"), "is missing")
		return
	} else if !known {
		c.remark("%s is left out: Cubist has no measure like %s.", declared.Name, declared.Function.Expression)
		return
	}
	m, link := measure{Measure: declared, at: at}, at.at(".parameter")
	for p := declared.Function.Parameter; p != nil; p, link = p.Next, link.at(".next_parameter") {
		if strings.EqualFold(p.Type, "constant") {
			if p.Value == "" || strings.Trim(p.Value, "-.0123456789") != "" {
				c.fault(link.at(".value"), "the constant %q is not a number", p.Value)
			}
			m.refs, m.args = append(m.refs, ref{}), append(m.args, p.Value)
		} else if r, found := c.resolve(link.at(".value"), p.Value, nil); found {
			m.refs, m.args = append(m.refs, r), append(m.args, c.sql(r))
		} else {
			return
		}
	}
	if len(m.args) < kind.parameters {
		c.fault(link, "is missing")
		return
	}
	kind.convert(c, m)
}

func (c *cube) addMeasure(format string, args ...any) {
	if sql := fmt.Sprintf(format, args...); !slices.Contains(c.measures, sql) {
		c.measures = append(c.measures, sql)
	}
}

func plain(format string) func(*cube, measure) {
	return func(c *cube, m measure) { c.addMeasure(format, m.args[0]) }
}

func (c *cube) count(m measure) {
	if m.refs[0].column == nil {
		m.args[0] = "*"
	}
	c.addMeasure("count(%s)", m.args[0])
}

func (c *cube) countDistinct(m measure) {
	c.addMeasure("count(DISTINCT %s)", strings.Join(m.args, ", "))
	if strings.HasPrefix(strings.ToLower(m.Function.ReturnType), "hllc") {
		c.remark("%s was %s, and is now exact: Cubist never approximates count(DISTINCT). For a sketch, declare and query approx_count_distinct.",
			m.Name, m.Function.ReturnType)
	}
}

func (c *cube) topN(m measure) {
	size, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(m.Function.ReturnType), "topn("), ",")
	n, err := strconv.Atoi(strings.Trim(size, ") "))
	if err != nil || n < 1 {
		c.fault(m.at.at(".returntype"), "must be topn(N), not %q", m.Function.ReturnType)
	}
	c.addMeasure("sum(%s)", m.args[0])
	switch keys := slices.DeleteFunc(m.refs[1:], func(r ref) bool { return r.column == nil || c.isDimension(r) }); len(keys) {
	case 0:
		c.remark("%s (TOP_N) is now a plain sum: its key is among the dimensions, so any ranking by it is exact.", m.Name)
	case 1:
		c.addMeasure("top_n(sum(%s), %s, %d)", m.args[0], c.sql(keys[0]), n)
		c.remark("%s (TOP_N) answers only when its result is provably exact; otherwise the source does.", m.Name)
	default:
		c.remark("%s (TOP_N) is now a plain sum: top_n ranks by one column that is no dimension, and this has %d.", m.Name, len(keys))
	}
}

func (c *cube) extendedColumn(m measure) {
	host, column := m.refs[0], m.refs[1]
	switch {
	case column.column == nil || !c.isAttribute(host):
		c.fault(m.at.at(".parameter"), "must be a dimension, and then a column")
	case c.isDimension(host):
		c.derive(column, host)
		c.remark("%s (EXTENDED_COLUMN) is now a derived column: it can be filtered, is never cut short, and fails the build unless it follows from %s.", m.Name, host)
	default:
		c.remark("%s (EXTENDED_COLUMN) is left out: its host %s is itself derived.", m.Name, host)
	}
}
