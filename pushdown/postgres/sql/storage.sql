members AS (
  SELECT c.oid, c.relkind, c.reltuples, c.relpages, pg_relation_size(c.oid) AS bytes,
    pg_relation_size(c.oid) / current_setting('block_size')::int AS blocks
  FROM family f JOIN pg_class c ON c.oid = f.member
  WHERE c.relkind <> 'p'
)
SELECT json_build_object(
  -- As the planner does: the density that was last measured, at today's size.
  'Rows', coalesce(sum(CASE WHEN reltuples > 0 AND relpages > 0 THEN reltuples::float8 / relpages * blocks ELSE bytes / 100 END), 0)::bigint,
  'Bytes', coalesce(sum(bytes), 0),
  'MostBlocks', coalesce(max(blocks), 0),
  'Addressable', bool_and(relkind IN ('r', 'm')) AND (SELECT has_table_privilege(oid, 'SELECT') FROM roots),
  'NotNull', (SELECT json_agg(attname) FROM never_null),
  'Seekable', (
    SELECT json_agg(attname) FROM (
      SELECT a.attname
      FROM members m
      JOIN pg_index i ON i.indrelid = m.oid AND i.indisvalid AND i.indpred IS NULL
      JOIN pg_class x ON x.oid = i.indexrelid
      JOIN pg_am am ON am.oid = x.relam AND am.amname IN ('btree', 'brin')
      JOIN pg_attribute a ON a.attrelid = m.oid AND a.attnum = i.indkey[0]
      WHERE m.blocks > 0
      GROUP BY a.attname
      HAVING count(DISTINCT m.oid) = (SELECT count(*) FROM members WHERE blocks > 0 OR relkind = 'f')
      UNION
      SELECT a.attname
      FROM roots r
      JOIN pg_partitioned_table p ON p.partrelid = r.oid AND p.partstrat <> 'h'
      JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum = p.partattrs[0]) seekable))
FROM members
