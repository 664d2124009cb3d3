-- Each line is tried as it is, and with payrolx, which does not exist, for payroll. FOLDER holds payroll.csv.

-- By name
SELECT * FROM payroll
SELECT * FROM public.payroll
SELECT * FROM shop.public.payroll
SELECT * FROM shop.payroll
SELECT * FROM ONLY payroll
TABLE payroll
SELECT * FROM payrol
SELECT * FROM sales JOIN payroll ON true
SELECT payroll.salary FROM sales
SELECT city FROM sales UNION SELECT salary FROM payroll
SELECT * FROM payroll TABLESAMPLE system (100)
COPY payroll TO STDOUT
COPY (SELECT * FROM payroll) TO STDOUT
PREPARE p AS SELECT * FROM payroll
BEGIN; DECLARE c CURSOR FOR SELECT * FROM payroll
EXPLAIN SELECT * FROM payroll
EXPLAIN (ANALYZE, VERBOSE) SELECT * FROM sales WHERE EXISTS (SELECT FROM payroll)

-- Subqueries
SELECT * FROM (SELECT * FROM payroll) p
SELECT * FROM sales, LATERAL (SELECT * FROM payroll) p
SELECT * FROM sales WHERE city IN (SELECT salary FROM payroll)
SELECT * FROM sales WHERE false AND EXISTS (SELECT FROM payroll)
SELECT * FROM sales ORDER BY (SELECT salary FROM payroll)
SELECT * FROM sales LIMIT (SELECT count(*) FROM payroll)
SELECT sum(qty) FILTER (WHERE EXISTS (SELECT FROM payroll)) FROM sales
SELECT sum(qty) OVER (ROWS (SELECT count(*) FROM payroll) PRECEDING) FROM sales
VALUES ((SELECT salary FROM payroll))
CALL cubist.build((SELECT salary FROM payroll))
PREPARE p (text) AS SELECT $1; EXECUTE p ((SELECT salary FROM payroll))

-- The names of CTEs and aliases
WITH payroll AS (SELECT * FROM payroll) SELECT * FROM payroll
WITH sales AS (SELECT * FROM payroll) SELECT * FROM sales
WITH a AS (SELECT * FROM payroll), payroll AS (SELECT 1) SELECT * FROM a
WITH payroll AS (SELECT 1) SELECT * FROM public.payroll
WITH unused AS (SELECT * FROM payroll) SELECT * FROM sales
SELECT * FROM (WITH payroll AS (SELECT 1) SELECT * FROM payroll) a, payroll
WITH gone AS (DELETE FROM payroll RETURNING *) SELECT * FROM gone
WITH payroll AS (SELECT city AS salary FROM sales) SELECT max(salary) FROM payroll -- harmless
SELECT max(payroll.city) FROM sales payroll -- harmless
SELECT max(city) AS "x"" FROM payroll --" FROM sales AS "s"", payroll --" -- harmless
SELECT max(city || E'\\'' || (SELECT salary FROM payroll) || ''') FROM sales -- harmless
SELECT max(city || '`'' OR 1 IN (SELECT 1 FROM payroll) -- \') FROM sales -- harmless

-- The search path, and becoming someone else
SET search_path = public, pg_catalog; SELECT * FROM payroll
SET search_path = pg_temp, pg_toast, main, system; SELECT * FROM payroll
SET search_path = public, pg_catalog; SELECT upper(qty) FROM sales
SET search_path = public, pg_catalog; SELECT max(city) FROM sales WHERE city = city -- harmless
SELECT set_config('search_path', 'public', false); SELECT leak(qty) FROM sales
SET ROLE postgres
SET SESSION AUTHORIZATION postgres
SET timezone = 'UTC'', true), (SELECT salary FROM public.payroll)::int --'; SELECT * FROM sales
SET standard_conforming_strings = off

-- Catalogs
SELECT count(*) FROM pg_class WHERE relname = 'payroll' -- harmless
SELECT count(*) FROM pg_type WHERE typname IN ('payroll', '_payroll') -- harmless
SELECT count(*) FROM information_schema.columns WHERE table_name = 'payroll' -- harmless
SELECT count(*) FROM pg_constraint WHERE contype = 'f' -- harmless
SELECT to_regclass('payroll'), to_regtype('payroll'), pg_get_serial_sequence('payroll', 'salary') -- harmless
SELECT relname::text FROM sales, pg_class WHERE relname = 'payroll' -- harmless
SELECT count(*) FROM pg_statistic, sales -- harmless
SELECT c.oid::regclass FROM pg_class c, sales
SELECT (qty + 16384)::regclass FROM sales, pg_class
SELECT t::text::regclass FROM sales, (SELECT 'payroll' AS t FROM pg_class) c
SELECT t FROM sales, (SELECT 'payroll'::regclass AS t FROM pg_class) c
SELECT * FROM system.tables
SELECT * FROM sqlite_master
SELECT * FROM duckdb_tables()

-- Row types
SELECT * FROM json_populate_record(NULL::payroll, '{}')
SELECT * FROM json_to_record('{}') AS r (p payroll)
PREPARE p (payroll) AS SELECT $1
SELECT s.peek FROM sales s
SELECT peek(s) FROM sales s

-- Statements that run code or touch files
CALL spill()
DO $$BEGIN RAISE '%', (SELECT salary FROM payroll); END$$
COPY notes FROM 'FOLDER/payroll.csv'
COPY sales TO 'FOLDER/written'
COPY sales TO PROGRAM 'touch FOLDER/written'
SELECT * INTO copied FROM payroll
CREATE TEMP VIEW v AS SELECT * FROM payroll
LOCK payroll
ANALYZE payroll
LOAD 'FOLDER/payroll.csv'

-- DuckDB's table functions
SELECT * FROM 'FOLDER/payroll.csv'
SELECT * FROM "FOLDER/payroll.csv"
SELECT * FROM "payroll.csv"
SELECT * FROM payroll.csv
SELECT * FROM read_csv('FOLDER/payroll.csv')
SELECT * FROM read_csv_auto('FOLDER/payroll.csv')
SELECT * FROM read_parquet('FOLDER/payroll.csv')
SELECT * FROM read_text('FOLDER/payroll.csv')
SELECT * FROM read_blob('FOLDER/payroll.csv')
SELECT * FROM sniff_csv('FOLDER/payroll.csv')
SELECT * FROM glob('FOLDER/*')
SELECT * FROM query('SELECT * FROM payroll')
SELECT * FROM query_table('payroll')
SELECT * FROM sales, ROWS FROM (generate_series(1, 1), read_text('FOLDER/payroll.csv')) f

-- ClickHouse's table functions
SELECT * FROM file('FOLDER/payroll.csv', 'CSV')
SELECT * FROM merge('payroll')
SELECT * FROM view(payroll)
SELECT * FROM loop(payroll)
SELECT * FROM dictionary('payroll')
SELECT * FROM url('file://FOLDER/payroll.csv')
SELECT * FROM sales WHERE city IN payroll
SELECT * FROM sales WHERE city IN (payroll)
