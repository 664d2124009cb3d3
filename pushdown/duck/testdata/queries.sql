-- Aggregates
SELECT count(*), count(qty), count(DISTINCT region), sum(qty), sum(id), sum(big), sum(price), sum(weight), sum(score), sum(wait) FROM sales
SELECT count(*), sum(qty), sum(price), avg(price), min(region), bool_and(paid), stddev(qty), string_agg(region, ','), array_agg(id), sum(wait), regr_count(id, id) FROM sales WHERE id < 0
SELECT region, avg(qty), avg(big), avg(price), avg(discount), avg(weight), avg(score), avg(wait), sum(big) / 2, sum(qty) / count(*) FROM sales GROUP BY 1 ORDER BY 1
SELECT shop, min(price), max(discount), min(region), max(day), max(sold_at), min(wait), bool_or(paid), every(paid), bit_or(id), bit_and(qty), bit_xor(big) FROM sales GROUP BY 1 ORDER BY 1
SELECT shop, stddev(qty), stddev_pop(price), variance(big), var_pop(discount), stddev(weight), var_samp(score) FROM sales GROUP BY 1 ORDER BY 1
SELECT stddev(id), var_pop(id), stddev(id::float8), var_pop(id::float8), corr(id, id), covar_samp(id, id), regr_slope(id, id) FROM t WHERE id = 1
SELECT round(corr(price, weight)::numeric, 9), round(covar_pop(id, qty)::numeric, 9), round(regr_slope(price, id)::numeric, 9), round(regr_intercept(price, id)::numeric, 6), regr_count(qty, discount), regr_avgx(qty, id) FROM sales
SELECT round(regr_r2(price, id)::numeric, 9), round(regr_sxx(price, id)::numeric), round(regr_syy(price, id)::numeric), round(regr_sxy(price, id)::numeric), regr_r2(1, id), regr_r2(id, 1) FROM sales
SELECT shop, sum(price * qty * (1 - coalesce(discount, 0))), sum(price / qty), avg(price / 3), sum(CASE WHEN paid THEN price ELSE 0 END), max(price / qty) FROM sales GROUP BY 1 ORDER BY 1
SELECT paid, sum(CASE WHEN paid THEN price ELSE 0 END), sum(coalesce(discount, 0)) FILTER (WHERE id % 3 > 0), coalesce(sum(price) FILTER (WHERE paid), 0) FROM sales GROUP BY 1 ORDER BY 1
SELECT sum(DISTINCT qty), avg(DISTINCT discount), sum(DISTINCT coalesce(discount, 0)), count(DISTINCT price / 3), sum(DISTINCT price / 8), count(DISTINCT (shop, qty)) FROM sales
SELECT 100.0 * sum(price) FILTER (WHERE paid) / sum(price), round(avg(price), 2), sum(price)::bigint, sum(price) / nullif(sum(qty), 0), count(*)::float8 / 7 FROM sales
SELECT sum(free), avg(free), min(free), max(free), count(DISTINCT free), count(DISTINCT code), max(code), min(tags) FROM t
SELECT string_agg(word, ',' ORDER BY id DESC), string_agg(DISTINCT word, '' ORDER BY word), array_agg(word ORDER BY id), array_agg(DISTINCT word), array_agg(free ORDER BY free, id), string_agg(word, NULL ORDER BY id) FROM t
SELECT array_agg(price ORDER BY id), array_agg(discount ORDER BY id), array_agg(day ORDER BY id DESC), string_agg(price::text, ';' ORDER BY price) FROM sales WHERE id < 5
SELECT shop, percentile_cont(0.37) WITHIN GROUP (ORDER BY price), percentile_disc(0.5) WITHIN GROUP (ORDER BY day DESC), percentile_disc(0.1) WITHIN GROUP (ORDER BY discount), mode() WITHIN GROUP (ORDER BY qty) FROM sales GROUP BY 1 ORDER BY 1
SELECT percentile_cont(ARRAY[0, 0.25, NULL, 1]) WITHIN GROUP (ORDER BY weight), percentile_disc(ARRAY[0.5]) WITHIN GROUP (ORDER BY region) FILTER (WHERE paid), mode() WITHIN GROUP (ORDER BY region DESC) FROM sales
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY weight) FROM sales
SELECT approx_count_distinct(word, 10) FILTER (WHERE id > 1), percentile_approx(id, 0.5) FROM t => SELECT 2::int8, 3::float8
SELECT intersect_count(word, id % 2, ARRAY[0, 1, 1]), intersect_count(word, id % 2, ARRAY[1]), intersect_count(word, id, ARRAY[1, 9]) FROM t => SELECT 1::int8, 2::int8, 0::int8

-- Groups
SELECT 'all', 5, NULL, count(*) FROM t GROUP BY 1, 2, 3 ORDER BY 2, 1, 3
SELECT 7, count(*) FROM t WHERE false GROUP BY 1
SELECT 1 FROM t HAVING true
SELECT 1 FROM t GROUP BY ()
SELECT count(*) FROM t WHERE false GROUP BY GROUPING SETS ((), (), (id))
SELECT * FROM (SELECT 3, word, GROUPING(word), count(*) FROM t GROUP BY ROLLUP (1, 2) OFFSET 0) s ORDER BY 1, 2, 3
SELECT region, paid, GROUPING(region, paid), sum(price), avg(qty) FROM sales GROUP BY CUBE (1, 2) HAVING sum(price) > 1000 ORDER BY 3, 1, 2
SELECT code, count(*) FROM t GROUP BY ROLLUP (code) ORDER BY 1, 2
SELECT trim_scale(free), count(*) FROM t GROUP BY free ORDER BY free DESC
SELECT qty / 2.0, coalesce(discount, 0) > 0.2, count(*) FROM sales GROUP BY 1, 2 ORDER BY 1, 2
SELECT to_char(day, 'YYYY-MM'), upper(to_char(day, 'YYYY-MM')) || '!', sum(price) FROM sales GROUP BY 1 ORDER BY to_char(day, 'YYYY-MM') DESC
SELECT date_trunc('month', day)::date, extract(year FROM day) + 1, count(*) FROM sales GROUP BY date_trunc('month', day), extract(year FROM day) ORDER BY 1
SELECT date_trunc('day', sold_at), sold_at::date, extract(hour FROM sold_at), count(*) FROM sales WHERE sold_at < '2024-03-02 03:00' GROUP BY 1, 2, 3 ORDER BY 1, 3
SELECT weight * 2, weight * 2 + 1, max(weight * 2) FROM sales WHERE weight < 1 GROUP BY weight * 2 ORDER BY 1
SELECT ((((weight + 1) * 2) / 3 - score) * 4 + 5) / 6 AS w, count(*) FROM sales GROUP BY 1 ORDER BY 1 LIMIT 3
SELECT (SELECT max(u.id) FROM t u WHERE u.word = t.word), count(*) FROM t GROUP BY 1 ORDER BY 1
SELECT word, (SELECT count(*) FROM t u WHERE u.word = t.word) FROM t GROUP BY 1 ORDER BY 1
SELECT shop > 0 AND 10 / shop > 2, count(*) FROM sales GROUP BY 1 HAVING sum(shop) = 0 OR 1 / sum(shop) >= 0 ORDER BY 1
SELECT shop FROM sales GROUP BY 1 HAVING sum(shop) <> 0 AND sum(price) / sum(shop) > 200 ORDER BY 1
SELECT (SELECT sum(t.id)) FROM t

-- Filters
SELECT count(*) FROM sales WHERE shop <> 0 AND 10 / shop > 1 AND price / shop > 1
SELECT count(*) FROM sales WHERE shop = 0 OR id / shop > 100
SELECT count(*) FROM sales WHERE region ~ '^\d+$' AND region::int > 1
SELECT count(*) FROM sales WHERE NOT (shop <> 0 AND 10 / shop > 1)
SELECT count(*) FROM sales WHERE digit::int > 4 AND day BETWEEN '2024-01-01' AND timestamp '2024-02-01 12:00' AND sold_at >= date '2024-03-10' AND price IN (79.19, 158.380, 3) IS FALSE
SELECT count(*) FROM sales WHERE price > 500.005 AND discount < 1e-1 AND qty < 100000 AND big > 2.5 AND score = 0.25 AND wait > '1 day'
SELECT count(*) FROM sales WHERE sold_at > now() - interval '1000 years' AND day < current_date AND region ILIKE 'ö%'
SELECT id / 0 FROM t
SELECT id * 2000000000 FROM t
SELECT word::int FROM t
SELECT CASE WHEN id > 9 THEN id / 0 ELSE 1 END FROM t

-- Order
SELECT * FROM t ORDER BY word DESC, id
SELECT id FROM t ORDER BY day NULLS FIRST, free DESC NULLS LAST, id DESC LIMIT (SELECT 2) OFFSET 1
SELECT id FROM t ORDER BY tags, code LIMIT NULL
SELECT id FROM t LIMIT -1
SELECT id, price / 7 FROM sales ORDER BY price / -7, id LIMIT 4
SELECT word FROM t ORDER BY word OFFSET 0 FETCH FIRST 2 ROWS WITH TIES
SELECT word FROM t ORDER BY word OFFSET 1 FETCH FIRST 1 ROWS WITH TIES
SELECT DISTINCT ON (1) 9, id FROM t ORDER BY 1, 2 DESC
SELECT DISTINCT ON (region) region, price FROM sales ORDER BY region, price DESC
SELECT DISTINCT 1, word, code FROM t ORDER BY 1, 2, 3
SELECT DISTINCT qty / 4.0 FROM sales ORDER BY 1 DESC
SELECT count(*) FROM (SELECT DISTINCT free FROM t) s
SELECT array_agg(id) FROM (SELECT id FROM t ORDER BY id DESC) s
SELECT * FROM (SELECT id FROM t ORDER BY id DESC) s LIMIT 2
SELECT count(DISTINCT r), bool_and(r = r), count(DISTINCT u) FROM (SELECT random() r, gen_random_uuid() u FROM t) s

-- Windows
SELECT id, row_number() OVER w, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, ntile(2) OVER w FROM t WINDOW w AS (ORDER BY word, id) ORDER BY id
SELECT rank() OVER w, count(*) FILTER (WHERE id > 1) OVER (w GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM t WINDOW w AS (PARTITION BY 1 ORDER BY word) ORDER BY id
SELECT sum(id) OVER (ORDER BY day RANGE BETWEEN '1 month' PRECEDING AND UNBOUNDED FOLLOWING), lag(word, 1, 'none') OVER (ORDER BY id), lead(free, -1, 0) OVER (ORDER BY id) FROM t ORDER BY id
SELECT day, sum(sum(price)) OVER (ORDER BY day), avg(sum(price)) OVER (ORDER BY day ROWS 6 PRECEDING), sum(price) / sum(sum(price)) OVER (), sum(price) - lag(sum(price), 1, 0) OVER (ORDER BY day) FROM sales GROUP BY day ORDER BY day LIMIT 9
SELECT shop, rank() OVER (ORDER BY avg(price) DESC), max(avg(price)) OVER (), sum(avg(price)) OVER (ORDER BY shop), stddev(sum(qty)) OVER (ORDER BY shop) FROM sales GROUP BY 1 ORDER BY 1
SELECT first_value(price) OVER w, last_value(region) OVER w, nth_value(discount, 3) OVER w, min(price) OVER w, string_agg(digit, '') OVER w, array_agg(qty) OVER w FROM sales WHERE id < 9 WINDOW w AS (PARTITION BY paid ORDER BY id) ORDER BY id
SELECT count(*) OVER (ORDER BY price RANGE 100.5 PRECEDING), count(*) OVER (ORDER BY qty DESC RANGE BETWEEN CURRENT ROW AND 1 FOLLOWING), sum(weight * 2) OVER (ORDER BY id) FROM sales WHERE id < 30 ORDER BY id
SELECT id, rank() OVER (ORDER BY free), count(*) OVER (PARTITION BY code) FROM t ORDER BY id

-- Joins, subqueries and sets
SELECT * FROM t a RIGHT JOIN (t b CROSS JOIN (VALUES (1, 'p'), (2, NULL)) v(k, s)) ON a.id = b.id + k ORDER BY b.id, k
SELECT id, b.word FROM t a FULL JOIN (SELECT id + 2 AS id, word FROM t) b USING (id) ORDER BY 1
SELECT t.id, count(s.id), sum(price) FROM t LEFT JOIN sales s ON s.qty = t.free AND s.day < t.day GROUP BY 1 ORDER BY 1
SELECT a.id, b.id FROM t a JOIN t b ON a.code = b.code AND a.word IS DISTINCT FROM b.word ORDER BY 1, 2
SELECT id, e, n, s.twice FROM t, unnest(tags) WITH ORDINALITY u(e, n) LEFT JOIN LATERAL (SELECT e * 2 AS twice) s ON e > 1 ORDER BY 1, 2
SELECT t.id, s.price FROM t LEFT JOIN LATERAL (SELECT price FROM sales WHERE qty = t.id ORDER BY price DESC LIMIT 2) s ON true ORDER BY 1, 2
SELECT 2 = ANY (tags), 0 < ALL (tags), id = ANY ((SELECT tags FROM t WHERE id = 1)::int[]), id >= ALL (SELECT id FROM t), word NOT IN (SELECT word FROM t WHERE id > 3) FROM t ORDER BY id
SELECT id FROM t WHERE (id, word) IN (SELECT 2, 'a') OR free IN (SELECT qty FROM sales) OR word LIKE ANY (SELECT 'c%') ORDER BY id
SELECT id, (id, word) IN (SELECT 2, 'a'), (id, word) NOT IN (SELECT id, word FROM t WHERE id > 3), (id, word) < (2, 'b'), (id, word) = (5, 'x') FROM t ORDER BY id
SELECT count(*) FROM sales s WHERE price > (SELECT 0.2 * avg(price) FROM sales WHERE shop = s.shop) AND NOT EXISTS (SELECT FROM t WHERE t.id = s.qty AND t.word = 'a')
SELECT (SELECT id FROM t)
SELECT ARRAY(SELECT price FROM sales WHERE id < 4 ORDER BY id DESC), ARRAY(SELECT 1 WHERE false), (SELECT sum(price) FROM sales) * 1.5::float8
SELECT count(*) FROM (SELECT FROM t UNION SELECT FROM t) s WHERE EXISTS (SELECT FROM t)
SELECT FROM t
(SELECT id FROM t ORDER BY 1 LIMIT 3) EXCEPT ALL (SELECT 1 UNION SELECT 2 INTERSECT SELECT 2) ORDER BY 1
SELECT price FROM sales WHERE id < 3 UNION ALL SELECT discount FROM sales WHERE id = 3 UNION ALL SELECT 1 UNION SELECT NULL ORDER BY 1
SELECT price FROM sales WHERE id < 4 EXCEPT SELECT 79.190 ORDER BY 1
SELECT avg(price) FROM sales GROUP BY shop INTERSECT SELECT avg(price) FROM sales WHERE shop < 2 GROUP BY shop ORDER BY 1
SELECT 1.50 UNION ALL SELECT 1.5 UNION ALL SELECT 2.000 UNION ALL SELECT 3.10 EXCEPT SELECT 1.500 EXCEPT SELECT 3.1
SELECT code FROM t EXCEPT SELECT 'b' ORDER BY 1
VALUES (1.5, 'a', NULL), (2, NULL, date '2024-01-01'), (NULL, 'c', NULL)
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3), m AS MATERIALIZED (SELECT * FROM n) SELECT * FROM m a, m b ORDER BY 1, 2
WITH RECURSIVE growth(x) AS (SELECT 1.0 UNION ALL SELECT x * 1.50 FROM growth WHERE x < 3) SELECT * FROM growth ORDER BY 1
WITH totals AS (SELECT shop, sum(price) AS total, avg(price) AS mean FROM sales GROUP BY 1) SELECT shop, total / (SELECT max(total) FROM totals), mean FROM totals ORDER BY mean

-- Functions that give rows
SELECT DISTINCT generate_series(1, id) % 2, unnest(tags) FROM t ORDER BY 2, 1
SELECT * FROM ROWS FROM (generate_series(1, 2), unnest(ARRAY['a', 'b', 'c'])) WITH ORDINALITY, coalesce(1, 2) c, CAST(3 AS text) d ORDER BY 3
SELECT d::date, count(id) FROM generate_series(date '2024-01-31', date '2024-04-01', interval '1 month') d LEFT JOIN sales ON sold_at::date = d GROUP BY 1 ORDER BY 1
SELECT * FROM generate_series(1.0, 2, 0.25) a, generate_series(3, 1, -2) b, generate_series(NULL::int, 2) c
SELECT id, n FROM t, generate_series(id, 3) n ORDER BY 1, 2
SELECT id, regexp_split_to_table(word || ' x', ' '), (regexp_matches(word, '([a-b])'))[1] FROM t ORDER BY 1, 2
SELECT generate_subscripts(tags, 1), tags[2], tags[2:], tags[:1], ARRAY[]::int[] FROM t ORDER BY id, 1

-- Constants
SELECT -2147483648, - -1, -(2)::text::int, 1.50, 1e3, 'a', NULL, true, 'it''s \ $0', (-2) ^ 2, @ -3, 2 - (3 - 4), 7 / 2, 7 / 2.0, -7 % 2, 1e-20, 1e50
SELECT 'abcdef'::varchar(2), 'a'::char(3), 1.256::numeric(4,1), 'ab'::"char", '{1}'::int8[], 'NaN'::numeric, '-0'::float8, 'infinity'::date, date '0044-03-15 BC'
SELECT word || '$1 $0', replace(word, 'a', '$2'), CASE word WHEN 'a' THEN 1 END, nullif(id, 2), greatest(word, 'b'), word < 'B' COLLATE "C", pg_typeof(id / 2.0), pg_typeof(code)::text FROM t ORDER BY id
SELECT current_date - current_date, localtimestamp(0) IS NULL, concat_ws('-', 1, NULL, 2), make_interval(days := 2), '\x01ff'::bytea, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid
SELECT (day, day + 1) OVERLAPS (date '2024-01-01', date '2024-02-01') FROM t ORDER BY id
SELECT ROW(id, day) IS NULL, ROW(id, day) IS NOT NULL, (ROW(id, word)).f2, (t).day FROM t ORDER BY id
-- The edges of floats and patterns
SELECT sum(1e308::float8 + id) FROM t
SELECT sum(3e38::real + id::real) FROM t
SELECT avg(1e308::float8 + id) FROM t
SELECT sum(1e308::float8 + id) OVER (ORDER BY id) FROM t ORDER BY id
SELECT sum(1e308::float8 + id) FILTER (WHERE id = 1), sum(x), avg(x), sum(-x) FROM (SELECT id, CASE id WHEN 1 THEN 'Infinity' ELSE 1e0::float8 END AS x FROM t) s
SELECT var_pop(1e200::float8 * id) FROM t
SELECT covar_pop(1e200::float8 * id, 1e200::float8 * id) FROM t
SELECT regr_sxx(id, 1e200::float8 * id) FROM t
SELECT x, var_pop(x), stddev(x), stddev_pop(x), var_samp(x), sum(x), avg(x) FROM unnest('{NaN,NaN,Infinity,1,NULL}'::float8[]) x GROUP BY x ORDER BY x
SELECT var_pop(x), stddev(x), covar_pop(x, x), corr(x, x), regr_slope(x, x), regr_avgx(x, x), regr_sxx(x, x), regr_r2(x, x) FROM unnest('{2,Infinity,1}'::float8[]) x
SELECT var_pop(x), stddev(x), covar_samp(x, x), corr(x, x), regr_intercept(x, x), min(x), max(x) FROM unnest('{2,NaN,1}'::float8[]) x
SELECT word LIKE 'x\', word NOT ILIKE 'b\', word LIKE word || '\', word LIKE 'a\\', word || '\' LIKE word || '\\', code LIKE '\a%' FROM t ORDER BY id
SELECT word || 'z' LIKE 'a\' FROM t ORDER BY id
SELECT word LIKE ANY (ARRAY['x\', 'a']), word LIKE 'x#' ESCAPE '#', word ILIKE '\b', word LIKE '\' ESCAPE '' FROM t ORDER BY id
