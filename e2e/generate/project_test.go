package generate

import (
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/e2e/harness"
)

var zones = []string{"UTC", "UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata"}

// world is a schema with one model of it, and some cubes.
type world struct {
	*schema
	zone, filter string
	cubes        []*cube
	project      harness.Project
	builds       []string // the statements that build the cubes
}

type cube struct {
	attributes []term
	// grain is the unit to which the cube truncates the schema's time, if it does.
	grain    string
	measures []measure
}

type measure struct {
	functions []string // patterns of the aggregates that it serves
	argument  term
}

func newWorld(d dice) *world {
	w := &world{schema: newSchema(d), zone: pick(d, zones)}
	model := harness.Project{"name": "m", "from": w.joins(func(l *lookup) (bool, bool) { return true, l.left })}
	if d.chance(15) {
		w.filter = condition(d, termOf(pick(d, w.numbers)))
		model["where"] = w.filter
	}
	partitioned := d.chance(60)
	if partitioned {
		model["partition"] = w.time.sql()
	}
	var cubes []any
	for i := range d.between(1, 2) {
		cubes = append(cubes, w.addCube(d, fmt.Sprint("cube", i), partitioned))
	}
	model["cubes"] = cubes
	w.project = harness.Project{"project": "generated", "source": "${SOURCE_URL}", "timezone": w.zone, "models": []any{model}}
	return w
}

// joins writes a FROM clause with the lookups that choose keeps.
func (s *schema) joins(choose func(*lookup) (keep, left bool)) string {
	from := "f"
	for _, l := range s.lookups {
		switch keep, left := choose(l); {
		case keep && left:
			from += " LEFT JOIN " + l.name + " ON " + l.on()
		case keep:
			from += " JOIN " + l.name + " ON " + l.on()
		}
	}
	return from
}

func (w *world) addCube(d dice, name string, partitioned bool) harness.Project {
	c := &cube{}
	var dimensions, derived, measures []string
	add := func(to *[]string, t term) {
		if !slices.ContainsFunc(c.attributes, func(known term) bool { return known.sql == t.sql }) {
			*to, c.attributes = append(*to, t.sql), append(c.attributes, t)
		}
	}
	if t := termOf(w.time); w.time.kind == date && d.chance(70) {
		add(&dimensions, t)
	} else {
		c.grain = d.oneOf("hour", "day", "day", "month")
		dimensions = append(dimensions, fmt.Sprintf("date_trunc('%s', %s)", c.grain, t.sql))
	}
	for _, column := range slices.Concat(some(d, w.labels, d.between(1, 4)), some(d, w.numbers, d.IntN(3))) {
		add(&dimensions, termOf(column))
	}
	for _, l := range w.lookups {
		to := &dimensions
		if l.parent == nil && !l.repeated && d.chance(50) {
			for _, foreign := range l.foreign {
				add(&dimensions, termOf(foreign))
			}
			to = &derived
		}
		for _, column := range some(d, l.labels(), 2) {
			add(to, termOf(column))
		}
	}
	for range d.between(4, 9) {
		m := w.newMeasure(d)
		declared := fmt.Sprintf(m.functions[0], m.argument.sql)
		if !slices.Contains(measures, declared) {
			c.measures, measures = append(c.measures, m), append(measures, declared)
		}
	}
	definition := harness.Project{"name": name, "dimensions": dimensions, "measures": measures, "budget": d.oneOf("1x", "3x", "20x")}
	if derived != nil {
		definition["derived"] = derived
	}
	if d.chance(20) {
		definition["build"] = harness.Project{"memory": "16kB"}
	}
	w.planBuilds(d, definition, partitioned)
	w.cubes = append(w.cubes, c)
	return definition
}

// planBuilds builds a cube whole, or in ranges that may be merged and may leave gaps.
func (w *world) planBuilds(d dice, definition harness.Project, partitioned bool) {
	call := func(procedure string, bounds ...string) {
		arguments := []string{quoted(fmt.Sprint(definition["name"]))}
		for _, bound := range bounds {
			arguments = append(arguments, quoted(bound))
		}
		w.builds = append(w.builds, "CALL cubist."+procedure+"("+list(arguments)+")")
	}
	if !partitioned || d.chance(30) {
		call("build")
		return
	}
	definition["refresh"], definition["auto_merge"] = "manual", []any{}
	bounds := []string{"2023-10-01", "2023-11-05", "2024-01-01", "2024-01-02", "2024-03-10", "2024-04-01"}
	for i := range bounds[1:] {
		call("build", bounds[i], bounds[i+1])
	}
	if d.chance(50) {
		call("merge", bounds[0], bounds[d.between(2, 5)])
	}
	if d.chance(75) {
		call("build")
	}
}

func (w *world) newMeasure(d dice) measure {
	number, any := termOf(pick(d, w.numbers)), termOf(pick(d, w.fact.columns))
	if l := w.lookups; len(l) > 0 && d.chance(15) {
		any = termOf(pick(d, pick(d, l).columns))
	}
	if second := termOf(pick(d, w.numbers)); d.chance(25) && number.kind != float && second.kind != float {
		number = term{sql: fmt.Sprintf("(%s::numeric %s %s)", number.sql, d.oneOf("*", "+", "-"), second.sql), kind: numeric, tables: number.tables}
	}
	switch roll := d.IntN(100); {
	case roll < 40:
		return measure{[]string{"avg(%s)", "sum(%s)", "sum(%s)", "count(%s)", "sum(%s * 2.5)", "sum(-%s::numeric)", "sum(coalesce(%s, 0))"}, number}
	case roll < 52:
		return measure{[]string{"sum(%s)"}, number}
	case roll < 68 && any.kind != boolean && any.kind != other:
		return measure{[]string{d.oneOf("min(%s)", "max(%s)")}, any}
	case roll < 84:
		return measure{[]string{"count(DISTINCT %s)"}, any}
	case roll < 93 || number.kind == float:
		return measure{[]string{
			"percentile_cont(0.5) WITHIN GROUP (ORDER BY %s)", "percentile_cont(0.25) WITHIN GROUP (ORDER BY %s DESC)",
			"percentile_disc(0.9) WITHIN GROUP (ORDER BY %s)",
		}, termOf(pick(d, w.numbers))}
	}
	return measure{[]string{"stddev(%s)", "var_pop(%s)", "var_samp(%s)", "stddev_pop(%s)"}, number}
}
