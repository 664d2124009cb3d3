package eval_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/pgtest/spell"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// extremes replace half of the values of some columns.
var extremes = map[string]string{
	"n":  "<|-><1e<#2>|1e-<#2>|9.<#22>e<300..310>|1e-<320..326>|<32767|2147483647|9223372036854775807>.<4|5>|0.5|99.995|0e-30|3.4028236e38>",
	"f":  "<|-><1e<#2>|1e-<#2>|<32767|32768|2147483647|2147483648>.5|9223372036854775807|4.9e-324|1.7976931348623157e308|0.5|<#1>|Infinity|NaN>",
	"r":  "<|-><32767.5|2147483648|9.223372e18|1e-45|3.4028235e38|16777217|0.1|Infinity>",
	"s":  "<| |\t><<|-|+><#3><|.<#2>|e<#1>>|t|OFF|NaN|inf|2024-02-<28..30><| 24:00| 1:2:3+04| BC>|1/2/2024|10:<59..61>|1 <day|mon|year> <|ago>|{1,<2|a|>}|[1]|<ß|İ|ı|ǅ|ſ|K|ς|é|É|😀><a|I|>|%<s|L|I|%>><| |\n>",
	"c":  "<| a|1|t|é |\t>",
	"d":  "<4714-11-24 BC|5874897-12-31|294276-12-31|294277-01-01|0001-01-01|0001-12-31 BC|10000-01-01|1883-11-18|2011-12-30|2018-11-04|infinity>",
	"t":  "<00:00|23:59:59.<999999|5|9995>|24:00>",
	"ts": "<4714-11-24 00:00 BC|294276-12-31 23:59:59.999999|0001-12-31 23:59:59.5 BC|1999-12-31 23:59:59.9995|2011-12-30 12:00|1883-11-18 12:01|2500-03-14 02:30|-infinity>",
	"tz": "<4714-11-24 00:00+00 BC|294276-12-31 23:59:59.999999+00|0001-01-01 00:00+00|1999-12-31 23:59:59.5+00|2011-12-<29|30> <09..11>:00+00|1883-11-18 17:00+00|infinity>",
	"iv": "<<|->2147483647 <mons|days>|-2147483648 <mons|days>|<|->2562047788:00:54.775807|<|-><#6> years|<|-><#8> days|1 mon -30 days|<|->0:00:00.<5|000001|999999>>",
	"a":  "<[0:1]={1,2}|{NULL}|{2147483647,-1}>",
}

func extremeColumns() [][3]string {
	columns := slices.Clone(spell.Columns)
	for i, column := range columns {
		if extreme, ok := extremes[column[0]]; ok {
			columns[i][2] = "<" + column[2] + "|" + extreme + ">"
		}
	}
	return columns
}

// operands lists expressions of each type. A # stands for what tells a column from its twin.
var operands = map[string][]string{
	"bool": {"b#"}, "int2": {"h#"}, "int4": {"k#", "i#"}, "int8": {"l#"}, "numeric": {"n#", "m#"}, "float4": {"r#"}, "float8": {"f#"},
	"text": {"s#", "w#", `s# COLLATE "en-x-icu"`, `s# COLLATE "tr-x-icu"`, `s# COLLATE "C"`}, "bpchar": {"c#"}, "name": {"s#::name"},
	"date": {"d#"}, "time": {"t#"}, "timestamp": {"ts#"}, "timestamptz": {"tz#"}, "interval": {"iv#"}, "json": {"j#"},
	"anyarray": {"a#", "ARRAY[s#, NULL]", "ARRAY[tz#]", "ARRAY[b#]", "ARRAY[f#]"}, "_text": {"ARRAY[k#::text]"},
}

var castTargets = strings.Split(`bool;int2;int4;int8;numeric;numeric(4,2);numeric(2,4);numeric(30,-3);real;float8;text;varchar(2);char(3);bpchar;name;"char";`+
	`date;time;time(3);timestamp;timestamp(0);timestamptz;timestamptz(3);interval;interval(0);interval month;interval minute;`+
	`json;uuid;bytea;oid;inet;int2[];text[];char(1)[];numeric(3,1)[]`, ";")

// everyUse gives each cast, and each signature of a function or operator with arguments of the very types that it declares.
func everyUse() (uses []string) {
	var ofAnyType []string
	for _, name := range slices.Sorted(maps.Keys(operands)) {
		ofAnyType = append(ofAnyType, operands[name][0])
		for _, target := range castTargets {
			uses = append(uses, "("+strings.ReplaceAll(operands[name][0], "#", "")+")::"+target)
		}
	}
	for _, name := range builtin.Names() {
		for _, routine := range builtin.Routines(name) {
			choices, variants := make([][]string, len(routine.Args)), 1
			for i, oid := range routine.Args {
				declared := value.Type{OID: oid}.Info().Name
				if choices[i] = operands[declared]; choices[i] == nil && strings.HasPrefix(declared, "any") {
					choices[i] = ofAnyType
				}
				variants = max(variants, len(choices[i]))
			}
			if !slices.ContainsFunc(choices, func(list []string) bool { return list == nil }) {
				for variant := range variants {
					uses = append(uses, spellUse(routine, choices, variant))
				}
			}
		}
	}
	slices.Sort(uses)
	return slices.Compact(uses)
}

func spellUse(routine *builtin.Routine, choices [][]string, variant int) string {
	args := make([]string, len(choices))
	for i, list := range choices {
		args[i] = "(" + strings.ReplaceAll(list[variant%len(list)], "#", strings.Repeat("2", i%2)) + ")"
	}
	if routine.Kind == builtin.Operator {
		return strings.Join(slices.Insert(args, len(args)-1, routine.Name), " ")
	}
	return `"` + routine.Name + `"(` + strings.Join(args, ", ") + ")"
}

// Whatever Go computes at all, under any settings, it computes as PostgreSQL does.
func TestEverySignatureMatchesPostgreSQL(t *testing.T) {
	f := newFixture(t, extremeColumns())
	f.env.Schema.ServerVersion = f.conn.ParameterStatus("server_version")
	f.env.Schema.Collations[`"pg_catalog"."en-x-icu"`] = tree.Collation{Locale: "en", Deterministic: true}
	f.env.Schema.Collations[`"pg_catalog"."tr-x-icu"`] = tree.Collation{Locale: "tr", Deterministic: true}
	computed := 0
	for i, settings := range []value.Settings{
		value.DefaultSettings("America/New_York"),
		{TimeZone: "Pacific/Apia", DateStyle: "German, DMY", IntervalStyle: "sql_standard"},
	} {
		f.use(t, settings)
		for _, sql := range everyUse() {
			if e, err := f.from.BindExpr(sql); err == nil && (i == 0 || e.MaxVolatility() == tree.Stable) && f.check(t, sql, e) > 0 {
				computed++
			}
		}
	}
	if t.Logf("%d uses were computed", computed); computed < 1000 {
		t.Errorf("only %d uses were computed", computed)
	}
}
