package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/server/kylin/hive"
	"github.com/cubist-db/cubist/server/kylin/metadata"
)

type model struct {
	*importer
	name      string
	relations []*relation // the fact table, then the lookups as they were listed
	computed  map[ref]translation

	from      []string // the fact table, then each join
	where     string
	partition partition
	cubes     []*cube
}

type partition struct{ column, format, timeColumn string }

// newModel gives nil if the model's tables are not all there.
func (im *importer) newModel(stored file[metadata.Model]) *model {
	declared := stored.content
	m := &model{importer: im, name: declared.Name, computed: map[ref]translation{}}
	lookups, places := slices.Concat(declared.Lookups, declared.JoinTables), []place{}
	complete := m.addRelation(stored.at("fact_table"), declared.FactTable, declared.FactAlias)
	for i, lookup := range lookups {
		at := stored.at("lookups[%d]", i)
		if i >= len(declared.Lookups) {
			at = stored.at("join_tables[%d]", i-len(declared.Lookups))
		}
		places = append(places, at)
		complete = m.addRelation(at.at(".table"), lookup.Table, lookup.Alias) && complete
	}
	if !complete {
		return nil
	}
	for i, computed := range declared.Computed {
		m.addComputed(stored.at("computed_columns[%d]", i), computed)
	}
	for i, lookup := range lookups {
		m.readJoin(places[i].at(".join"), m.relations[i+1], lookup.Join)
	}
	m.orderJoins(stored.at("lookups"))
	m.readFilter(stored.at("filter_condition"), declared.Filter)
	m.readPartition(stored.at("partition_desc"), declared.Partition)
	return m
}

func (m *model) addRelation(at place, identity, alias string) bool {
	t := m.findTable(identity)
	switch {
	case identity == "":
		m.fault(at, "is missing")
		return false
	case t == nil:
		m.fault(at, "the folder table has no file for %s in project %s", identity, m.Project)
		return false
	}
	alias = cmp.Or(canonical(alias), t.name)
	if slices.ContainsFunc(m.relations, func(r *relation) bool { return r.alias == alias }) {
		m.fault(at, "two tables have the alias %s", alias)
		return false
	}
	m.relations = append(m.relations, &relation{table: t, alias: alias})
	return true
}

func (m *model) readJoin(at place, r *relation, join metadata.Join) {
	kind := strings.ToLower(strings.TrimSpace(join.Type))
	if r.left = kind == "left"; !r.left && kind != "inner" {
		m.fault(at.at(".type"), "must be inner or left, not %q", join.Type)
	}
	if len(join.PrimaryKey) == 0 || len(join.PrimaryKey) != len(join.ForeignKey) {
		m.fault(at, "primary_key and foreign_key must list as many columns, and at least one")
		return
	}
	primary, foreign := m.resolveAll(at.at(".primary_key"), join.PrimaryKey, r), m.resolveAll(at.at(".foreign_key"), join.ForeignKey, nil)
	if slices.ContainsFunc(primary, func(key ref) bool { return key.relation != r }) {
		m.fault(at.at(".primary_key"), "must list columns of %s", r.alias)
	} else if len(primary) == len(foreign) {
		r.primary, r.foreign = primary, foreign
	}
}

// orderJoins puts each join after those that its foreign key needs, and otherwise keeps their order.
func (m *model) orderJoins(at place) {
	joined, waiting := m.relations[:1:1], slices.Clone(m.relations[1:])
	m.from = []string{joined[0].named()}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(r *relation) bool {
			return !slices.ContainsFunc(r.foreign, func(key ref) bool { return !slices.Contains(joined, key.relation) })
		})
		if i < 0 {
			m.fault(at, "no chain of joins leads from the fact table to %s", waiting[0].alias)
			return
		}
		joined, m.from = append(joined, waiting[i]), append(m.from, m.joinOf(waiting[i]))
		waiting = slices.Delete(waiting, i, i+1)
	}
}

func (r *relation) named() string {
	if r.alias == r.name {
		return r.sql
	}
	return r.sql + " AS " + identifier(r.alias)
}

func (m *model) joinOf(r *relation) string {
	conditions := make([]string, len(r.primary))
	for i, primary := range r.primary {
		sides := []ref{r.foreign[i], primary}
		texts := make([]string, len(sides))
		for j, side := range sides {
			e, _ := m.expr(side) // a fault is reported at the computed column
			texts[j] = e.Operand()
			if other := sides[1-j]; side.kind() == hive.Text && other.kind() != hive.Text {
				texts[j] = fmt.Sprintf("CAST(%s AS %s)", texts[j], other.sqlType) // as Hive does unasked
			}
		}
		conditions[i] = strings.Join(texts, " = ")
	}
	join := "JOIN " + r.named() + " ON " + strings.Join(conditions, " AND ")
	if r.left {
		return "LEFT " + join
	}
	return join
}

func (m *model) readFilter(at place, sql string) {
	if strings.TrimSpace(sql) == "" {
		return
	}
	filter, err := m.translate(sql, nil)
	if m.where = filter.SQL; err != nil {
		m.fault(at, "%v", err)
	}
	m.note("model "+m.name, "Kylin applied its filter to every answer unasked. Here a query sees all rows, and uses the cubes if it has the filter too.")
}

// numberFormats are those that Kylin reads a number by. With any other, it takes a bigint for milliseconds.
var numberFormats = []string{"yyyyMMdd", "yyyyMMddHH", "yyyyMMddHHmm", "yyyyMMddHHmmss"}

func (m *model) readPartition(at place, declared metadata.Partition) {
	if declared.DateColumn == nil || strings.TrimSpace(*declared.DateColumn) == "" {
		return
	}
	if builder := declared.Builder; strings.Contains(builder, "YearMonthDayField") {
		m.partitionByFields(at.at(".partition_date_column"), strings.Split(*declared.DateColumn, ","))
		return
	} else if builder != "" && !strings.HasSuffix(builder, "DefaultPartitionConditionBuilder") {
		m.note("model "+m.name, "The partition_condition_builder %s is left out: ranges are cut by the partition column alone.", builder)
	}
	date, found := m.resolve(at.at(".partition_date_column"), *declared.DateColumn, nil)
	if !found {
		return
	}
	p := &m.partition
	p.column = m.sql(date)
	switch format := cmp.Or(declared.DateFormat, "yyyy-MM-dd"); {
	case date.kind() == hive.Other:
	case date.kind() == hive.Text || slices.Contains(numberFormats, format):
		p.format = format
	case date.sqlType == "bigint":
		p.format = "unix_ms"
	default:
		p.format = withoutSeparators(format)
	}
	if strings.TrimSpace(declared.TimeColumn) == "" || date.sqlType == "timestamp" || p.format == "unix_ms" {
		return
	}
	if clock, found := m.resolve(at.at(".partition_time_column"), declared.TimeColumn, nil); found {
		format := cmp.Or(declared.TimeFormat, "HH:mm:ss")
		if clock.kind() == hive.Number {
			format = withoutSeparators(format)
		}
		p.timeColumn, p.format = m.sql(clock), cmp.Or(p.format, "yyyy-MM-dd")+" "+format
	}
}

var withoutSeparators = strings.NewReplacer("-", "", "/", "", ":", "", " ", "").Replace

// partitionByFields makes one number of columns for the year, month and day.
func (m *model) partitionByFields(at place, names []string) {
	if fields := m.sqlOfAll(m.resolveAll(at, names, nil)); len(fields) == 3 {
		m.partition.column = fmt.Sprintf("CAST(%s AS integer) * 10000 + CAST(%s AS integer) * 100 + CAST(%s AS integer)", fields[0], fields[1], fields[2])
		m.partition.format = "yyyyMMdd"
	} else {
		m.fault(at, "must name three columns: the year, the month and the day")
	}
}

func (m *model) dormant() bool {
	return slices.ContainsFunc(m.relations, func(r *relation) bool { return r.stream != nil && r.stream.dormant })
}
