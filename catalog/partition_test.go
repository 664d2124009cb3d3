package catalog_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func newPartition(t *testing.T, column value.Type, format, zone string) *catalog.Partition {
	t.Helper()
	p, err := catalog.NewPartition(tree.NewColumn(1, 0, column), nil, format, value.DefaultSettings(zone))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPartitionBoundIsTheFirstValueAtOrAfterThePoint(t *testing.T) {
	for _, c := range []struct {
		column              value.Type
		format, point, want string
	}{
		{value.Date, "", "2024-03-01", "2024-03-01"},
		{value.Date, "", "1999-12-30 00:00:01", "1999-12-31"},
		{value.Timestamp, "", "2024-03-31 02:30", "2024-03-31 02:30:00"},
		{value.Timestamptz, "", "2024-07-01", "2024-06-30 22:00:00+00"},
		{value.Int4, "yyyyMMdd", "2024-02-29 12:00", "20240301"},
		{value.Int4, "YYYYMMDD", "2024/2/9", "20240209"},
		{value.Int4, "yyyyMM", "2024-12-02", "202501"},
		{value.Int4, "yyyyMMddHH", "2024-01-01T05:00:00", "2024010105"},
		{value.Numeric, "yyyyMMdd", "20240105", "20240105"},
		{value.Text, "yyyy-mm-dd", "2024-01-05", "2024-01-05"},
		{value.Varchar, "yyyy-MM-dd'T'HH:mm:ss", "2024-01-05 10:00:00.5", "2024-01-05T10:00:01"},
		{value.Text, "dd/MM/yyyy", "2024-01-05", "20240105"},
		{value.Text, "yyyyMMdd", "9999-12-31 12:00", "99999999"},
		{value.Int4, "unix", "2040-01-01 00:00:00Z", "2208988800"},
		{value.Int8, "unix_ms", "1970-01-01 01:00:01", "1000"},
	} {
		p := newPartition(t, c.column, c.format, "Europe/Berlin")
		at, err := p.ParsePoint(c.point)
		if err != nil {
			t.Fatal(err)
		}
		bound, settings := p.Predicate(catalog.Range{From: at, To: catalog.NoEnd}).Args[1], value.DefaultSettings("UTC")
		if got := string(value.AppendText(nil, bound.Type, bound.Value, &settings)); got != c.want {
			t.Errorf("%v %s: the bound for %s is %s, want %s", c.column, c.format, c.point, got, c.want)
		}
		if again, err := p.ParsePoint(p.FormatPoint(at)); again != at {
			t.Errorf("%s is written as %s, which reads as another point (%v)", c.point, p.FormatPoint(at), err)
		}
	}
}

func TestSpellingsOfAPoint(t *testing.T) {
	p := newPartition(t, value.Timestamptz, "", "Europe/Berlin")
	for _, text := range []string{"2024/10/3", "20241003", "3 Oct 2024", "october 3, 2024", "2024-10-02t22:00Z", "2024-10-03 00:00+02"} {
		if at, err := p.ParsePoint(text); err != nil || p.FormatPoint(at) != "2024-10-03" {
			t.Errorf("%s is read as %s (%v)", text, p.FormatPoint(at), err)
		}
	}
}

func TestPartitionCountsDaysByTheCalendar(t *testing.T) {
	p := newPartition(t, value.Timestamptz, "", "Europe/Berlin")
	from, _ := p.ParsePoint("2024-03-31")
	short := catalog.Range{From: from, To: p.Midnight(from, 1)}
	if length := time.Duration(short.To-short.From) * time.Microsecond; length != 23*time.Hour || p.Days(short) != 1 {
		t.Errorf("%s lasts %v and counts as %v days", p.FormatRange(short), length, p.Days(short))
	}
}

func TestPartitionDayStartsAfterAMidnightThatIsSkipped(t *testing.T) {
	p := newPartition(t, value.Timestamptz, "", "America/Sao_Paulo")
	at, _ := p.ParsePoint("2017-10-13")
	for _, want := range []string{"2017-10-14", "2017-10-15", "2017-10-16"} {
		if at = p.Midnight(at, 1); p.FormatPoint(at) != want {
			t.Fatalf("the next day starts at %s, want %s", p.FormatPoint(at), want)
		}
	}
}

func TestPartitionRefusals(t *testing.T) {
	clock := tree.NewColumn(1, 1, value.Time)
	for _, c := range []struct {
		column       value.Type
		time         *tree.Expr
		format, want string
	}{
		{value.Int4, nil, "", "needs a format"},
		{value.Bool, nil, "", "must be a date"},
		{value.Text, nil, "unix", "a number"},
		{value.Int4, nil, "yyyy-MM-dd", "separators"},
		{value.Text, nil, "dd MMM yyyy", "must be made of"},
		{value.Text, nil, "yyyydd", "none left out"},
		{value.Timestamp, clock, "", "only a date"},
		{value.Date, tree.NewColumn(1, 1, value.Bool), "", "time_column must be"},
	} {
		_, err := catalog.NewPartition(tree.NewColumn(1, 0, c.column), c.time, c.format, value.DefaultSettings("UTC"))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v with %q gives %v, want an error about %q", c.column, c.format, err, c.want)
		}
	}
}
