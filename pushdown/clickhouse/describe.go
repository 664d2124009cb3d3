package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
)

// table is what ClickHouse's system tables say of one.
type table struct {
	name                              tableName
	uuid, engine, definition, comment string
	sortingKey                        string
	rows, bytes                       int64
	columns                           []column
}

type column struct {
	name, spec, computed, comment string
	partitions                    bool // it is in the partition key
}

// matching gives the condition for some tables, of which one without a name stands for all in its database.
func matching(names []tableName, tableColumn string) string {
	terms := []string{"0"}
	for _, name := range names {
		term := "database = " + chclient.Quote(name.database)
		if name.table != "" {
			term += " AND " + tableColumn + " = " + chclient.Quote(name.table)
		}
		terms = append(terms, term)
	}
	// The lists let the server pass over all other tables.
	var databases, tables []string
	for _, name := range names {
		databases, tables = append(databases, name.database), append(tables, name.table)
	}
	condition := "database IN [" + chclient.QuoteAll(databases) + "] AND (" + strings.Join(terms, " OR ") + ")"
	if !slices.Contains(tables, "") {
		condition += " AND " + tableColumn + " IN [" + chclient.QuoteAll(tables) + "]"
	}
	return condition
}

func (s *source) tables(ctx context.Context, names []tableName) (tables []*table, err error) {
	if len(names) == 0 {
		_, err = s.client.Rows(ctx, "SELECT 1")
		return nil, err
	}
	rows, err := s.client.Rows(ctx, `SELECT database, name, toString(uuid), engine, if(engine LIKE '%MergeTree', '', concat(engine_full, as_select)), comment,
		sorting_key, if(engine LIKE '%MergeTree', total_rows, 0), if(engine LIKE '%MergeTree', total_bytes, 0)
		FROM system.tables WHERE NOT startsWith(name, '.inner') AND `+matching(names, "name")+" ORDER BY database, name")
	if err != nil {
		return nil, err
	}
	byName := map[tableName]*table{}
	for _, r := range rows {
		t := &table{tableName{r[0].Text(), r[1].Text()}, r[2].Text(), r[3].Text(), r[4].Text(), r[5].Text(), r[6].Text(), r[7].Int(), r[8].Int(), nil}
		tables, byName[t.name] = append(tables, t), t
	}
	rows, err = s.client.Rows(ctx, `SELECT database, table, name, type, default_expression, comment, is_in_partition_key FROM system.columns
		WHERE default_kind != 'EPHEMERAL' AND type NOT LIKE 'AggregateFunction(%' AND `+matching(names, "table")+" ORDER BY position")
	for _, r := range rows {
		if t := byName[tableName{r[0].Text(), r[1].Text()}]; t != nil {
			t.columns = append(t.columns, column{r[2].Text(), r[3].Text(), r[4].Text(), r[5].Text(), r[6].IsTrue()})
		}
	}
	return tables, err
}

func (s *source) Tables(ctx context.Context) (names []pushdown.TablePattern, err error) {
	rows, err := s.client.Rows(ctx, `SELECT database, name FROM system.tables
		WHERE lower(database) NOT IN ('', 'system', 'information_schema') AND NOT startsWith(name, '.inner')`)
	for _, r := range rows {
		name := pushdown.TablePattern{Schema: r[0].Text(), Name: r[1].Text()}
		if name.Schema == s.client.Database {
			name.Schema = defaultSchema
		}
		names = append(names, name)
	}
	return names, err
}

func (s *source) Describe(ctx context.Context, patterns []pushdown.TablePattern) (*tree.Schema, error) {
	s.zone.Store(nil)
	zone, err := s.timeZone(ctx)
	if err != nil {
		return nil, err
	}
	names := make([]tableName, len(patterns))
	for i, pattern := range patterns {
		names[i] = tableName{s.databaseOf(pattern.Schema), pattern.Name}
	}
	tables, err := s.tables(ctx, names)
	if err != nil {
		return nil, err
	}
	schema := &tree.Schema{TimeZone: zone, Collations: duck.Collations()}
	for _, t := range tables {
		for i, name := range names {
			if name.database == t.name.database && (name.table == "" || name == t.name) && schema.Table(patterns[i].Schema, t.name.table) == nil {
				schema.Tables = append(schema.Tables, t.describe(patterns[i].Schema))
			}
		}
	}
	return schema, s.markRowPolicies(ctx, schema.Tables)
}

// markRowPolicies finds the tables that have one, unless the user may not list those.
func (s *source) markRowPolicies(ctx context.Context, tables []*tree.Table) error {
	policies, err := s.client.Rows(ctx, "SELECT database, table FROM system.row_policies")
	if sqlerr.Is(err, pgerrcode.InsufficientPrivilege) {
		return nil
	}
	for _, t := range tables {
		t.RowSecurity = slices.ContainsFunc(policies, func(policy []value.Value) bool {
			return policy[0].Text() == s.databaseOf(t.Schema) && (policy[1].Text() == t.Name || policy[1].Text() == "")
		})
	}
	return err
}

// describe gives no keys: ClickHouse's primary key need not be unique.
func (t *table) describe(schema string) *tree.Table {
	described := &tree.Table{Schema: schema, Name: t.name.table, OID: pushdown.OIDOf(schema, t.name.table), Kind: tree.PlainTable, Comment: t.comment}
	if t.engine == "View" {
		described.Kind = tree.View
	}
	for _, c := range t.columns {
		columnType, nullable := typeOf(c.spec)
		described.Columns = append(described.Columns, tree.TableColumn{Name: c.name, Type: columnType, NotNull: !nullable, Comment: c.comment})
	}
	return described
}

// plainTypes are the narrowest that hold every value.
var plainTypes = map[string]value.Type{
	"Bool": value.Bool, "Int8": value.Int2, "UInt8": value.Int2, "Int16": value.Int2, "UInt16": value.Int4, "Int32": value.Int4,
	"UInt32": value.Int8, "Int64": value.Int8, "UInt64": chclient.Numeric(20, 0), "Int128": chclient.Numeric(39, 0), "UInt128": chclient.Numeric(39, 0),
	"Float32": value.Float4, "Float64": value.Float8, "Date": value.Date, "Date32": value.Date,
}

// typeOf gives text for any type that PostgreSQL has no equal of.
func typeOf(spec string) (t value.Type, nullable bool) {
	spec, _ = chclient.Unwrap(chclient.Plain(spec), "LowCardinality")
	spec, nullable = chclient.Unwrap(spec, "Nullable")
	var digits, scale int
	if _, err := fmt.Sscanf(spec, "Decimal(%d, %d)", &digits, &scale); err == nil {
		return chclient.Numeric(digits, scale), nullable
	}
	switch plain, isPlain := plainTypes[spec]; {
	case isPlain:
		return plain, nullable
	case strings.HasPrefix(spec, "DateTime") && strings.Contains(spec, "'"):
		return value.Timestamptz, nullable
	case strings.HasPrefix(spec, "DateTime"):
		return value.Timestamp, nullable
	}
	return value.Text, nullable || strings.HasPrefix(spec, "Variant") || strings.HasPrefix(spec, "Dynamic")
}

func digest(parts ...any) string {
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%q", parts)))
}
