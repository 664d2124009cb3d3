-- Each domain with the type at the bottom of it.
domains(oid, base, typmod, complete) AS (
  SELECT d.oid, d.typbasetype, d.typtypmod, b.typtype <> 'd'
  FROM pg_type d JOIN pg_type b ON b.oid = d.typbasetype WHERE d.typtype = 'd'
  UNION ALL
  SELECT d.oid, t.typbasetype, t.typtypmod, b.typtype <> 'd'
  FROM domains d JOIN pg_type t ON t.oid = d.base JOIN pg_type b ON b.oid = t.typbasetype WHERE NOT d.complete
),
-- Each table with all that it reads through views.
sources(root, member) AS (
  SELECT oid, oid FROM roots
  UNION
  SELECT s.root, d.refobjid
  FROM sources s JOIN pg_rewrite w ON w.ev_class = s.member AND w.ev_type = '1'
  JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_rewrite'::regclass, w.oid, 'pg_class'::regclass)
),
columns AS (
  SELECT a.attrelid, a.attnum, a.attname, a.attcollation,
    coalesce(d.base, a.atttypid) AS type, coalesce(d.typmod, a.atttypmod) AS typmod
  FROM roots r
  JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped
  LEFT JOIN domains d ON d.oid = a.atttypid AND d.complete
  WHERE has_column_privilege(r.oid, a.attnum, 'SELECT')
),
-- The indexes that keep some columns unique, by their types' own equality, in all that a scan returns.
uniques AS (
  SELECT i.indexrelid, i.indrelid, i.indisprimary, (i.indkey::int2[])[:i.indnkeyatts - 1] AS columns
  FROM roots r JOIN pg_index i ON i.indrelid = r.oid
  WHERE i.indisunique AND i.indisvalid AND i.indimmediate AND NOT i.indisexclusion AND i.indpred IS NULL AND i.indexprs IS NULL
    AND (r.relkind = 'p' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = r.oid))
    AND (SELECT bool_and(o.opcdefault AND i.indcollation[k] = a.attcollation)
         FROM generate_series(0, i.indnkeyatts - 1) k
         JOIN pg_opclass o ON o.oid = i.indclass[k]
         JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[k])
),
keys AS (
  SELECT u.indrelid AS relation, c.relname AS name, u.columns, u.indisprimary AS "primary",
    0::oid AS target, NULL::int2[] AS target_columns
  FROM uniques u JOIN pg_class c ON c.oid = u.indexrelid
  UNION ALL
  SELECT k.conrelid, k.conname, k.conkey, false, k.confrelid, k.confkey
  FROM roots r JOIN pg_constraint k ON k.conrelid = r.oid
  WHERE k.contype = 'f' AND k.convalidated AND NOT k.condeferrable AND k.conparentid = 0
    AND k.conindid IN (SELECT indexrelid FROM uniques)
    AND (r.relkind = 'p' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = r.oid))
    AND NOT row_security_active(k.confrelid)
    AND k.oid NOT IN (SELECT tgconstraint FROM pg_trigger WHERE tgenabled NOT IN ('O', 'A'))
)
-- The catalog's names for a locale differ from version to version, so those rows are sent whole.
SELECT json_build_object(
  'TimeZone', current_setting('TimeZone'),
  'Version', split_part(current_setting('server_version'), ' ', 1),
  'Encoding', current_setting('server_encoding'),
  'Database', (SELECT to_json(d) FROM pg_database d WHERE datname = current_database()),
  'Collations', (
    SELECT json_agg(to_jsonb(c) || jsonb_build_object('oid', c.oid::int8, 'schema', n.nspname))
    FROM pg_collation c JOIN pg_namespace n ON n.oid = c.collnamespace
    WHERE c.oid IN (SELECT attcollation FROM columns) AND c.collprovider <> 'd'),
  'Types', (
    SELECT json_agg(json_build_object(
      'OID', t.oid::int8, 'Schema', n.nspname, 'Name', coalesce(e.typname, t.typname), 'IsArray', e.oid IS NOT NULL,
      'Enum', coalesce(e.typtype, t.typtype) = 'e', 'Pair', coalesce(e.oid, t.typarray)::int8))
    FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace LEFT JOIN pg_type e ON e.oid = t.typelem AND e.typarray = t.oid
    WHERE t.oid IN (SELECT type FROM columns)),
  'Enums', (
    SELECT json_object_agg(t.oid, ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder))
    FROM pg_type t WHERE t.typtype = 'e' AND (t.oid IN (SELECT type FROM columns) OR t.typarray IN (SELECT type FROM columns))),
  'Tables', (
    SELECT json_agg(json_build_object(
      'OID', oid::int8, 'Schema', nspname, 'Name', relname, 'Kind', relkind, 'Comment', obj_description(oid, 'pg_class'),
      'RowSecurity', oid IN (SELECT s.root FROM sources s JOIN pg_class c ON c.oid = s.member WHERE c.relrowsecurity))
      ORDER BY nspname, relname)
    FROM roots),
  'Columns', (
    SELECT json_agg(json_build_object(
      'Table', attrelid::int8, 'Number', attnum, 'Name', attname, 'Type', type::int8, 'Typmod', typmod,
      'Collation', attcollation::int8, 'NotNull', (attrelid, attname) IN (SELECT root, attname FROM never_null),
      'Comment', d.description) ORDER BY attrelid, attnum)
    FROM columns
    LEFT JOIN pg_description d ON (d.objoid, d.classoid, d.objsubid) = (attrelid, 'pg_class'::regclass, attnum)),
  'Keys', (
    SELECT json_agg(json_build_object(
      'Table', relation::int8, 'Name', name, 'Columns', columns, 'Primary', "primary",
      'Target', target::int8, 'TargetColumns', target_columns) ORDER BY relation, NOT "primary", name)
    FROM keys))
