-- The state of the tables named in $1. This takes no lock on any of them.
WITH RECURSIVE roots AS (
  SELECT p.place, c.oid, c.relkind, k.partattrs[0] AS partition_column
  FROM ROWS FROM (json_to_recordset($1::text::json) AS (schema text, name text)) WITH ORDINALITY AS p(schema, name, place)
  JOIN pg_namespace n ON n.nspname = p.schema::name
  JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = p.name::name
  LEFT JOIN pg_partitioned_table k ON k.partrelid = c.oid AND k.partstrat = 'r' AND k.partnatts = 1 AND k.partattrs[0] > 0
),
-- All that each table's rows come from, and the table's own child by way of which they do.
reach(root, child, member) AS (
  SELECT oid, 0::oid, oid FROM roots
  UNION
  SELECT r.root, CASE r.child WHEN 0 THEN below.oid ELSE r.child END, below.oid
  FROM reach r, LATERAL (
    SELECT inhrelid FROM pg_inherits WHERE inhparent = r.member
    UNION ALL
    SELECT d.refobjid
    FROM pg_class v
    JOIN pg_rewrite w ON w.ev_class = v.oid AND w.ev_type = '1'
    JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass
    WHERE v.oid = r.member AND v.relkind = 'v' AND d.refobjid <> v.oid) below(oid)
),
members AS (
  SELECT r.root, r.child, c.oid, c.relkind,
    concat_ws(':', c.oid, c.relfilenode, pg_stat_get_tuples_inserted(c.oid), pg_stat_get_tuples_updated(c.oid),
      pg_stat_get_tuples_deleted(c.oid)) AS hint,
    -- The parse trees of a view, and of row security policies.
    CASE WHEN c.relkind = 'v' THEN (SELECT ev_action::text FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '1')
      WHEN c.relrowsecurity THEN concat(row_security_active(c.oid), (
        SELECT string_agg(concat(polcmd, polpermissive, polroles, polqual), ' ' ORDER BY oid) FROM pg_policy WHERE polrelid = c.oid))
    END AS rules
  FROM reach r, LATERAL (SELECT * FROM pg_class WHERE oid = r.member OFFSET 0) c
),
tables AS (
  SELECT root, md5(string_agg(hint, ' ' ORDER BY oid)) AS hint, md5(string_agg(rules, ' ' ORDER BY oid)) AS rules,
    bool_or(relkind IN ('f', 'S') OR oid < 16384 OR rules IS NOT NULL AND (rules ~ 'SQLVALUEFUNCTION|TABLESAMPLECLAUSE' OR EXISTS (
      SELECT FROM regexp_matches(rules, ':(?:op)?funcid (\d+)', 'g') called JOIN pg_proc f ON f.oid = called[1]::oid
      -- These built-in functions are only "stable" because they read settings, which Cubist fixes.
      WHERE f.provolatile <> 'i' AND NOT (f.provolatile = 's' AND f.oid < 16384
        AND f.proname ~ '^(date|time|extract|interval_|to_(char|date|timestamp|number)$|concat|format$|textanycat|anytextcat)')
    ))) AS changes_unseen
  FROM members GROUP BY root
),
parts AS (
  SELECT m.root, json_agg(json_build_object(
    'Name', m.child::regclass, 'Hint', m.hint, 'Bound', (SELECT pg_get_expr(relpartbound, 0) FROM pg_class WHERE oid = m.child))
    ORDER BY m.child) AS parts
  FROM (SELECT root, child, md5(string_agg(hint, ' ' ORDER BY oid)) AS hint FROM members WHERE child <> 0 GROUP BY root, child) m
  WHERE m.root IN (SELECT oid FROM roots WHERE partition_column IS NOT NULL)
  GROUP BY m.root
),
-- A server that is set up anew by the same scripts repeats the old one's OIDs and transaction numbers. The call is made as
-- text, since a plain one would be checked for its privilege even where it is not reached.
cluster AS (
  SELECT CASE WHEN has_function_privilege('pg_control_system()', 'EXECUTE')
    THEN md5(query_to_xml('SELECT system_identifier FROM pg_control_system()', false, true, '')::text) END AS identity
)
SELECT json_build_object(
  'Standby', pg_is_in_recovery(),
  'Started', extract(epoch FROM pg_postmaster_start_time())::text,
  'Position', CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()::text ELSE pg_current_snapshot()::text END,
  'Tables', (
    SELECT json_agg(json_build_object(
      'Place', r.place, 'Hint', t.hint, 'ChangesUnseen', t.changes_unseen, 'Definition', concat_ws(':', (SELECT identity FROM cluster), r.oid, r.relkind, t.rules),
      'Parts', p.parts, 'PartitionColumn', k.attname, 'PartitionType', k.atttypid::int8,
      'Columns', (
        SELECT json_object_agg(a.attname, concat_ws(':', a.attnum, a.atttypid, a.atttypmod, a.attcollation,
          CASE WHEN a.atttypid >= 16384 THEN (
            SELECT md5(string_agg(quote_literal(e.enumlabel), ' ' ORDER BY e.enumsortorder))
            FROM pg_type y JOIN pg_enum e ON e.enumtypid IN (y.oid, y.typbasetype, y.typelem) WHERE y.oid = a.atttypid) END,
          -- A virtual column's expression, of which each partition may have its own, changes without a write to any row.
          CASE WHEN a.attgenerated = 'v' THEN (
            SELECT string_agg(DISTINCT md5(d.adbin::text), ' ')
            FROM members m JOIN pg_attribute v ON v.attrelid = m.oid AND v.attname = a.attname
            JOIN pg_attrdef d ON d.adrelid = m.oid AND d.adnum = v.attnum WHERE m.root = r.oid) END))
        FROM pg_attribute a WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped)))
    FROM roots r
    JOIN tables t ON t.root = r.oid
    LEFT JOIN parts p ON p.root = r.oid
    LEFT JOIN pg_attribute k ON k.attrelid = r.oid AND k.attnum = r.partition_column))
