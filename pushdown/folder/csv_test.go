package folder_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	cleanCSV   = "id,sold_on,zip,note,amount\n1,2024-01-31,01067,\"a, \"\"b\"\"\",1234.50\n2,2024-02-01,10115,Öl,-0.05\n3,2024-12-02,,,\n"
	cleanTable = "id bigint, sold_on date, zip text, note text, amount numeric(18,2)\n" +
		"1|2024-01-31|01067|a, \"b\"|1234.50\n2|2024-02-01|10115|Öl|-0.05\n3|2024-12-02|∅|∅|∅"
)

func respelled(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }

func withDates(a, b, c string) string {
	return respelled("2024-01-31", a, "2024-02-01", b, "2024-12-02", c)
}

func columns(t *testing.T, pairs ...string) (all []tree.TableColumn) {
	for i := 0; i < len(pairs); i += 2 {
		typ, err := binder.ParseType(pairs[i+1])
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, tree.TableColumn{Name: pairs[i], Type: typ})
	}
	return all
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	f := open(t)
	for name, text := range map[string]string{
		"clean":              cleanCSV,
		"semicolons":         respelled("a, ", "a, ", ",", ";"),
		"decimal commas":     respelled("a, ", "a, ", ",", ";", "1234.50", "1.234,50", "0.05", "0,05"),
		"tabs":               respelled("a, ", "a, ", ",", "\t"),
		"bars":               respelled("a, ", "a, ", ",", "|"),
		"mark and CRLF":      "\ufeff" + respelled("\n", "\r\n"),
		"CR":                 respelled("\n", "\r"),
		"no last newline":    strings.TrimSpace(cleanCSV),
		"empty rows":         "\n" + respelled("\n2", "\n\n,,,,\n2") + ",,,,\n\n",
		"lines of spaces":    respelled("\n2", "\n  \n2") + " \n",
		"title":              "Sales report\nMade on 2024-12-31, by hand\n\n" + cleanCSV,
		"padded title":       "Sales report,,,,\n,,,,\n" + cleanCSV,
		"wide title":         "Sales report,January,EUR,,\n" + cleanCSV,
		"full title":         "Acme,Sales,North,net,final\n" + cleanCSV,
		"short title":        "Sales report,2024,EUR\n" + cleanCSV,
		"long title":         "Sales, net, of tax, by day, in EUR, for Ann, and Bob, from, Cy, and Di, too\n" + cleanCSV,
		"title of two lines": "\"Sales\n\nreport\",,,,\n" + cleanCSV,
		"totals":             cleanCSV + "Total,,,,\"1,234.45\"\n,,,,\n",
		"separator hint":     "sep=;\n" + respelled("a, ", "a, ", ",", ";"),
		"headings":           respelled("id,sold_on,zip", `ID," Sold On ",Zip`),
		"last delimiter":     respelled("\n", ",\n"),
		"spaces":             respelled("1234.50", " 1234.50 ", "2,2024-02-01", " 2, 2024-02-01"),
		"spaced":             respelled(",,,", ", , , ", "a, ", "a, ", ",", ", "),
		"exponent":           respelled("1234.50", "1.2345E+03", "-0.05", "-5e-2"),
		"thousands":          respelled("1234.50", `"1,234.50"`, "-0.05", "(0.05)"),
		"null marks":         respelled(",,,\n", ",,,N/A\n"),
		"day first":          withDates("31/01/2024", "1/2/2024", "02/12/2024"),
		"month first":        withDates("1/31/2024", "2/1/2024", "12/2/2024"),
		"dotted":             withDates("31.01.2024", "01.02.2024", "02.12.2024"),
		"slashed":            withDates("2024/01/31", "2024/2/1", "2024/12/02"),
		"month names":        withDates("31-Jan-2024", `"February 1, 2024"`, "2 Dec 2024"),
	} {
		f.write("t.csv", text)
		if got := f.dump(); got != cleanTable {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestWideTitles(t *testing.T) {
	const people, amounts = "name,city\nAnn,Lyon\nBob,Graz\n", "name,amount\nAnn,1\nBob,2\n"
	const foreign, foreignAmounts = "Asiakas,Paikka\nAnn,Lyon\nBob,Graz\n", "Asiakas,Myynti\nAnn,1\nBob,2\n"
	f := open(t)
	dump := func(text string) string {
		f.write("t.csv", text)
		return f.dump()
	}
	for _, c := range [][2]string{
		{"Sales report,January\n", amounts}, {"Sales report,January\n", foreignAmounts}, {"Customer,Acme\nPeriod,2024-01\n", amounts},
		{"Sales report,January\n\n", people}, {"Acme,Berlin\n,\n", people}, {"Sales report\n", "amount\n1\n2\n"},
		{"Sales report,January\n", "Kunde,Ort,Land\nAnn,Lyon,FR\n"}, {"Acme,Berlin,\n", "name,city,country\nAnn,Lyon,FR\n"},
	} {
		expect(t, dump(c[0]+c[1]), dump(c[1]))
	}
	for _, c := range [][2]string{
		{"Sales report,January\n", people}, {"Acme,Berlin\n", people}, {"Sales report,January\n", foreign}, {"Umsatz,Januar 2024\n", foreign},
		{"Acme,Berlin\n\n", foreign}, {"Acme,Berlin\n", foreignAmounts}, {"Acme,Berlin\n", "asiakas,paikka\nAnn,Lyon\nBob,Graz\n"}, {"Customers\n", "name\nAnn\n"},
		{"Acme,Berlin\n", "Kunde,Ort\nAnn,Lyon\nBob,Graz\n"}, {"Customer name,North region\n", people}, {"Customers, by region\n", foreign},
		{"Acme,Berlin\n", "Species,Name\nCat,Tom\nMouse,Jerry\n"}, {"Acme,Berlin\n", "Asiakas,Maa\nAnn,FR\nBob,AT\n"},
	} {
		line := strings.Count(c[0], "\n") + 1
		expectError(t, dump(c[0]+c[1]), "22P04", "t.csv", "title", c[0][:4], fmt.Sprint("header_line: ", line))
		settled := open(t, pushdown.FileTable{Name: "t", HeaderLine: line})
		settled.write("t.csv", c[0]+c[1])
		expect(t, settled.dump(), dump(c[1]))
	}
	// None of these has a title.
	for _, text := range []string{
		people, foreign, "first name, city\nAnn,Lyon\nBob,Graz\n", "a,b\nx,y\nz,w\n", "First Name,City\nann,lyon\nbob,graz\n", "field,type\nname,text\ncity,text\n", "fruit\napple\nPear\n",
		"Incident report,Owner\nFire,Ann\nLeak,Bob\n", "Wer,January,February\nAnn,early,late\nBob,off,free\n", "name,city\n\nAnn,Kansas City\nBob,Graz\n",
		"Kunde,Ort\n\nAnn,Lyon\n\nBob,Graz\n", ",Ort\nAnn,Lyon\nBob,Graz\n", "Kunde,Jahr\nAnn,2023\nBob,2024\n", "a,b\nuser_one,new_york\nuser_two,le_mans\n",
	} {
		f.write("t.csv", text)
		expect(t, f.ask("SELECT count(*) FROM t"), "2")
	}
}

func TestFileWithoutRowsLeavesTheTypesToOthers(t *testing.T) {
	f := open(t)
	f.write("t/1.csv", "id\n")
	f.write("t/2.csv", "id\n7\n")
	expect(t, f.dump(), "id bigint\n7")
}

func TestCompressedCSV(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	f := open(t)
	_, err := writer.Write([]byte(cleanCSV))
	f.check(err)
	f.check(writer.Close())
	f.write("T.CSV.gz", packed.String())
	expect(t, f.dump(), cleanTable)
	f.write("T.CSV.gz", packed.String()[:packed.Len()-20])
	expectError(t, f.dump(), "58030", "T.CSV.gz")
}

func TestAmbiguityNamesTheOptionThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		text, option string
		settled      pushdown.FileTable
		want         string
	}{
		{"d\n01/02/2024\n", "date_format", pushdown.FileTable{DateFormat: "DD/MM/YYYY"}, "d date\n2024-02-01"},
		{"d\n01/02/2024 13:30\n", "date_format", pushdown.FileTable{DateFormat: "MM/DD/YYYY"}, "d timestamp without time zone\n2024-01-02 13:30:00"},
		{"d\n31/01/24\n", "date_format", pushdown.FileTable{DateFormat: "DD/MM/YY"}, "d date\n2024-01-31"},
		{"n;s\n1.234;a\n", "decimal_separator", pushdown.FileTable{DecimalSeparator: ","}, "n bigint, s text\n1234|a"},
		{"n,s\n\"1,234\",a\n", "decimal_separator", pushdown.FileTable{DecimalSeparator: ","}, "n numeric(18,3), s text\n1.234|a"},
		{"s,n\n\xd6l,1\n", "encoding", pushdown.FileTable{Encoding: "latin-1"}, "s text, n bigint\nÖl|1"},
		{"\xff\xfes\x00,\x00n\x00\n\x00\xd6\x00,\x001\x00\n\x00", "encoding", pushdown.FileTable{Encoding: "utf-16"}, "s text, n bigint\nÖ|1"},
		{"1,2\n3,4\n", "header", pushdown.FileTable{Header: new(false)}, "column1 bigint, column2 bigint\n1|2\n3|4"},
		{"n\n1\n2\nx\n", "columns", pushdown.FileTable{Columns: columns(t, "n", "text")}, "n text\n1\n2\nx"},
	} {
		unsettled := open(t)
		unsettled.write("t.csv", c.text)
		expectError(t, unsettled.dump(), "22P04", "t.csv", "option "+c.option)
		c.settled.Name = "t"
		settled := open(t, c.settled)
		settled.write("t.csv", c.text)
		expect(t, settled.dump(), c.want)
	}
}

func TestBrokenCSVIsNeverHalfRead(t *testing.T) {
	f := open(t)
	for text, cause := range map[string]string{
		"":                                "empty",
		"a,A\n1,2\n":                      "two columns named a",
		"a,b\n1,2\n3\n4,5\n":              "line 3 should have 2 fields, but has 1",
		"a,b\n1,2\n3,4,5\n6,7\n":          "line 3 should have 2 fields",
		"a,b\n1,2\n \n3\n4,5\n":           "should have 2 fields",
		"a,b\n1,2\n \n3,4,5\n6,7\n":       "should have 2 fields",
		"a,b\n1,2\n \n3,4,\n6,7,8\n9,9\n": "should have 2 fields",
		"a,b\n1,2\n \n3,\"x\"y\n6,7\n":    "",
		"a,b\n1,x\n \n" + strings.Repeat("1,x\n", 3000) + "3,\xd6\n": "",
		strings.Repeat("note,,\n", 100) + "a,b,c\nx,y,z\n":           "within the first 100 lines",
		"a,b\nx,NaN\ny,1.50\n":                                       `"NaN"`,
		"a,b\n1,\"x\n2,y\n":                                          "quote",
		"n\n1.50\n2.25\nNaN\n":                                       `exact amounts, but also "NaN"`,
		"a,b\n1,2\nOther,3\n":                                        `"Other"`,
		"d\n2024-01-01\n2024-02-30":                                  `"2024-02-30"`,
	} {
		f.write("t.csv", text)
		expectError(t, f.dump(), "22P04", "t.csv", cause)
	}
}

func TestLateOddValues(t *testing.T) {
	var rows strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&rows, "%d,%d,01/02/2024,\n", i, i)
	}
	f := open(t)
	start := "n,zip,day,rare\n" + rows.String()
	f.write("t.csv", start+"0.1,007,13/02/2024,5\n")
	expect(t, f.ask("SELECT sum(n), count(*) FILTER (WHERE zip = '007'), min(day), sum(rare) FROM t"), "449985000.1|1|2024-02-01|5")
	f.write("t.csv", start+"many,1,13/02/2024,\n")
	expectError(t, f.dump(), "22P04", "column n", `"many"`)
	f.write("t.csv", start+"1,1\n")
	expectError(t, f.dump(), "22P04", "line 30002")
}

// A field is tried only if no other of its shape has been.
func TestOddValueAmongItsLikes(t *testing.T) {
	f := open(t)
	for _, c := range [][3]string{
		{"2024-01-31 10:15:00", "2024-01-31 10:65:00", "10:65"}, {"2024-01-31 24:00:00", "2024-01-31 24:00:01", "24:00:01"},
		{"2024-01-31", "2024-02-31", "02-31"}, {"10:15:00", "25:15:00", "25:15"}, {"1.5E+03", "1.5E+93", ""}, {"107", "007", ""},
	} {
		f.write("t.csv", "x\n"+strings.Repeat(c[0]+"\n", 2000)+c[1]+"\n")
		if got := f.ask("SELECT count(x), count(DISTINCT x), bool_or(x::text = '7') FROM t"); c[2] == "" {
			expect(t, got, "2001|2|f")
		} else {
			expectError(t, got, "22P04", c[2])
		}
	}
	var days strings.Builder
	for day := range 150_000 {
		days.WriteString(time.Date(1700, 1, 1+day, 0, 0, 0, 0, time.UTC).Format("2006-01-02\n"))
	}
	f.write("t.csv", "x\n"+days.String())
	expect(t, f.ask("SELECT count(x), max(x) - min(x) FROM t"), "150000|149999")
}

func TestCSVTypes(t *testing.T) {
	f := open(t)
	f.write("t.csv", "a,b,c,d,e,f,g,h,i\n"+
		"1,TRUE,1e-30,2024-01-01T10:00:00Z,2024-01-01 10:00,10:00:01,123456789012345678901234,+4930123456,\"two\nlines\"\n"+
		"2,false,2,2024-01-01 10:00:00+02:00,2024-01-02,9:00:00,1,+4930123457,NA\n")
	expect(t, f.dump(), "a bigint, b boolean, c double precision, d timestamp with time zone, e timestamp without time zone, "+
		"f time without time zone, g numeric(38,0), h text, i text\n"+
		"1|t|1e-30|2024-01-01 10:00:00+00|2024-01-01 10:00:00|10:00:01|123456789012345678901234|+4930123456|two\nlines\n"+
		"2|f|2|2024-01-01 08:00:00+00|2024-01-02 00:00:00|09:00:00|1|+4930123457|NA")
}

func TestDeclaredTypesLoseNothing(t *testing.T) {
	for _, c := range [][3]string{
		{"integer", "1.5", "round"}, {"numeric(4,1)", "1.25", "round"}, {"numeric(4,1)", "1234", "too large"},
		{"smallint", "40000", "too large"}, {"date", "2024-01-01 10:00", "times of day"}, {"boolean", "maybe", `"maybe"`},
	} {
		f := open(t, pushdown.FileTable{Name: "t", Columns: columns(t, "x", c[0])})
		f.write("t.csv", "x\n"+c[1]+"\n")
		expectError(t, f.dump(), "22P04", "column x", c[2])
	}
}

func TestHiveTextFiles(t *testing.T) {
	f := open(t, pushdown.FileTable{Name: "t", Path: "warehouse/orders", Format: "csv", Header: new(false), Delimiter: "\x01",
		Columns: columns(t, "id", "integer", "note", "text", "amount", "numeric(12,2)", "day", "date")})
	f.write("warehouse/orders/day=2024-01-01/000000_0", "1\x01\"5\" nail\x011.5\n2\x01\\N\x01\\N\n3\x01\x010\n")
	f.write("warehouse/orders/day=__HIVE_DEFAULT_PARTITION__/000000_0", "4\x01a,b\x01-2\n")
	f.write("warehouse/orders/day=2024-01-02/000001_0", "")
	f.write("warehouse/orders/day=2024-01-01/.000000_0.crc", "junk")
	expect(t, f.dump(), "id integer, note text, amount numeric(12,2), day date\n"+
		"1|\"5\" nail|1.50|2024-01-01\n2|∅|∅|2024-01-01\n3||0.00|2024-01-01\n4|a,b|-2.00|∅")
}

func BenchmarkDescribeCSV(b *testing.B) {
	var rows strings.Builder
	for i := range 1_000_000 {
		fmt.Fprintf(&rows, "%d,2024-%02d-%02d,%05d,customer %d,%d.%02d\n", i, 1+i%12, 1+i%28, i%99999, i%5000, i%1000, i%100)
	}
	f := open(b)
	for b.Loop() {
		f.write("t.csv", "id,sold_on,zip,note,amount\n"+rows.String())
		f.schema()
	}
}

func BenchmarkDescribeSmallCSVs(b *testing.B) {
	f := open(b)
	for file := 0; b.Loop(); file++ {
		rows := "id,sold_on,city,amount\n"
		for i := range 20 {
			rows += fmt.Sprintf("%d,2024-01-%02d,city %d,%d.50\n", 20*file+i, 1+i, i%5, i)
		}
		f.write("t.csv", rows)
		f.schema()
	}
}
