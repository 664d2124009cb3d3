package landed

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// The filters are around the end of summer time in New York, and each says whether it should rule out some files.
var filters = map[string]bool{
	"at >= '2024-11-03 01:30'": true, "'2024-11-03 06:10' > at": true, "at = '2024-11-03 06:00'": true, "at < timestamptz '2024-11-03 01:20-04'": true,
	"at > timestamp '2024-11-03 01:45'": true, "minute_start = '2024-11-03 01:10'": true, "hour_start < '2024-11-03 01:00'": true,
	"minute_start BETWEEN '2024-11-03 01:40' AND '2024-11-03 01:50'": true, "day_start = '2024-11-03'": true, "week_start < '2024-11-03'": true,
	"at::date > '2024-11-02' AND ms > 0": true, "at < '2024-11-02 20:00' OR at > '2024-11-03 12:00'": true, "at IS NULL OR at > '2024-11-03 09:00'": true,
	"at > '2024-11-03' OR ms > 0": false, "at <> '2024-11-03'": false, "NOT at > '2024-11-03'": false, "extract(hour FROM at) = 1": false,
	"at::time < '01:30'": false, "at::date + ms > '2024-11-03'": false,
}

func TestNoFileWithAMatchIsPruned(t *testing.T) {
	const minute = 60 * value.MicrosPerSecond
	first, random := value.FromTime(time.Date(2024, 11, 2, 18, 0, 0, 0, time.UTC)), rand.New(rand.NewPCG(1, 1))
	for _, timeType := range []value.Type{value.Timestamp, value.Timestamptz} {
		stream := &catalog.Stream{Schema: "public", Name: "s", Columns: []tree.TableColumn{{Name: "at", Type: timeType}, {Name: "ms", Type: value.Int4}}}
		table, _ := stream.Tables("America/New_York", "")
		from, err := binder.Scope{Schema: &tree.Schema{Tables: []*tree.Table{table}}}.BindFrom("public.s")
		if err != nil {
			t.Fatal(err)
		}
		for sql, prunes := range filters {
			for _, zone := range []string{"UTC", "America/New_York"} {
				filter, err := from.BindExpr(sql)
				if err != nil {
					t.Fatal(err)
				}
				p := newPruner(table, &catalog.Log{Columns: stream.Columns}, []*tree.Expr{filter}, value.DefaultSettings(zone))
				holds, known := eval.Compile(filter, p.env)
				pruned := false
				for range 300 {
					start := first + random.Int64N(24*60)*minute
					times := catalog.Range{From: start, To: start + random.Int64N(90)*minute + 1}
					if p.mayMatch(catalog.Range{To: 1}, times) {
						continue
					}
					pruned = true
					for at := times.From; at < times.To && known; at += minute {
						if result, _ := holds([]value.Value{value.OfInt(at), value.OfInt(1)}); result.IsTrue() {
							t.Fatalf("%s of a %s in %s holds at %v, which was pruned", sql, timeType, zone, value.ToTime(at))
						}
					}
				}
				if pruned != prunes || prunes && !known {
					t.Errorf("%s of a %s in %s: pruned is %t, and known %t", sql, timeType, zone, pruned, known)
				}
			}
		}
	}
}
