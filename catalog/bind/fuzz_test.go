package bind

import (
	"errors"
	"testing"

	"github.com/cubist-db/cubist/catalog/projectfile"
)

// FuzzProjectFile checks that a fault has its place, and that a sound file stays sound when the server edits it.
func FuzzProjectFile(f *testing.F) {
	f.Add(shop)
	f.Add(with("derived: [product.name, {column: seller_name, of: seller}]", "budget: 2GB", "cuboids: [[seller, sold_on]]", "auto_merge: [7d, 4w]", "start: 2020-01-01",
		"groups: [{mandatory: sold_on, hierarchies: [[store_id, sales.site]], joints: [[seller, product_id]], max_dimensions: 3}]",
		"max_staleness: 30s", "build: {memory: 1GB, workers: 2}", `notify: {to: ["https://example.invalid/a"], events: failed}`))
	f.Add(edited("sum(price)", "top_n(sum(price), seller, 10)\n          - avg(qty) FILTER (WHERE rate > 0)\n          - percentile_cont(0.5) WITHIN GROUP (ORDER BY price)",
		"partition: sold_on", "where: qty > 0\n    partition: {column: seller, format: yyyyMMdd}", "[sold_on,", `&d ["date_trunc('day', sold_at)",`))
	f.Add("project: p\nsource: files\ntimezone: UTC\nadvisor: {mode: auto, source_load: 5%}\npushdown: {timeout: 1m}\ntables: [{name: sales, format: csv, delimiter: '|', columns: {id: bigint}}]\n")
	f.Add("project: p\nstreams: [{name: s, brokers: 'localhost:1', topic: t, time: at, columns: {at: timestamp}, sasl: {mechanism: plain, user: u, password: $${P}}}]\n")
	schema := shopSchema(f)
	f.Fuzz(func(t *testing.T, text string) {
		projectfile.RestoreSecrets(projectfile.HideSecrets(text), text)
		_, _ = projectfile.Open("shop.yaml", text)
		project, err := bindText(schema, text)
		if fault, ok := errors.AsType[*projectfile.Error](err); err != nil && (!ok || !fault.Given()) {
			t.Errorf("a fault has no line: %v", err)
		}
		if err != nil || len(project.Cubes) == 0 {
			return
		}
		if cloned, err := projectfile.CloneCube("shop.yaml", text, project.Cubes[0].Name, "its copy"); err == nil {
			if again, err := bindText(schema, cloned); err != nil || len(again.Cubes) != len(project.Cubes)+1 {
				t.Errorf("cloning a cube gave %v, for:\n%s", err, cloned)
			}
		}
	})
}
