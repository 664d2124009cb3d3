package modelfile

import (
	"testing"

	"github.com/cubist-db/cubist/catalog/projectfile"
)

func TestAnyTextSurvivesTheFile(t *testing.T) {
	t.Setenv("SECRET", "leaked")
	for _, sql := range []string{
		"sales.qty", `"Order lines"."Größe"`, "date_trunc('hour', at)", "a = 'x: y' OR b = ' #z'", "x = '${SECRET}'", "x = '$${SECRET}'",
		"x = 'two\nlines'", `x = 'a"b\c'`, "x = ANY (ARRAY[1, 2])", "x::text", "null", "-x", "x = '\u2028'", "x = '\x7f\u00a0😀'", "x ? 'k'",
	} {
		item := Item{SQL: sql, Note: sql}
		text := "project: p\nsource: /data\n" + Write([]Model{{Name: "m", From: []Item{item, item}, Partition: item, Cubes: []Cube{{
			Name: "c", Notes: []string{sql}, Dimensions: []Item{item}, Derived: []Item{{SQL: sql, Of: sql}}, Cuboids: []Cuboid{{[]string{sql, sql}, sql}},
		}}}})
		file, err := projectfile.Parse("/p.yaml", text)
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		model, cube := file.Models[0], file.Models[0].Cubes[0]
		for _, got := range []projectfile.Text{model.Partition.Column, cube.Dimensions[0], cube.Derived[0].Of[0], cube.Cuboids[0][1]} {
			if got.Value != sql {
				t.Errorf("%q came back as %q", sql, got.Value)
			}
		}
		if model.From.Value != sql+" "+sql {
			t.Errorf("%q came back in from as %q", sql, model.From.Value)
		}
	}
}
