-- The tables that match the patterns in $1, of which the role may read at least one column.
roots AS (
  SELECT c.oid, n.nspname, c.relname, c.relkind
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
    AND EXISTS (
      SELECT FROM json_to_recordset($1::text::json) AS p(schema text, name text)
      WHERE p.schema = n.nspname::text AND p.name IN ('', c.relname::text))
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
),
