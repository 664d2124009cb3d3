package value_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/pgtest/spell"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

var (
	samples = flag.Int("samples", 60, "inputs to try for each type and settings")
	seed    = flag.Uint64("seed", 1, "seed of the inputs")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	sign     = "<||-|-|+>"
	integer  = "<" + sign + "<<#3>|<#5>|<#10>|<#20>|32767|32768|2147483648|9223372036854775807|9223372036854775808>| 7 |1.0||-|1 2|x>"
	decimal  = sign + "<<#4>|<#8>.<#4>|<#25>.<#25>|.<#3>|<#3>.|0.000<#3>|<#3>0000.00|0|0.00|<#3>e" + sign + "<#2>|<#18>.<#2>E<#1>>"
	number   = "<" + decimal + "|" + decimal + "|" + decimal + "|<NaN|inf|-Infinity|+inf|-nan|.|e5|1e|1.2.3|| 1.5 |1e400|1e-400|5e-324|1e23|1_0>>"
	year     = "<<1880..2040>|<1880..2040>|2024|<0000..9999>|<10000..300000>>"
	day      = "<" + year + "-<01..12>-<01..31>|" + year + "<-<0..13>-|/<1..12>/><0..32>|<1900..2100><01..12><01..31>|<1..13>/<1..13>/" + year + "|<Jan|march|DEC|Foo> <1..31><|,> " + year + "|<1..31> <Feb|July> " + year + "|2024-<03-10|11-03|10-06|04-07>>"
	clock    = "<<00..03>|<0..24>>:<00|30|<00..60>><|:00|:<00..60>|:<00..59>.<#8>><||||| PM|am>"
	offset   = "<Z| z| UTC| gmt|<| ><+|->" + "<<0..16>|<00..15><00|30>|<00..15>:<00..60>|03:04:05>| America/New_York| asia/kolkata| EST>"
	moment   = "<" + day + "<| <+01|-05:30>|<T| | >" + clock + "<||" + offset + ">><|||||| BC>|" + day + " " + clock + "|<infinity|-Infinity|epoch|abc||4714-11-24 BC|4714-11-23 BC|294276-12-31 23:59:59.999999|5874897-12-31>>"
	quantity = sign + "<<#1>|<#2>|<#4>|<#2>.<#3>|<#1>.5|<#11>><| | >"
	interval = "<<|||@ ><|" + quantity + "<years|y|decade|century|millennium> ><|" + quantity + "<mon|Months> ><|||" + quantity + "weeks ><|" + quantity + "<day|d> >" +
		"<|" + sign + "<#3>:<00..60><|:<00..60>|:00.<#7>>|<|" + quantity + "<h|hours> ><|" + quantity + "<m|minutes> ><|" + quantity + "<s|seconds> ><|" + quantity + "<ms|microseconds>>><||| ago>" +
		"|P<|<#2>Y><|<|-><#2><|.<#2>>M><|<#1>W><|<#2><|.5>D><|T<|<#2>H><|<#2>M><|<|-><#2><|.<#7>>S>>|" + quantity + "<||<#2>:<00..59>|quarter|days>>"
	hexes = "<a0ee|BC99|<1000..9999>>"
	item  = `<a|b c|"x,y"|""|NULL|"null"| d |"q\"\\"|é|{|>`
)

var inputs = map[string]string{
	"boolean":  "<t|TRUE| yes |on|o|of|0|1|2|fal|nope|>",
	"smallint": integer, "integer": integer, "bigint": integer,
	"numeric": number, "numeric(6,2)": number, "numeric(3,-2)": number, "numeric(2,4)": number,
	"real": "<" + number + "|<#9>|<#4>0000000>", "double precision": "<" + number + "|<#17>000|<#4>e<16..30>>",
	"text": "<|a|é <#3>|'>", "name": "<a|ééééééééééééééééééééééééééééééé<#3>é>", "bpchar": "<a|b|><| |  >",
	"date": moment, "timestamp": moment, "timestamptz": moment, "timestamp(2)": moment,
	"time": clock + "<||" + offset + ">", "time(0)": clock, "timetz": clock + offset,
	"interval": interval, "interval(1)": interval, "interval day": interval, "interval year to month": interval, "interval hour to minute": interval,
	"uuid":  strings.Repeat(hexes+"<|->", 7) + hexes + "<|||-|0>",
	"bytea": `<\x<#6>|\xAb|abc||\001>`, "json": `<{"a": [1, 2.50]}| null|{|"é">`, "oid": "<<#10>|-1>", `"char"`: `<a||é|\101|abc>`,
	"inet": "<10.<0..260>.0.1<|/<0..33>>|::<1|ffff:1.2.3.4|102:304|>|2001:DB8:0:0:1::<#4><|/64>>", "cidr": "10.<0..3>.0.<0|1></8|/16|/32|>",
	"text[]":        "<{}|<|[0:1]=|[1:2]=>{" + item + "," + item + "}|{{a,b},{" + item + "<,c|>}}| { " + item + " } |a>",
	"numeric[]":     "{" + number + ",<NULL|1.50>}",
	"timestamptz[]": `{"` + moment + `"}`,
}

var allSettings = []value.Settings{
	value.DefaultSettings("UTC"),
	value.DefaultSettings("America/New_York"),
	{TimeZone: "Australia/Lord_Howe", DateStyle: "SQL, DMY", IntervalStyle: "iso_8601", ExtraFloatDigits: 3},
	{TimeZone: "Europe/Amsterdam", DateStyle: "Postgres, MDY", IntervalStyle: "postgres_verbose", ExtraFloatDigits: 0},
	{TimeZone: "GMT+01:30", DateStyle: "German, DMY", IntervalStyle: "sql_standard", ExtraFloatDigits: -4},
	{TimeZone: "<+07>-07", DateStyle: "Postgres, DMY", IntervalStyle: "sql_standard", ExtraFloatDigits: -15},
	{TimeZone: "Asia/Kathmandu", DateStyle: "SQL, YMD", IntervalStyle: "postgres", ExtraFloatDigits: 2},
}

func connect(t *testing.T) *pgconn.PgConn {
	return pgtest.Connect(t, pgtest.Database(t, "")).PgConn()
}

func run(t *testing.T, conn *pgconn.PgConn, sql string) [][][]byte {
	t.Helper()
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return results[len(results)-1].Rows
}

func TestFormsMatchPostgreSQL(t *testing.T) {
	conn := connect(t)
	for name, pattern := range inputs {
		t.Run(name, func(t *testing.T) {
			typ, err := binder.ParseType(name)
			if err != nil {
				t.Fatal(err)
			}
			random, familiar := rand.New(rand.NewPCG(*seed, 0)), 0
			for _, s := range allSettings {
				run(t, conn, fmt.Sprintf("SET TimeZone = '%s'; SET DateStyle = '%s'; SET IntervalStyle = %s; SET extra_float_digits = %d",
					s.TimeZone, s.DateStyle, s.IntervalStyle, s.ExtraFloatDigits))
				for range *samples {
					if checkInput(t, conn, typ, spell.Text(random, pattern), &s) {
						familiar++
					}
				}
			}
			if total := *samples * len(allSettings); familiar < total/3 {
				t.Errorf("only %d of %d inputs were familiar", familiar, total)
			}
		})
	}
}

// checkInput compares every form of one input, and reports whether ParseText could judge it.
func checkInput(t *testing.T, conn *pgconn.PgConn, typ value.Type, input string, s *value.Settings) bool {
	sql := fmt.Sprintf("SELECT v, v FROM (SELECT $$%s$$::%s) AS t(v)", input, typ.SQL())
	result := conn.ExecParams(t.Context(), sql, nil, nil, nil, []int16{0, 1}).Read()
	parsed, err := value.ParseText(typ, input, s)
	familiar := !errors.Is(err, value.ErrUnfamiliar)
	if refusal := new(pgconn.PgError); errors.As(result.Err, &refusal) {
		if familiar && (!sqlerr.Is(err, refusal.Code) || err.Error() != refusal.Message) {
			t.Errorf("%q under %v: got error %v, want %v", input, s, err, refusal)
		}
		return familiar
	}
	text, binary := string(result.Rows[0][0]), result.Rows[0][1]
	v, binaryErr := value.ParseBinary(typ, binary)
	if binaryErr != nil {
		t.Fatalf("%q: reading %x: %v", input, binary, binaryErr)
	}
	if got := string(value.AppendText(nil, typ, v, s)); got != text {
		t.Errorf("%q under %v: printed %q, want %q", input, s, got, text)
	}
	if got, err := value.AppendBinary(nil, &typ, v); err != nil || !bytes.Equal(got, binary) && (v.Kind() != value.KindNumeric || v.IsFinite()) && !strings.Contains(text, "Infinity,") {
		t.Errorf("%q: encoded %x, %v, want %x", input, got, err, binary)
	}
	if familiar && (err != nil || !value.Identical(parsed, v) && text != "NaN" || string(value.AppendText(nil, typ, parsed, s)) != text) {
		t.Errorf("%q under %v: read %q, %v, want %q", input, s, value.AppendText(nil, typ, parsed, s), err, text)
	}
	stored := value.AppendStored(nil, v)
	if got, size, err := value.ReadStored(append(stored, 7)); err != nil || size != len(stored) || !value.Identical(got, v.Clone()) {
		t.Errorf("%q did not survive being stored: %v", input, err)
	}
	for size := range stored {
		if _, _, err := value.ReadStored(stored[:size]); err == nil {
			t.Errorf("%q: read from %d of %d stored bytes", input, size, len(stored))
		}
	}
	for size := range binary {
		if short, err := value.ParseBinary(typ, binary[:size]); err == nil && short.Kind() != value.KindText {
			t.Errorf("%q: read from %d of %d binary bytes", input, size, len(binary))
		}
	}
	return familiar
}

func TestOrderAndKeysMatchPostgreSQL(t *testing.T) {
	conn, settings := connect(t), value.DefaultSettings("UTC")
	for name, pattern := range inputs {
		typ, err := binder.ParseType(name)
		if err != nil || !typ.HasOrder() {
			continue
		}
		random, rows := rand.New(rand.NewPCG(*seed, 0)), []string{"(NULL)"}
		for range 5 * *samples {
			input := spell.Text(random, "<"+pattern+"|"+pattern+"|<0|-0|0.0|1.0|1.00|1 mon|30 days|720 hours>>")
			if _, err := value.ParseText(typ, input, &settings); err == nil {
				rows = append(rows, fmt.Sprintf("($$%s$$::%s)", input, typ.SQL()))
			}
		}
		sql := "SELECT v, rank() OVER (ORDER BY v) FROM (VALUES " + strings.Join(rows, ", ") + ") AS t(v) WHERE v IS NOT NULL ORDER BY v"
		result := conn.ExecParams(t.Context(), sql, nil, nil, nil, []int16{1}).Read()
		if result.Err != nil {
			t.Fatal(result.Err)
		}
		for i := 1; i < len(result.Rows); i++ {
			a, _ := value.ParseBinary(typ, result.Rows[i-1][0])
			b, _ := value.ParseBinary(typ, result.Rows[i][0])
			want := bytes.Compare(result.Rows[i-1][1], result.Rows[i][1])
			sameKey := bytes.Equal(value.AppendKey(nil, typ, a), value.AppendKey(nil, typ, b))
			if value.Compare(typ, a, b) != want || value.Compare(typ, b, a) != -want || sameKey != (want == 0) {
				t.Errorf("%s: %s and %s should compare as %d", name, value.AppendText(nil, typ, a, &settings), value.AppendText(nil, typ, b, &settings), want)
			}
		}
	}
}

func TestZoneNamesMatchPostgreSQL(t *testing.T) {
	conn := connect(t)
	names := strings.Fields("7 -3.5 0 +07:00 gmt+01:00 UTC-3 <+07>-07 <-0330>+03:30 Mars/Olympus Local ../UTC 200")
	for _, row := range run(t, conn, `SELECT lower(name) FROM pg_timezone_names WHERE name !~ '^(posix|right|localtime)'`) {
		names = append(names, string(row[0]))
	}
	for _, name := range names {
		canonical, err := value.CanonicalZone(name)
		results, refusal := conn.Exec(t.Context(), "SET TimeZone = '"+name+"'; SELECT current_setting('TimeZone'), '2024-07-01 00:00Z'::timestamptz").ReadAll()
		if refusal != nil || err != nil {
			if refusal == nil || err == nil {
				t.Errorf("%s: got %v, want %v", name, err, refusal)
			}
			continue
		}
		settings := value.DefaultSettings(canonical)
		at, _ := value.ParseText(value.Timestamptz, "2024-07-01 00:00Z", &settings)
		want := results[1].Rows[0]
		if got := string(value.AppendText(nil, value.Timestamptz, at, &settings)); canonical != string(want[0]) || got != string(want[1]) {
			t.Errorf("%s: got %s and %s, want %s", name, canonical, got, want)
		}
	}
}

func TestCommonFormsDoNotAllocate(t *testing.T) {
	settings, buffer := value.DefaultSettings("Europe/Paris"), make([]byte, 0, 100)
	for typ, text := range map[value.Type]string{
		value.Int8: "-123456", value.Numeric: "123456.789", value.Float8: "0.125", value.Date: "2024-02-29",
		value.Timestamptz: "2024-02-29 10:11:12.5+01", value.Interval: "1 mon 2 days 03:00:00",
	} {
		v, err := value.ParseText(typ, text, &settings)
		if err != nil {
			t.Fatal(err)
		}
		if count := testing.AllocsPerRun(10, func() {
			binary, _ := value.AppendBinary(buffer, &typ, v)
			v, _ = value.ParseBinary(typ, binary)
			value.AppendKey(value.AppendText(buffer, typ, v, &settings), typ, v)
		}); count > 0 {
			t.Errorf("%s: %v allocations", typ, count)
		}
	}
}
