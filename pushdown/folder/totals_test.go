package folder_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/pushdown"
)

const sales = "store,day,qty,amount\nLyon,2024-01-31,1,600.50\nGraz,2024-02-01,2,700.25\n"

func TestTotalsAreLeftOut(t *testing.T) {
	f := open(t)
	dump := func(text string) string {
		f.write("t.csv", text)
		return f.dump()
	}
	for _, c := range [][2]string{
		{sales, "Total,,3,1300.75\n"}, {sales, "\n,,,\nGRAND TOTAL:,,,\"1,300.75\"\n\n"}, {sales, ",Totals,3,1300.750"},
		{"Ort;Betrag\r\nLyon;1,5\r\nGraz;-0,25\r\n", "Summe;1,25\r\n"}, {"id,n\n7,5\n", "Total,5\n"},
	} {
		expect(t, dump(c[0]+c[1]), dump(c[0]))
	}
	f.write("t.csv", "id,n\n7,5\n8,6\nTotal,11\n")
	expect(t, f.ask("SELECT sum(n) FROM t WHERE id > 7"), "6")

	var rows strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&rows, "%d,\"two\nlines\",0.10\r\n%s", i, strings.Repeat(",,\r\n", i%2))
	}
	f.write("t.csv", "Report\r\nid,note,amount\r\n"+rows.String()+"Total,,500.00\r\n")
	expect(t, f.ask("SELECT count(*), sum(amount) FROM t"), "5000|500.00")
}

func TestDoubtfulTotalsNameTheOption(t *testing.T) {
	const firms = "firm,n\nShell,10\nBP,20\n"
	f, totals, data := open(t), open(t, pushdown.FileTable{Name: "t", TotalsRow: new(true)}), open(t, pushdown.FileTable{Name: "t", TotalsRow: new(false)})
	count := func(f *fixture, text string) string {
		f.write("t.csv", text)
		return f.ask("SELECT count(*) FROM t")
	}
	for _, text := range []string{
		firms + "Total,70\n", firms + ",30\n", firms + "Total of both,30\n", firms + "Eni,5\nOMV,7\nAll,42\n",
		sales + "Total,,3,650.38\n", sales + "South total,,2,700.25\n", "id,firm\n1,Shell\n2,BP\n3,Total\n", "firm,n\nShell,$10\nBP,$20\nTotal,$30\n",
	} {
		rows := strings.Count(text, "\n") - 1
		expectError(t, count(f, text), "22P04", "t.csv", "last row", "totals_row: true", "totals_row: false")
		expect(t, count(totals, text), fmt.Sprint(rows-1))
		expect(t, count(data, text), fmt.Sprint(rows))
	}
	// No setting drops more than one row.
	for _, text := range []string{sales + "Total,,3,1300.75\nMade by Ann,,,\n", sales + "Total,,3,1300.75\nLinz,2024-02-02,1,5.00\nTotal,,1,5.00\n"} {
		expectError(t, count(f, text), "22P04", "remove all totals", "totals_row: false")
		expectError(t, count(totals, text), "22P04", "remove all totals")
	}
	// None of these has totals, whatever the setting.
	for _, text := range []string{
		firms + "Eni,30\n", "firm,n\nTotal,10\nBP,20\nEni,5\n", "loss,n\ntotal,10\npartial,20\ntotal,5\n", "film,year\nAlien,1979\nHeat,1995\nTotal Recall,1990\n",
		"id,name\n1,a\n2,b\n3,\n", "word\npart\nhalf\ntotal\n", "n\n1\n2\n3\n",
	} {
		expect(t, count(f, text), "3")
		expect(t, count(totals, text), "3")
	}
}

func TestTotalsAmongTheRowsAreRefused(t *testing.T) {
	f, totals, data := open(t), open(t, pushdown.FileTable{Name: "t", TotalsRow: new(true)}), open(t, pushdown.FileTable{Name: "t", TotalsRow: new(false)})
	count := func(f *fixture, text string) string {
		f.write("t.csv", text)
		return f.ask("SELECT count(*) FROM t")
	}
	const header, north, south = "region,year,amount\n", "North,2024,1.50\nNorth,2024,2.25\n", "South,2024,4.00\nSouth,2024,6.00\n"
	for _, text := range []string{
		"Total,,13.75\n" + north + south,
		"Total,2024,2062.50\n" + strings.Repeat(north+south, 150),
		"North total,2024,3.75\n" + north + "South total,2024,10.00\n" + south,
		"Gesamt,,13.75\nSumme Nord,,3.75\n" + north + "Summe Süd,,10.00\n" + south,
		north + "North total,,3.75\n" + south + "South total,,10.00\n",
		north + "North total,,3.75\n" + south + "South total,,10.00\nGrand total,,13.75\n",
		strings.Repeat(north, 200) + "North total,,750.01\n" + strings.Repeat(south, 200) + "South total,,2000.00\n",
	} {
		expectError(t, count(f, header+text), "22P04", "totals_row: false")
		expectError(t, count(totals, header+text), "22P04", "add up to the others in column amount", "totals_row: false")
		expect(t, count(data, header+text), fmt.Sprint(strings.Count(text, "\n")))
	}
	for _, text := range []string{
		"Total,2024,7.00\n" + north + south, "total,2023,5\nmean,2023,2\ntotal,2024,7\nmean,2024,3\n", north + "Dim Sum,2024,1.00\n" + south,
	} {
		expect(t, count(f, header+text), fmt.Sprint(strings.Count(text, "\n")))
	}
}
