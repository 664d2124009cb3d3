package importer

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding/unicode"

	"github.com/cubist-db/cubist/catalog/projectfile"
)

var update = flag.Bool("update", false, "rewrite testdata/bookshop.yaml")

const (
	sales     = "model_desc/sales.json"
	visits    = "model_desc/visits.json"
	salesCube = "cube_desc/sales_desc.json"
	salesFact = "table/DEFAULT.SALES--bookshop.json"
	project   = "project/bookshop.json"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// edit replaces old by with in a file of the dump. With no old, with is the whole file; with neither, the file goes.
type edit struct{ file, old, with string }

func importEdited(t *testing.T, options Options, edits ...edit) (Result, error) {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("testdata/bookshop")))
	for _, e := range edits {
		path, text := filepath.Join(dir, e.file), e.with
		if e.old != "" {
			before := string(must(os.ReadFile(path)))
			if text = strings.Replace(before, e.old, e.with, 1); text == before {
				t.Fatalf("%s has no %s", e.file, e.old)
			}
		}
		must(0, os.RemoveAll(path))
		if text != "" {
			must(0, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	options.Source = "${SOURCE_URL}"
	return Import(dir, options)
}

func TestBookshop(t *testing.T) {
	result := must(importEdited(t, Options{}))
	got := result.Text + "\n"
	for _, note := range result.Notes {
		got += fmt.Sprintf("# %s: %s\n", note.Subject, note.Text)
	}
	const golden = "testdata/bookshop.yaml"
	if *update {
		must(0, os.WriteFile(golden, []byte(got), 0o600))
	}
	if difference := udiff.Unified(golden, "got", string(must(os.ReadFile(golden))), got); difference != "" {
		t.Error(difference)
	}
}

func TestUncommentingAStreamBringsItBack(t *testing.T) {
	live, skipped := must(importEdited(t, Options{})).Text, must(importEdited(t, Options{SkipStreams: true})).Text
	if restored := strings.ReplaceAll(skipped, "\n# ", "\n"); skipped == live || restored != live {
		t.Error(udiff.Unified("live", "restored", live, restored))
	}
}

func TestTextStaysText(t *testing.T) {
	t.Setenv("SOURCE_URL", "data")
	const description = "a: [b]\n# ${HOME} \u2028 'c'"
	text := must(importEdited(t, Options{SkipStreams: true}, edit{salesCube, `"Sales: by day, in ${CURRENCY}"`, fmt.Sprintf("%q", description)},
		edit{salesFact, `"COUPON"`, `"Order, #1"`}, edit{salesCube, `"COUPON"`, `"order, #1"`}, edit{salesCube, `"COUPON"`, `"order, #1"`})).Text
	file := must(projectfile.Parse("imported.yaml", text))
	if cube := file.Models[0].Cubes[0]; cube.Description.Value != description || cube.Measures[6].Value != `count(sales."order, #1")` {
		t.Errorf("read back %q and %q", cube.Description.Value, cube.Measures[6].Value)
	}
}

func TestSameResult(t *testing.T) {
	want, model := must(importEdited(t, Options{})).Text, string(must(os.ReadFile("testdata/bookshop/"+sales)))
	for name, e := range map[string]edit{
		"byte order mark":      {sales, "", "\ufeff" + strings.ReplaceAll(model, "\n", "\r\n")},
		"UTF-16":               {sales, "", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(model))},
		"lower case":           {sales, "", strings.ToLower(model)},
		"unused placeholder":   {salesCube, `"engine_type": 2`, `"engine_type": %default_engine_type%`},
		"number in quotes":     {salesCube, "172800000", `"172800000"`},
		"no project file":      {project, "", ""},
		"a draft":              {"cube_desc/draft.json", "", `{"name": "draft", "is_draft": true}`},
		"others' table":        {"table/DEFAULT.SALES--other.json", "", `{"name": "SALES"}`},
		"others' model":        {"model_desc/other.json", "", `{"name": "other"}`},
		"a file of the Finder": {"table/._DW.BOOK.json", "", "\x00"},
	} {
		if got, err := importEdited(t, Options{}, e); err != nil || got.Text != want {
			t.Errorf("%s: %v\n%s", name, err, udiff.Unified("want", "got", want, got.Text))
		}
	}
}

func TestPartitions(t *testing.T) {
	const declared = `"partition_date_column": "V.AT_MS", "partition_date_format": "yyyy-MM-dd"`
	for fields, want := range map[string]string{
		`"partition_date_column": "AT_MS", "partition_date_format": "yyyyMMdd"`: "{column: v.at_ms, format: yyyyMMdd}",
		`"partition_date_column": "PAGE", "partition_time_column": "STATUS"`:    `{column: v.page, format: "yyyy-MM-dd HH:mm:ss", time_column: v.status}`,
		`"partition_date_column": "PAGE,STATUS,AT_MS", "partition_condition_builder": "x.PartitionDesc$CustomYearMonthDayFieldPartitionConditionBuilder"`: "{column: " +
			"CAST(v.page AS integer) * 10000 + CAST(v.status AS integer) * 100 + CAST(v.at_ms AS integer),",
	} {
		if got := must(importEdited(t, Options{}, edit{visits, declared, fields})).Text; !strings.Contains(got, "partition: "+want) {
			t.Errorf("%s does not give %s:\n%s", fields, want, got)
		}
	}
}

func TestFaults(t *testing.T) {
	for want, e := range map[string]edit{
		"sales.json: line 1: this is not valid JSON":                                 {sales, "", `{"name": "sales",`},
		"the placeholder %days% has not been filled in":                              {salesCube, "172800000", "%days%"},
		"sales_desc.json: volatile_range: must be a whole number":                    {salesCube, "172800000", `"2d"`},
		"sales_desc.json: volatile_range: -1 is not a length":                        {salesCube, "172800000", "-1"},
		"sales.json: must be an object, not array":                                   {sales, "", "[]"},
		"sales.json: name: is missing":                                               {sales, "", "{}"},
		"sales.json: the file is larger than 8 MB":                                   {sales, "", strings.Repeat(" ", maxFileBytes+1)},
		"sales.json: the file is not UTF-8":                                          {sales, `"sales"`, "\"s\xe4les\""},
		`sales_desc.json: model_name: model_desc has no model "sales"`:               {sales, "", ""},
		`bookshop.json: realizations[0]: cube_desc has no cube "sales_by_day"`:       {salesCube, "", ""},
		"sales.json: fact_table: the folder table has no file for DEFAULT.SALES":     {salesFact, "", ""},
		`columns[1].datatype: "day" is not a type`:                                   {salesFact, `"date"`, `"day"`},
		"columns[13].cc_expr: the computed column TAKINGS is made of itself":         {salesFact, "* COPIES", "* TAKINGS"},
		`lookups[0].join.type: must be inner or left, not "full"`:                    {sales, "LEFT", "full"},
		"lookups[0].join: primary_key and foreign_key must list as many":             {sales, `["HOUSE.ID"]`, "[]"},
		"lookups: no chain of joins leads from the fact table to HOUSE":              {sales, "DEFAULT.SALES.BOOK_ID", "HOUSE.ID"},
		"lookups[1].table: two tables have the alias BOOK":                           {sales, `"HOUSE"`, `"BOOK"`},
		"visits.json: filter_condition: soundex(STATUS) has no known equivalent":     {visits, "STATUS", "soundex(STATUS)"},
		`rowkey_columns[4].column: model sales has no column "chanel"; did you mean`: {salesCube, `"channel"`, `"chanel"`},
		"dimensions[0].column: SALES.CHANNEL is not in rowkey":                       {salesCube, `"channel"`, `"coupon"`},
		"rowkey.rowkey_columns: is missing":                                          {salesCube, `"rowkey_columns"`, `"columns"`},
		"mandatory_dims: SALES.SHELF is not in the group's includes":                 {salesCube, `"mandatory_dims": ["SOLD_ON"]`, `"mandatory_dims": ["SHELF"]`},
		"joint_dims[0]: BOOK.GENRE is in an earlier hierarchy":                       {salesCube, `[["CHANNEL", "GIFT"]`, `[["CHANNEL", "GENRE"]`},
		"measures[10].function.returntype: must be topn(N)":                          {salesCube, "topn(50,4)", "topn"},
		`measures[0].function.parameter.value: the constant "1); x" is not`:          {salesCube, `"value": "1"`, `"value": "1); x"`},
		"DEFAULT.CLICKS.json: topic: is missing":                                     {"kafka/DEFAULT.CLICKS.json", `"topic"`, `"subject"`},
		"--project: bookshop, other":                                                 {"project/other.json", "", `{"name": "other"}`},
	} {
		if result, err := importEdited(t, Options{}, e); err == nil || !strings.Contains(err.Error(), want) || result.Text != "" {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := Import(t.TempDir(), Options{}); err == nil || !strings.Contains(err.Error(), "has no JSON files") {
		t.Errorf("an empty folder gives %v", err)
	}
}
