package landed

import (
	"testing"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func TestWhatOrdersText(t *testing.T) {
	table := &tree.Table{Schema: "public", Name: "page", Columns: []tree.TableColumn{{Name: "id", Type: value.Int4}, {Name: "title", Type: value.Text}}}
	schema := &tree.Schema{Tables: []*tree.Table{table}}
	for sql, want := range map[string]bool{
		"SELECT id FROM public.page ORDER BY title":                                   true,
		"SELECT max(title) FROM public.page":                                          true,
		"SELECT 1 FROM public.page WHERE title BETWEEN 'a' AND 'b'":                   true,
		"SELECT rank() OVER (ORDER BY title) FROM public.page":                        true,
		"SELECT (SELECT string_agg(title, ',' ORDER BY title) FROM public.page)":      true,
		`SELECT max(title COLLATE "C") FROM public.page`:                              false,
		`SELECT id FROM public.page WHERE title < 'b' COLLATE "C"`:                    false,
		"SELECT title FROM public.page WHERE title = 'a' GROUP BY 1 ORDER BY min(id)": false,
	} {
		statements, err := binder.Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		q, _, err := binder.Scope{Schema: schema}.Bind(statements[0], nil)
		if err != nil || needsCollation(schema, q) != want {
			t.Errorf("%s: want %v (%v)", sql, want, err)
		}
	}
}
