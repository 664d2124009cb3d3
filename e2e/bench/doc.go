// Package bench owns the benchmarks that set Cubist beside DuckDB, PostgreSQL and ClickHouse. Each checks the answers that
// it times, and prints Markdown tables. Run them with make bench.
package bench
