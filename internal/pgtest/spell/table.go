package spell

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	decimal   = "<|-><<#1>|<#2>.5|<#5>.<#2>|<#9>.<#9>|<#22>.<#22>|0.000<#3>|<#2>0000|0|0.00|<9999|10000|9223372036854775807|9223372036854775808>>"
	day       = "<<1990..2030>-<01..12>-<01..28>|2024-<01-31|02-29|03-09|03-10|11-02|11-03|10-05|10-06|04-06|04-07|12-30>|2018-<11-04|02-17>|<2000|2001|2021>-01-01|<0001..2100>-<01..12>-<01..28>>"
	clock     = "<<00..03>|<00..23>|23>:<00|30|<00..59>>:<00|<00..59><|.<#6>>>"
	edge      = "<infinity|-infinity|294276-12-30|4713-01-01 BC|<0001..2100>-<01..12>-<01..28> BC|0001-12-31 BC>"
	word      = "<a|b|ab|A|Bi|1|22| | |-|_|%|,|.|\\|'><|a|b| |,><|||||||||é|日>"
	phrase    = "<|" + word + "|" + word + word + "|" + word + word + word + word + ">"
	datePiece = "<YYYY|YY|Y,YYY|IYYY|IY|MM|mm|Mon|MONTH|month|DD|DDD|IDDD|D|ID|Day|dy|HH|HH12|hh24|MI|SS|SSSS|MS|US|FF2|AM|p.m.|BC|a.d.|CC|Q|W|WW|IW|J|RM|rm|TZ|tz|TZH|TZM|OF|FX>"
	dateField = "<|||FM>" + datePiece + "<|||||th|TH><| |-|/|\"T \\\"\"|é>"
	atom      = `<a|b|A|.|\.|\d|\w|\s|\W|[a-c]|[^ab1]|[,-]|(a|é|(?:ab)|(.)|(a*)|([^,]+)|^|$|\b|{|日>`
)

// Columns gives the name, the type and the pattern of the values of a column of each common type.
var Columns = [][3]string{
	{"b", "boolean", "<t|f>"},
	{"h", "smallint", "<<|-><#1>|<|-><#4>|-32768|32767>"},
	{"i", "integer", "<<|-><#1>|<|-><#5>|<|-><#9>|<-2147483648|2147483647|-1|0>>"},
	{"l", "bigint", "<<|-><#1>|<|-><#9>|<|-><#18>|<-9223372036854775808|9223372036854775807|-1|0>>"},
	{"k", "integer", "<-<1..4>|<0..5>|<0..13>|<1..31>>"},
	{"n", "numeric", "<" + strings.Repeat(decimal+"|", 7) + "<NaN|Infinity|-Infinity>>"},
	{"m", "numeric", "<|-><0|<#1>|<#3>|<#5>><|.<#3>|.5|.00<#1>>"},
	{"r", "real", "<" + decimal + "|" + decimal + "|<NaN|Infinity|-0|3e38|1e-44>>"},
	{"f", "double precision", "<" + decimal + "|" + decimal + "|" + decimal + "|<NaN|Infinity|-Infinity|-0|1e308|1e-320>>"},
	{"s", "text", phrase},
	{"w", "varchar", "<|a|b|ab|,| |é|%>"},
	{"c", "character(4)", "<|a|a |b|é1>"},
	{"d", "date", "<" + strings.Repeat(day+"|", 9) + edge + ">"},
	{"t", "time", "<" + clock + "|" + clock + "|24:00>"},
	{"ts", "timestamp", "<" + strings.Repeat(day+" "+clock+"|", 9) + edge + ">"},
	{"tz", "timestamptz", "<" + strings.Repeat(day+" "+clock+"<-05|+11|+00>"+"|", 9) + edge + ">"},
	{"iv", "interval", "<|<||-><<#1>|<#3>> mons> <|<||-><1|<#2>> days> <0:00|<||-><#2>:<00..59>:<00..59><|.<#6>>>"},
	{"a", "integer[]", "<{}|{<0..5>}|{<0..5>,<0..5>,<NULL|1>}|{{1},{2}}>"},
	{"j", "json", `<1|"a"|null|[]|[ ]|[1, "b", {"a":2}]| [null,[ 1e3 ]]|{"a": 1.50, "b": {"a": [true, null]}, "ab":"\u00e9"}|{"a":1,"a":"x"}>`},
	{"unit", "text", "<microseconds|ms|second|MINUTE|hour|day|week|month|quarter|year|decade|century|millennium|epoch|dow|isodow|doy|isoyear|timezone|eon>"},
	{"zone", "text", "<UTC|america/new_york|Australia/Lord_Howe|America/Sao_Paulo|Asia/Kathmandu|GMT+3|-05:30|7|CET|EST5EDT|Mars/Olympus>"},
	{"pattern", "text", "<|%|_><|a|b|A|\\%|é|#%><|%|_|%_><|a|b|,><|%|%|\\>"},
	{"regex", "text", atom + "<||*|+|?|{2}|{1,2}?|**><|" + atom + "<|+|)>>"},
	{"date_format", "text", dateField + dateField + "<|" + dateField + ">"},
	{"number_format", "text", "<|FM><|||S|MI|SG|L|$><9|0|99|990|099|9,999|9G999G990|000,000|>" + "<|.9|.99|.00|.09|D990|.0000><||||S|MI|PR|th|%| \"EUR\">"},
	{"read_format", "text", "<YYYY-MM-DD|YYYYMMDD|DD/MM/YY|Mon DD, YYYY|FMDDth FMMonth YYYY|Dy DD Mon YYYY|YYYY-DDD|IYYY-IW-ID|YYYY WW|YYYY-MM|YYYY\"Q\"Q|MMDD><|| HH24:MI:SS|\"T\"HH24MISS.MS| HH12:MI AM| HH24:MI:SS.US TZH:TZM>"},
	{"loose", "text", "<| ><<1990..2030>|<#2>|Feb><-|/| ||  - ><<00..13>|<1..9>|x><-|/| |><<00..32>|><| <0..25>:<00..60>:<00..60><|.<#4>>|T<00..23>0000>"},
}

// Table gives the SQL that makes a table v of random rows. Each column has a twin whose name ends in 2, and a last one,
// id, counts from 0.
func Table(columns [][3]string, count int, seed uint64) string {
	var definitions, patterns, rows []string
	for _, column := range columns {
		for _, name := range []string{column[0], column[0] + "2"} {
			definitions = append(definitions, name+" "+column[1])
			patterns = append(patterns, "<"+strings.Repeat("$q$"+column[2]+"$q$|", 12)+"NULL>")
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for id := range count {
		rows = append(rows, fmt.Sprintf("(%s, %d)", Text(random, strings.Join(patterns, ", ")), id))
	}
	return fmt.Sprintf("CREATE TABLE v (%s, id integer PRIMARY KEY); INSERT INTO v VALUES %s;", strings.Join(definitions, ", "), strings.Join(rows, ", "))
}
