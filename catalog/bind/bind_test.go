package bind

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
)

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestModelAndDefaults(t *testing.T) {
	project := mustBind(t, shop)
	equal(t, "identity", project.Source.Identity, "postgres://reader@db.invalid:5432/shop")
	equal(t, "pushdown", project.Pushdown, catalog.Pushdown{Enabled: true, Timeout: 5 * time.Minute, Connections: 8})
	var joins []string
	for _, join := range project.Models[0].Joins {
		text := fmt.Sprint(join.Relation.Alias, " left=", join.Left)
		for _, key := range join.Keys {
			text += fmt.Sprintf(" %d.%d>%d.%d", key.Foreign.Rel, key.Foreign.Index, key.Primary.Rel, key.Primary.Index)
		}
		joins = append(joins, text)
	}
	equal(t, "joins", joins, []string{"product left=false 1.2>2.0", "brand left=true 2.2>3.0", "s left=true 1.3>4.0 1.4>4.1"})
	cube := project.Cubes[0]
	equal(t, "groups", cube.Groups, []catalog.Group{{Includes: []int{0, 1, 2, 3, 4}}})
	equal(t, "budget", cube.Budget, catalog.Budget{Factor: 3})
	equal(t, "start", cube.Start, catalog.NoStart)
}

func TestPolicies(t *testing.T) {
	cube := mustBind(t, with(
		"refresh: Manual", "max_staleness: 0", "start: 2000-01-02", "auto_merge: [4w, 7 days]", "volatile_range: 36h", "retention: 730D",
		"budget: 1.5gb", "build: {memory: 512 MiB, workers: 2}", "cuboids: [[sales.seller, SOLD_ON]]", "shard_by: seller",
		"groups: [{mandatory: sold_on, joints: [[store_id, sales.site]], max_dimensions: 3}]",
		"notify: {to: [Ops <ops@example.com>, 'https://example.com/hook'], events: Finished}",
	)).Cubes[0]
	const day = 24 * time.Hour
	equal(t, "freshness", []any{cube.Manual, *cube.MaxStaleness}, []any{true, time.Duration(0)})
	equal(t, "ranges", []any{cube.Start, cube.AutoMerge, cube.Volatile, cube.Retention},
		[]any{day.Microseconds(), []time.Duration{7 * day, 28 * day}, 36 * time.Hour, 730 * day})
	equal(t, "sizes", []any{cube.Budget, cube.Memory, cube.Workers}, []any{catalog.Budget{Bytes: 3 << 29}, int64(512 << 20), 2})
	equal(t, "cuboids", cube.Cuboids, [][]int{{4, 0}})
	equal(t, "groups", cube.Groups, []catalog.Group{{Includes: []int{0, 1, 2, 3, 4}, Mandatory: []int{0}, Joints: [][]int{{2, 3}}, MaxDimensions: 3}})
	equal(t, "notify", cube.Notify, catalog.Notify{To: []string{"ops@example.com", "https://example.com/hook"}, Events: []string{"finished"}})
	equal(t, "no merging", mustBind(t, with("auto_merge: []")).Cubes[0].AutoMerge, []time.Duration{})
}

func TestMeasuresAreStoredOnce(t *testing.T) {
	cube := mustBind(t, shop+"          - avg(sales.price)\n          - count(*)\n          - max(qty) - min(qty)\n").Cubes[0]
	var kinds []string
	for _, measure := range cube.Measures {
		kinds = append(kinds, fmt.Sprint(measure.Kind, len(measure.Args)))
	}
	equal(t, "measures", kinds, []string{"count0", "sum1", "count1", "max1", "min1"})
}

func TestDerivedColumns(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"snapshot, after the stored and with its key": {
			with("derived: [product.name, {column: seller_name, of: seller}]"), "seller_name[4] product.name[1]* product.id[1]*",
		},
		"declared key":    {with("derived: [product.id, product.name]"), "product.id[1]* product.name[1]*"},
		"composite key":   {with("derived: [city]"), "city[2 3]"},
		"snowflake":       {with("derived: [brand.name]"), "brand.name[1]"},
		"nearer host":     {edited("seller]", "brand_id]") + "        derived: [brand.name]\n", "brand.name[4]* brand.id[4]*"},
		"expression":      {with("derived: [upper(product.name), sold_on + 1]"), "upper(product.name)[1] sold_on + 1[0]"},
		"lookup's key":    {edited("on, product_id", "on, product.id") + "        derived: [product.name]\n", "product.name[1]"},
		"extra condition": {edited("product.id\n", "product.id AND active\n") + "        derived: [product.name]\n", "product.name[1]"},
		"condition on the fact": {
			edited("product.id\n", "product.id AND seller > 0\n") + "        derived: [product.name]\n", "product.name[1 4]",
		},
		"keys of unlike types": {edited("sales.product_id", "rate", "on, product_id", "on, rate") + "        derived: [product.name]\n", "product.name[1]"},
		"several hosts":        {with("derived: [{column: seller_name, of: [seller, sold_on]}]"), "seller_name[0 4]"},
	} {
		var got []string
		for _, attribute := range mustBind(t, c.text).Cubes[0].Attributes[5:] {
			got = append(got, fmt.Sprintf("%s%v%s", attribute.Name, attribute.Hosts, map[bool]string{true: "*"}[attribute.Snapshot]))
		}
		equal(t, name, strings.Join(got, " "), c.want)
	}
}

func TestSignature(t *testing.T) {
	base := mustBind(t, shop).Cubes[0].Signature
	// A release that changes this value makes every user rebuild every cube.
	equal(t, "stored signature", mustBind(t, with("derived: [\"coalesce(city, 'none')\"]")).Cubes[0].Signature, "a3c7f7da59cb4df497f32986")
	for name, text := range map[string]string{
		"policies":  with("budget: 2GB", "cuboids: [[seller]]", "groups: []", "retention: 7d", "refresh: manual", "description: x"),
		"snapshot":  with("derived: [product.name]"),
		"spelling":  edited("sum(price)", "SUM( sales.price )", "AS s ON", "AS shop ON", " s.", " shop.", "name: sales", "name: other"),
		"password":  edited("secret", "changed"),
		"windows":   "\ufeff" + strings.ReplaceAll(shop, "\n", "\r\n"),
		"documents": "---\n" + shop + "          -\n\n---\n",
	} {
		equal(t, name, mustBind(t, text).Cubes[0].Signature, base)
	}
	seen := map[string]string{base: "the base"}
	differs := func(name string, project *catalog.Project) {
		if other, same := seen[project.Cubes[0].Signature]; same {
			t.Errorf("%s has the signature of %s", name, other)
		}
		seen[project.Cubes[0].Signature] = name
	}
	for name, text := range map[string]string{
		"database":  edited("/shop\n", "/other\n"),
		"role":      edited("reader", "other"),
		"zone":      shop + "timezone: Asia/Tokyo\n",
		"join kind": edited("LEFT JOIN brand", "JOIN brand"),
		"filter":    edited("    partition", "    where: qty > 1\n    partition"),
		"constant":  edited("    partition", "    where: qty > 2\n    partition"),
		"partition": edited("partition: sold_on", "partition: sold_at"),
		"dimension": edited("seller]", "qty]"),
		"order":     edited("sold_on, product_id", "product_id, sold_on"),
		"measure":   edited("sum(price)", "max(price)"),
		"derived":   with("derived: [city]"),
	} {
		differs(name, mustBind(t, text))
	}
	retyped, err := bindText(shopSchema(t, "seller int4", "seller int8"), shop)
	if err != nil {
		t.Fatal(err)
	}
	differs("column type", retyped)
}

func TestFolderAndEnvironment(t *testing.T) {
	t.Setenv("CUBIST_TEST_FOLDER", "my # files")
	draft, err := Read("/srv/p/shop.yaml", `
project: shop
source: ../${CUBIST_TEST_FOLDER}/
tables:
  - dw.*
  - {name: '"Orders"', path: "$${x}", format: CSV, header: no, delimiter: "|", columns: {id: bigint, amount: "numeric(12,2)"}}
`)
	if err != nil {
		t.Fatal(err)
	}
	source := draft.Outline.Source
	equal(t, "folder", source.URL, "/srv/my # files")
	equal(t, "tables", source.Tables, []catalog.TablePattern{{Schema: "dw"}, {Schema: "public", Name: "Orders"}})
	file := source.Files[0]
	equal(t, "file", []any{file.Path, file.Format, *file.Header, file.Delimiter, file.Columns[1].Name, file.Columns[1].Type.String()},
		[]any{"${x}", "csv", false, "|", "amount", "numeric(12,2)"})
}

func TestCountCuboids(t *testing.T) {
	four := []int{0, 1, 2, 3}
	for want, group := range map[float64]catalog.Group{
		15: {Includes: four},
		7:  {Includes: four, Hierarchies: [][]int{{0, 1, 2}}},
		3:  {Includes: four, Mandatory: []int{0}, Joints: [][]int{{1, 2}}},
		10: {Includes: four, MaxDimensions: 2},
		4:  {Includes: four, Joints: [][]int{{0, 1}}, MaxDimensions: 2},
	} {
		equal(t, fmt.Sprint(group), countCuboids(group), want)
	}
}

func TestCloneAndDropKeepTheRest(t *testing.T) {
	t.Setenv("CUBIST_TEST_HOST", "db.invalid")
	text := edited("db.invalid", "${CUBIST_TEST_HOST}", "sum(price)", "sum(price) # revenue", "dimensions:", "dimensions: &all")
	text, err := projectfile.CloneCube("/p.yaml", text, "daily", "123")
	if err != nil {
		t.Fatal(err)
	}
	cubes := mustBind(t, text).Cubes
	equal(t, "clone", []string{cubes[1].Name, cubes[1].Signature}, []string{"123", mustBind(t, shop).Cubes[0].Signature})
	if text, err = projectfile.DropCube("/p.yaml", text, "daily"); err != nil {
		t.Fatal(err)
	}
	if len(mustBind(t, text).Cubes) != 1 || !strings.Contains(text, "${CUBIST_TEST_HOST}") || !strings.Contains(text, "# revenue") {
		t.Errorf("got:\n%s", text)
	}
}
