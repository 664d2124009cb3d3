package duck_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func shop(t *testing.T) *fixture {
	return newFixture(t, strings.Join(lines(t, "testdata/schema.sql"), "\n"))
}

// Each line of the file is a query, or a query and after " => " another that gives what it should.
func TestQueriesMatchPostgreSQL(t *testing.T) {
	f := shop(t)
	for i, zone := range []string{"UTC", "Asia/Kathmandu"} {
		f.setZone(zone)
		for _, line := range lines(t, "testdata/queries.sql") {
			if i > 0 && !strings.Contains(line, "sold_at") {
				continue
			}
			query, reference, differs := strings.Cut(line, " => ")
			if !differs {
				reference = query
			}
			if got, want := f.answer(query), f.reference(reference); !f.agrees(query, got, want) || strings.HasPrefix(want.code, "42") {
				t.Errorf("%s\n got %s\nwant %s", query, got, want)
			}
		}
	}
}

func TestWhatCannotBeKeptEqualIsRefused(t *testing.T) {
	f := shop(t)
	for _, query := range lines(t, "testdata/refused.sql") {
		if got, reference := f.answer(query), f.reference(query); !got.refused() || reference.code != "" {
			t.Errorf("%s\n got %s\nPostgreSQL gives %s", query, got, reference)
		}
	}
}

func TestInputsKeepTheirScale(t *testing.T) {
	f := shop(t)
	input := &tree.Relation{Kind: tree.Input, ID: 1, Columns: []tree.RelColumn{{Type: value.Numeric}}}
	q := tree.NewSelect(input, tree.NewAggregate("sum", value.Numeric, input.Column(0)))
	q.Grouped = true
	for scale, want := range []string{"10000", "5500.0"} {
		inputs := value.NewTable(5000, 1)
		for i, row := range inputs {
			row[0] = value.OfDecimal(2, int32(scale*i%2))
		}
		rows, err := f.engine.Run(t.Context(), &pushdown.Statement{Query: q, Settings: f.settings, Inputs: []value.Table{inputs}})
		f.check(err)
		table, err := value.Collect(rows)
		f.check(err)
		if got := string(value.AppendText(nil, value.Numeric, table[0][0], nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEndlessQueriesCanBeStopped(t *testing.T) {
	f := shop(t)
	for _, target := range []string{"n", "sum(n)", "max(to_char(n, '999'))"} {
		q, err := f.bind(fmt.Sprintf("SELECT %s FROM generate_series(1, 1000000000000) n", target))
		f.check(err)
		ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, sqlerr.New("57014", "stopped"))
		rows, err := f.engine.Run(ctx, &pushdown.Statement{Query: q, Settings: f.settings})
		for err == nil {
			if _, err = rows.Next(); err != nil {
				rows.Close()
			}
		}
		if cancel(); !sqlerr.Is(err, "57014") {
			t.Errorf("%s: %v", target, err)
		}
	}
}
