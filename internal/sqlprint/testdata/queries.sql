SELECT * FROM t ORDER BY word DESC, id
SELECT -2147483648, - -1, -(2)::text::int, 1.50, 1e3, 'a', NULL, B'10', true, 'it''s \', (-2) ^ 2, @ -3, 2 - (3 - 4)
SELECT (id > 1 AND day > '2024-01-01') IS NULL, (NOT id > 1) IS TRUE, (id = 1 OR id = 2) IN (true), (id IS DISTINCT FROM 2) IS NULL FROM t ORDER BY id
SELECT 'abcdef'::varchar(2), 'a'::char(3), 1.256::numeric(4,1), '1 day 2:03'::interval hour, 'ab'::"char", '101'::bit(2), '{1}'::int8[]
SELECT 'all', 5, NULL, count(*) FROM t GROUP BY 1, 2, 3 ORDER BY 2, 1, 3
SELECT 7, count(*) FROM t WHERE false GROUP BY 1
SELECT DISTINCT ON (1) 9, id FROM t ORDER BY 1, 2 DESC
SELECT DISTINCT 1, word FROM t ORDER BY 1, 2
SELECT 1 FROM t HAVING true
SELECT 1 FROM t GROUP BY ()
SELECT 3, word, GROUPING(word), count(*) FROM t GROUP BY ROLLUP (1, 2) ORDER BY 1, 2, 3
SELECT (SELECT max(u.id) FROM t u WHERE u.word = t.word), count(*) FROM t GROUP BY 1 ORDER BY 1
SELECT (SELECT sum(t.id)) FROM t
SELECT random() a, random() b FROM generate_series(1, 9) ORDER BY b
SELECT random() < 0.5, count(*) FROM generate_series(1, 99) GROUP BY 1 ORDER BY 1
SELECT DISTINCT generate_series(1, id) % 2, unnest(tags) FROM t ORDER BY 2, 1
SELECT count(*) FROM (SELECT FROM t UNION SELECT FROM t) s WHERE EXISTS (SELECT FROM t)
SELECT id FROM t ORDER BY word OFFSET 0 FETCH FIRST (0 + 1) ROWS WITH TIES => VALUES (2), (3)
SELECT id FROM t ORDER BY day NULLS FIRST, id DESC LIMIT (SELECT 2) OFFSET 1
(SELECT id FROM t ORDER BY 1 LIMIT 3) EXCEPT ALL (SELECT 1 UNION SELECT 2.5 INTERSECT SELECT 2.5) ORDER BY 1
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3), m AS MATERIALIZED (SELECT * FROM n) SELECT * FROM m a, m b ORDER BY 1, 2
SELECT * FROM t a RIGHT JOIN (t b CROSS JOIN (VALUES (1, 'p'), (2, NULL)) v(k, s)) ON a.id = b.id + k ORDER BY b.id, k
SELECT id, b.word FROM t a FULL JOIN (SELECT id + 2 AS id, word FROM t) b USING (id) ORDER BY 1
SELECT id, e, n, s.twice FROM t, unnest(tags) WITH ORDINALITY u(e, n) LEFT JOIN LATERAL (SELECT e * 2 AS twice) s ON e > 1 ORDER BY 1, 2
SELECT * FROM ROWS FROM (generate_series(1, 2), jsonb_each('{"a": 1}')), coalesce(1, 2) c, CAST(3 AS text) d
SELECT * FROM json_to_recordset('[{"a": 1, "B": "x"}]') AS r(a int, "B" text)
SELECT count(*) FROM t TABLESAMPLE bernoulli (50) REPEATABLE (1)
SELECT tags[2], tags[2:], tags[:1], (ARRAY[[1, 2], [3, 4]])[2][1], ARRAY[]::int[], ARRAY(SELECT 1) FROM t ORDER BY id
SELECT 2 = ANY (tags), 0 < ALL (tags), id = ANY ((SELECT tags FROM t WHERE id = 1)::int[]), (id, word) IN (SELECT 2, 'a'), id >= ALL (SELECT id FROM t) FROM t ORDER BY id
SELECT (id, word) < (2, 'b'), ROW(id, day) IS NULL, (ROW(id, word)).f2, (t).day, to_json(t), (jsonb_each('{"k": 1}')).key FROM t ORDER BY id
SELECT to_json(x), (x).n, (x.*).n, (SELECT to_json(y) FROM (SELECT) one LEFT JOIN t y (m) ON y.m = x.n + 1) FROM t x (n) ORDER BY n
SELECT to_json(s), count(s) FROM (SELECT word AS whole FROM t) s GROUP BY s ORDER BY s
SELECT CASE word WHEN 'a' THEN 1 END, CASE (random() * 2)::int WHEN 0 THEN 'a' WHEN 1 THEN 'b' END, nullif(id, 2), greatest(word, 'b') FROM t ORDER BY id
SELECT word < 'B', word < 'B' COLLATE "C", word COLLATE "default" < 'B', upper(word) < 'b', word IN ('a', 'A'), word LIKE 'a%' ESCAPE '!' FROM t ORDER BY id
SELECT min(word), min(word COLLATE "C"), string_agg(DISTINCT word, ',' ORDER BY word DESC) FILTER (WHERE id < 4) FROM t
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY word DESC), mode() WITHIN GROUP (ORDER BY id), rank(2) WITHIN GROUP (ORDER BY id) FROM t
SELECT rank() OVER w, count(*) FILTER (WHERE id > 1) OVER (w GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM t WINDOW w AS (PARTITION BY 1 ORDER BY word) ORDER BY id
SELECT sum(id) OVER (ORDER BY day RANGE BETWEEN '1 month' PRECEDING AND UNBOUNDED FOLLOWING), lag(word, 1, 'none') OVER (ORDER BY id) FROM t ORDER BY id
SELECT extract(year FROM day), day::timestamp AT TIME ZONE 'Asia/Tokyo', trim(LEADING 'a' FROM word), position('a' IN word), (day, day) OVERLAPS (day, day) FROM t ORDER BY id
SELECT current_date - current_date, localtimestamp(0) IS NULL, concat_ws('-', VARIADIC ARRAY[1, 2]), format('%s %s', 'a', NULL), make_interval(days := 2)
SELECT approx_count_distinct(word, 10) FILTER (WHERE id > 1), percentile_approx(id, 0.5) FROM t => SELECT 2::int8, 2.5::float8
SELECT intersect_count(word, id % 2, ARRAY[0, 1, 1]), intersect_count(word, id % 2, ARRAY[1]), intersect_count(word, id, ARRAY[1, 9]) FROM t => SELECT 1::int8, 2::int8, 0::int8
SELECT id > 2, intersect_count(word, day, ARRAY[date '2024-02-29']) FILTER (WHERE id > 0) FROM t GROUP BY 1 ORDER BY 1 => VALUES (false, 1::int8), (true, 0)
SELECT t IN (u), t NOT IN (u), t IS DISTINCT FROM NULL, ROW(NULL) IS NOT DISTINCT FROM NULL FROM t JOIN t u USING (id) ORDER BY id
SELECT CASE (id, day) WHEN (3, NULL::date) THEN 1 END, ROW(day)::record = ROW(day), ROW(day)::record < ROW(date '2025-01-01') FROM t ORDER BY id
SELECT t.id, to_json(u), to_json(s), count(s.*) OVER () FROM t LEFT JOIN t u ON u.id = t.id + 2 LEFT JOIN (SELECT day FROM t WHERE id = 3) s ON t.id = 1 ORDER BY 1
WITH w AS (SELECT NULL::int AS n) SELECT id, count(w), json_agg(l), (SELECT count(w)) FROM t LEFT JOIN w ON id = 2 LEFT JOIN LATERAL (SELECT day WHERE id > 2) l ON true GROUP BY 1 ORDER BY 1
SELECT concat_ws(',', s.*) FROM (SELECT word a, word b, word c, count(*) FROM t GROUP BY word, ROLLUP (b, 3) ORDER BY c) s ORDER BY 1
SELECT 'all' a, 'all' b, count(*) FROM t GROUP BY CUBE (1, 2) ORDER BY 1, 2
SELECT 'a' COLLATE "default" < 'B'::name, ROW(ROW(1, 2)) = ANY (SELECT ROW(1, 2)), ARRAY[ROW(1)] || ARRAY[ROW(2)]
