-- The relations of pg_catalog and information_schema. A column is its name, its type and, if it is NOT NULL, an exclamation mark.
SELECT relnamespace::regnamespace AS schema, relname, CASE WHEN c.oid < 10000 THEN c.oid ELSE 0 END AS oid, relkind,
    string_agg(attname || ':' || coalesce(base.typname, t.typname) || CASE WHEN attnotnull THEN '!' ELSE '' END, ' ' ORDER BY attnum) AS columns
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 JOIN pg_type t ON t.oid = atttypid
    LEFT JOIN pg_type base ON base.oid = t.typbasetype
WHERE c.oid < 16384 AND relkind IN ('r', 'v') AND relname !~ '^(_pg_|sql_)' AND relname NOT IN ('pg_authid', 'pg_shadow')
GROUP BY c.oid
HAVING bool_and(t.oid < 10000 OR t.typtype = 'd')
ORDER BY relnamespace, relname
