package demo

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSalesHaveSeasonsAndSkew(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's here")
	if _, err := Generate(t.Context(), dir, 50_000, func(float64) {}); err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("duckdb", "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	tables := strings.ReplaceAll(`WITH sales AS (FROM 'DIR/sales/*.parquet'), product AS (FROM 'DIR/product.parquet'), store AS (FROM 'DIR/store.parquet')`,
		"DIR", strings.ReplaceAll(filepath.Join(dir, "data"), "'", "''"))
	for _, claim := range []string{
		"count(*) = 50000 AND count(DISTINCT sales.id) = 50000",
		"count(DISTINCT name) = count(DISTINCT product_id)",
		"count_if(month(sold_on) = 12) > 1.4 * count_if(month(sold_on) = 3)",
		"count_if(year(sold_on) = 2025) > 1.2 * count_if(year(sold_on) = 2023)",
		"count_if(category = 'Winter sports' AND month(sold_on) = 1) > 3 * count_if(category = 'Winter sports' AND month(sold_on) = 7)",
		"count_if(store_id = 1) > 2 * count_if(store_id = 24) AND count(DISTINCT store_id) = 24",
	} {
		var holds bool
		query := tables + " SELECT " + claim + " FROM sales JOIN product ON product_id = product.id JOIN store ON store_id = store.id"
		if err := db.QueryRow(query).Scan(&holds); err != nil || !holds {
			t.Errorf("%s does not hold: %v", claim, err)
		}
	}
}

func TestSecondRunKeepsDataAndEdits(t *testing.T) {
	dir := t.TempDir()
	path, err := Generate(t.Context(), dir, MinRows, func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("edited"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Generate(t.Context(), dir, MinRows, func(float64) { t.Error("the data was generated again") }); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(path); string(text) != "edited" {
		t.Error("the project file was overwritten")
	}
}

func BenchmarkGenerate(b *testing.B) {
	for b.Loop() {
		if _, err := Generate(b.Context(), b.TempDir(), 1_000_000, func(float64) {}); err != nil {
			b.Fatal(err)
		}
	}
}
