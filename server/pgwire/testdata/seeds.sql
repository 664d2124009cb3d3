SELECT day, sum(price), count(*) FROM item WHERE day >= '2024-01-01' AND name <> 'x' GROUP BY 1 HAVING avg(price) > 1 ORDER BY 2 DESC NULLS LAST LIMIT 3 OFFSET 1
SELECT date_trunc('month', day), extract(year FROM day), count(DISTINCT id), min(name) FROM item GROUP BY ROLLUP (1, 2)
SELECT k.label, round(sum(i.price) / count(*), 2) FROM item i JOIN kind k ON i.kind_id = k.id WHERE k.label LIKE 'a%' OR i.name IN ('b', NULL) GROUP BY 1
SELECT name, rank() OVER (PARTITION BY day ORDER BY sum(price)), sum(sum(price)) OVER (ORDER BY day ROWS 1 PRECEDING) FROM item GROUP BY name, day
WITH t AS (SELECT day, sum(price) s FROM item GROUP BY day) SELECT * FROM t a LEFT JOIN t b ON a.day = b.day + 1 WHERE a.s > (SELECT avg(price) FROM item)
SELECT CASE WHEN day BETWEEN DATE '2024-01-01' AND now() - INTERVAL '1 day' THEN upper(name) ELSE coalesce(name, '?') END, stddev(price) FROM item GROUP BY 1
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price), approx_count_distinct(name), sum(price) FILTER (WHERE name = 'a') FROM item
SELECT DISTINCT name FROM item UNION ALL SELECT label FROM kind EXCEPT SELECT 'a' ORDER BY 1 COLLATE "C"
SELECT name, sum(price) FROM item i WHERE EXISTS (SELECT FROM item j WHERE j.name = i.name GROUP BY day) AND day = ANY ('{2024-01-31}') GROUP BY GROUPING SETS ((name), ())
SELECT to_char(day, 'YYYY-MM'), substring(name FROM 1 FOR 2) || -7 % 2, (1.50::numeric(4,1) ^ 2)::int8, max(price)::text FROM item GROUP BY 1, 2
SELECT id, ARRAY[id, 2], row(1, name), x FROM item, LATERAL (VALUES (1), (id / 0)) v (x), generate_series(1, 2) FETCH FIRST 2 ROWS ONLY
SELECT TOP 2 "NAME", {fn YEAR("DAY")}, timestampadd(MONTH, 1, "DAY") FROM "DEFAULT".ITEM
EXPLAIN (ANALYZE, FORMAT json) SELECT price, count(*) FROM item GROUP BY 1
SELECT c.relname, format_type(a.atttypid, a.atttypmod), 'item'::regclass FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid WHERE c.relname ~ '^i'
SELECT current_setting('TimeZone'), set_config('application_name', 'a', true), version(); SELECT * FROM cubist.cubes
SET TIME ZONE 'Asia/Tokyo'; SET DateStyle = 'German, DMY'; SET cubist.pushdown = off; SHOW ALL; RESET ALL
BEGIN ISOLATION LEVEL REPEATABLE READ; SAVEPOINT a; DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT count(*) FROM item; FETCH 1 FROM c; ROLLBACK TO a; COMMIT
PREPARE p (date) AS SELECT sum(price) FROM item WHERE day < $1; EXECUTE p ('2024-02-01'); DEALLOCATE p
COPY (SELECT name, count(*) FROM item GROUP BY 1) TO STDOUT (FORMAT csv, HEADER, DELIMITER ';', NULL 'n', FORCE_QUOTE *)
CALL cubist.build('daily', '2024-01-01', NULL); GRANT query ON DATABASE shop TO ann; INSERT INTO item VALUES (1)
