-- Each table with all whose rows a scan of it returns: itself, its partitions and its heirs.
family(root, member) AS (
  SELECT oid, oid FROM roots
  UNION
  SELECT f.root, i.inhrelid FROM family f JOIN pg_inherits i ON i.inhparent = f.member
),
-- NOT NULL says nothing of a foreign table, may be dropped from an heir, and since PostgreSQL 18 may be NOT VALID.
never_null AS (
  SELECT f.root, a.attname
  FROM family f JOIN pg_class c ON c.oid = f.member JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
  GROUP BY f.root, a.attname
  HAVING bool_and(a.attnotnull AND c.relkind <> 'f' AND (c.oid, a.attnum) NOT IN (
    SELECT conrelid, conkey[1] FROM pg_constraint WHERE contype = 'n' AND NOT convalidated AND conrelid <> 0))
),
