package bind

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/tree"
)

// shopSchema describes some tables, after replacing pairs of texts in their declarations.
func shopSchema(t testing.TB, replacements ...string) *tree.Schema {
	t.Helper()
	schema := &tree.Schema{TimeZone: "UTC", Collations: map[string]tree.Collation{"": {Locale: "C", Bytewise: true, Deterministic: true}}}
	for line := range strings.Lines(strings.NewReplacer(replacements...).Replace(`sales: sold_on date, sold_at timestamptz, product_id int4, store_id int4, site int4, seller int4, seller_name text, price numeric, qty int4, doc jsonb, rate numeric
product: id int8, name text, brand_id int4, active bool
brand: id int4, name text
store: id int4, site int4, city text, country text
Ledger: Region text`)) {
		name, columns, _ := strings.Cut(strings.TrimSpace(line), ": ")
		table := &tree.Table{Schema: "public", Name: name, Kind: tree.PlainTable}
		for column := range strings.SplitSeq(columns, ", ") {
			name, typeName, _ := strings.Cut(column, " ")
			columnType, err := binder.ParseType(typeName)
			if err != nil {
				t.Fatal(err)
			}
			table.Columns = append(table.Columns, tree.TableColumn{Name: name, Type: columnType})
		}
		schema.Tables = append(schema.Tables, table)
	}
	return schema
}

const shop = `project: shop
source: postgres://reader:secret@db.invalid/shop
models:
  - name: sales
    from: >-
      sales
      JOIN product ON sales.product_id = product.id
      LEFT JOIN brand ON brand.id = product.brand_id
      LEFT JOIN store AS s ON sales.store_id = s.id AND sales.site = s.site
    partition: sold_on
    cubes:
      - name: daily
        dimensions: [sold_on, product_id, store_id, sales.site, seller]
        measures:
          - sum(price)
`

func bindText(schema *tree.Schema, text string) (*catalog.Project, error) {
	draft, err := Read("/etc/shop.yaml", text)
	if err != nil {
		return nil, err
	}
	return draft.Bind(schema, func(string) []*tree.Table { return schema.Tables })
}

func mustBind(t *testing.T, text string) *catalog.Project {
	t.Helper()
	project, err := bindText(shopSchema(t), text)
	if err != nil {
		t.Fatal(err)
	}
	return project
}

// with adds keys to the shop's cube, from line 16 on.
func with(lines ...string) string {
	return shop + "        " + strings.Join(lines, "\n        ") + "\n"
}

func edited(replacements ...string) string { return strings.NewReplacer(replacements...).Replace(shop) }
