-- One query to a line. Each must be described, or refused, as PostgreSQL does.

-- Literals and casts
SELECT 1, -1, 2147483648, -2147483648, 9223372036854775808, 1.50, -1e3, 'a', NULL, true, B'101', X'1f', N'a'
SELECT 'a'::varchar(3), 'a'::char, '1'::numeric(5,2), 1::numeric(5), 'a'::"char", 'a'::name, NULL::int[], '{a}'::varchar(2)[]
SELECT date '2020-01-01', timestamp(2) '2020-01-01', time with time zone '10:00', interval '1' day, interval '1:2' minute to second(2), '1'::interval(3)
SELECT price::numeric, channel::varchar, channel::text, qty::smallint, price::numeric(10,2), local_at::timestamp, id::text::int FROM sales
SELECT date(sold_at), text(qty), int4('1'), float8(price), bool(1), 1::bit(3), CAST(paid AS int), id::int::bool FROM sales
SELECT sold_on::int FROM sales
SELECT CAST(paid AS date) FROM sales
SELECT 'x'::int
SELECT * FROM sales WHERE qty = 'many'
SELECT * FROM sales WHERE sold_on = '2020-02-30'
SELECT 1::nothing
SELECT 1::int4(3)
SELECT 1::numeric(2000)
SELECT 'a'::varchar(0)
SELECT 'é', nope
SELECT 'glad'::mood, feel::text, 'a'::text::mood, ARRAY[feel], feel = 'sad', feel IN ('sad', 'glad'), feel < 'glad', enum_range(feel) FROM product
SELECT min(feel), array_agg(feel) FROM product
SELECT feel = name FROM product
SELECT feels[1], 'sad' = ANY (feels), unnest(feels), size, size::text FROM sales
SELECT current_date, current_time, current_time(1), current_timestamp, current_timestamp(2), localtime, localtimestamp(3), now()
SELECT current_user, session_user, user, current_role, current_catalog, current_schema, current_schemas(true), version()
SELECT 'sales'::regclass, 'sales'::regclass::oid, 23::regtype::text, pg_typeof(1), format_type(23, NULL)

-- Operators
SELECT qty + qty, qty * id, qty / 2.0, price * weight, weight * weight, weight + 1, ratio ^ 2, price % 2, -qty, +price, @ qty, |/ id, qty << 1, ~ id FROM sales
SELECT sold_on + 1, sold_on - sold_on, sold_on + took, sold_on + at_time, sold_at - local_at, took * 2, took / qty, sold_at + '1 day', sold_at - '2020-01-01' FROM sales
SELECT sold_on + '1' FROM sales
SELECT '1' + '2'
SELECT - '1'
SELECT '1' = '2', 'a' || 'b', NULL = NULL, 1 + '2', 'a' || 1, 1 || 'a', NULL || NULL
SELECT 1 || 2
SELECT channel = 1 FROM sales
SELECT channel = note, channel || note, channel LIKE 'a%', note NOT ILIKE 'a' ESCAPE '!', note SIMILAR TO 'a', note ~* channel, raw || raw, raw LIKE 'a' FROM sales
SELECT code = name, code = 'a', code || 'a', code LIKE 'a', tags || 'a'::text, tags || '{a}', tags && ARRAY['a'], tags @> '{a}', 'a'::text || tags FROM product
SELECT tags && ARRAY[name] FROM product
SELECT spec -> 'a', spec ->> 0, spec #> '{a}', spec @> '{}', spec ? 'a', spec - 'a', spec || spec, doc -> 'a' ->> 'b', spec['a'][0], spec @? '$.a' FROM product
SELECT doc = doc FROM product
SELECT address << '10.0.0.0/8', address + 1, during @> sold_on, during && daterange(sold_on, NULL), during * during, lower(during), token = token FROM sales
SELECT 1 OPERATOR(pg_catalog.+) 2, ARRAY[1] || 2.5, ARRAY[1] || ARRAY[2::bigint], multirange(int4range(1, 2)) @> 1
SELECT qty BETWEEN 1 AND 2.5, sold_on NOT BETWEEN SYMMETRIC '2020-01-01' AND now(), qty IN (1, 2), qty IN (1, 2.5, id), channel NOT IN ('a', 'b'), qty IN (1) FROM sales
SELECT qty IN (1, 'a'::text) FROM sales
SELECT qty IN (1, 'a') FROM sales
SELECT qty = ANY ('{1}'), channel <> ALL (ARRAY['a']), note LIKE ANY (ARRAY[channel]), price > ANY (ARRAY[1, 2]) FROM sales
SELECT qty = ANY (1) FROM sales
SELECT qty + ANY (ARRAY[1]) FROM sales
SELECT qty IS DISTINCT FROM price, qty IS NOT DISTINCT FROM NULL, NULL IS DISTINCT FROM note, paid IS NOT UNKNOWN, paid IS TRUE, 'a' IS NULL FROM sales
SELECT qty IS TRUE FROM sales
SELECT qty AND paid FROM sales
SELECT NOT note FROM sales
SELECT 1 FROM sales WHERE qty + 1
SELECT (qty, sold_on) = (1, '2020-01-01'), (qty, id) <= (1, 2), (qty, sold_on) IN ((1, '2020-01-01'), (2, NULL)), (qty, id) IS DISTINCT FROM (1, 2), ROW(qty) IS NULL FROM sales
SELECT (1, 2) = (1, 2, 3)
SELECT (1, 2) + (1, 2)
SELECT (sold_on, sold_on) OVERLAPS (sold_on, took), sold_at AT TIME ZONE 'UTC', local_at AT TIME ZONE 'UTC', sold_on AT TIME ZONE 'UTC' FROM sales

-- Conditionals, arrays and rows
SELECT CASE WHEN paid THEN price END, CASE WHEN paid THEN price ELSE price END, CASE qty WHEN 1 THEN 'a' END, CASE WHEN paid THEN 1 ELSE weight END FROM sales
SELECT CASE WHEN paid THEN channel ELSE note END, CASE WHEN paid THEN note ELSE channel END, CASE random() WHEN 1 THEN sold_on ELSE sold_at END FROM sales
SELECT CASE WHEN paid THEN 1 ELSE note END FROM sales
SELECT CASE WHEN qty THEN 1 END FROM sales
SELECT CASE qty WHEN note THEN 1 END FROM sales
SELECT CASE WHEN true THEN generate_series(1, 2) END
SELECT coalesce(price, 0), coalesce(price, price), coalesce(channel, 'a'), coalesce(NULL, NULL), nullif(price, 0), nullif(channel, ''), nullif(qty, 1.5), greatest(qty, id), least('a', 'b') FROM sales
SELECT coalesce(qty, note) FROM sales
SELECT coalesce(sold_on, at_time) FROM sales
SELECT ARRAY[1, 2.5], ARRAY['a'], ARRAY[[1], [2]], ARRAY[]::int[], ARRAY['1', 2]::text[], ARRAY[channel], ARRAY[[1]]::numeric(3,1)[], ARRAY[ROW(1)] FROM sales
SELECT ARRAY[]
SELECT ARRAY[1, 'a'::text]
SELECT tags[1], tags[1:2], tags[:2], tags[1.5], (tags)[1][2], (ARRAY[name])[1], ('1 2'::int2vector)[0], '1 2'::int2vector::int2[] FROM product
SELECT name[1] FROM product
SELECT tags[true] FROM product
SELECT ROW(1, 'a'), (ROW(1, 'a'::text)).f2, (p).name, (json_each(doc)).key, (json_each(doc)).*, row_to_json(p), to_jsonb(p.*), ROW(p.*) FROM product p
SELECT (r).value FROM (SELECT json_each(doc) AS r FROM product) s
SELECT (id).x FROM product
SELECT count(p), json_agg(p), count(p.*) FROM sales LEFT JOIN product p ON p.id = product_id

-- Functions
SELECT round(price), round(price, 1), round(qty), round(weight), round(1, 2), abs(qty), floor(id), sqrt(price), sqrt(qty), power(qty, 2), power(price, 2), log(2, 8), mod(id, 2), round('1.5') FROM sales
SELECT round(ratio, 1) FROM sales
SELECT extract(year FROM sold_on), date_part('year', sold_on), date_trunc('day', sold_on), date_trunc('day', local_at), to_char(sold_on, 'YYYY'), to_char(qty, '9'), age(sold_on), to_timestamp(id) FROM sales
SELECT date_trunc('day', '2020-01-01')
SELECT to_char('1', '9')
SELECT upper(channel), length(code), substring(name FROM 2 FOR 3), substring(name FROM 'a'), trim(both 'a' FROM name), position('a' IN name), overlay(name PLACING 'a' FROM 1), normalize(name), name IS NORMALIZED FROM product, sales
SELECT concat('a', 1, NULL), concat_ws(',', VARIADIC tags), format('%s', 1), json_build_object('a', 1), json_build_array(), jsonb_extract_path(spec, 'a', 'b'), jsonb_extract_path(spec, VARIADIC tags) FROM product
SELECT concat(VARIADIC 1)
SELECT concat()
SELECT make_interval(), make_interval(1, days => 2), make_interval(secs := 1.5), make_date(day => 1, year => 2020, month => 2), jsonb_set('{}', '{a}', '1')
SELECT make_interval(dais => 2)
SELECT make_interval(days => 2, 1)
SELECT make_interval(1, years => 1)
SELECT make_date(day => 1)
SELECT array_length(tags, 1), array_append(tags, 'a'), array_position(tags, name), array_to_string(tags, ','), unnest(tags), array_cat(NULL, NULL), cardinality(tags), array_fill(1, '{2}') FROM product
SELECT array_length('{1}', 1)
SELECT to_json('a')
SELECT unnest(1)
SELECT nothing(1, 'a')
SELECT pg_catalog.lower('A'), to_tsvector('english', 'a') @@ to_tsquery('a')
SELECT lower(DISTINCT 'a')
SELECT lower('a') OVER ()
SELECT now(*)
SELECT 1 WHERE generate_series(1, 2) = 1

-- Aggregates and grouping
SELECT count(*), count(1), count('a'), count(DISTINCT channel), sum(qty), sum(id), sum(weight), sum(took), avg(qty), avg(weight), min(channel), max(price), min(address), stddev(qty), corr(qty, price), every(paid) FROM sales
SELECT string_agg(channel, ',' ORDER BY id DESC), array_agg(DISTINCT qty ORDER BY qty), array_agg(ARRAY[qty]), array_agg(price), jsonb_object_agg(id, note), sum(qty) FILTER (WHERE paid) FROM sales
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price), percentile_disc(ARRAY[0.5]) WITHIN GROUP (ORDER BY channel), mode() WITHIN GROUP (ORDER BY price), rank(1, 'a') WITHIN GROUP (ORDER BY id, note) FROM sales
SELECT percentile_cont(ratio) WITHIN GROUP (ORDER BY price) FROM sales
SELECT percentile_cont(0.5, 1) FROM sales
SELECT sum() WITHIN GROUP (ORDER BY qty) FROM sales
SELECT string_agg(DISTINCT channel, ',' ORDER BY channel) FROM sales
SELECT array_agg(DISTINCT qty ORDER BY id) FROM sales
SELECT count() FROM sales
SELECT sum(note) FROM sales
SELECT sum('1')
SELECT min(paid) FROM sales
SELECT count(DISTINCT doc) FROM product
SELECT sum(count(*)) FROM sales
SELECT sum(qty) FILTER (WHERE count(*) > 1) FROM sales
SELECT sum(generate_series(1, 2))
SELECT 1 FROM sales WHERE sum(qty) > 1
SELECT 1 FROM sales JOIN product ON count(*) > 1
SELECT 1 FROM sales GROUP BY sum(qty)
SELECT sum(qty) FROM sales GROUP BY 1
SELECT qty, count(*) FROM sales
SELECT * FROM sales s GROUP BY id
SELECT qty FROM sales HAVING true
SELECT qty + 1, upper(channel) FROM sales GROUP BY qty + 1, channel HAVING qty + 1 > 2 ORDER BY channel
SELECT qty + 1 FROM sales GROUP BY qty + 2
SELECT 1 FROM sales GROUP BY qty ORDER BY price
SELECT qty AS price FROM sales GROUP BY price
SELECT qty AS q, 'a' FROM sales GROUP BY q, 2
SELECT qty BETWEEN 1 AND 2 AND paid FROM sales GROUP BY qty BETWEEN 1 AND 2, paid
SELECT id, name, doc FROM product GROUP BY id
SELECT name FROM product GROUP BY ROLLUP (id)
SELECT name FROM product GROUP BY id, ROLLUP (code)
SELECT doc FROM product GROUP BY doc
SELECT 1 FROM sales GROUP BY 2
SELECT 1 FROM sales GROUP BY 'a'
SELECT qty, paid, grouping(qty, paid) FROM sales GROUP BY GROUPING SETS ((qty, paid), ROLLUP (1), CUBE (qty, (paid, id)), ())
SELECT qty, paid FROM sales GROUP BY (qty, paid)
SELECT 1 FROM sales GROUP BY ()
SELECT grouping(price) FROM sales GROUP BY qty
SELECT (SELECT qty) FROM sales GROUP BY qty
SELECT (SELECT price) FROM sales GROUP BY qty
SELECT (SELECT qty + 1) FROM sales GROUP BY qty + 1
SELECT (SELECT name FROM product p WHERE p.id = product_id) FROM sales GROUP BY (SELECT name FROM product p WHERE p.id = product_id)
SELECT (SELECT sum(qty)) FROM sales
SELECT qty, (SELECT sum(qty)) FROM sales
SELECT 1 FROM sales WHERE (SELECT sum(qty)) > 1
SELECT qty FROM sales GROUP BY qty HAVING EXISTS (SELECT FROM product WHERE id = sum(price))
SELECT sum((SELECT max(id + qty) FROM product)) FROM sales
SELECT x FROM sales AS s (x) GROUP BY qty

-- Windows
SELECT row_number() OVER (), rank() OVER w, lag(price) OVER w, lag(price, 1, 0) OVER (w ROWS 1 PRECEDING), ntile(4) OVER w, first_value(channel) OVER w FROM sales WINDOW w AS (PARTITION BY paid ORDER BY id)
SELECT sum(sum(qty)) OVER (ORDER BY count(*)), count(*) FILTER (WHERE paid) OVER () FROM sales GROUP BY paid
SELECT sum(qty) OVER () FROM sales GROUP BY paid
SELECT count(*) OVER (ORDER BY sold_on RANGE BETWEEN '1 day' PRECEDING AND CURRENT ROW EXCLUDE TIES), count(*) OVER (ORDER BY price RANGE 1 PRECEDING), count(*) OVER (ORDER BY qty GROUPS 1 PRECEDING) FROM sales
SELECT count(*) OVER (ORDER BY sold_on RANGE 1 PRECEDING) FROM sales
SELECT count(*) OVER (ORDER BY note RANGE 1 PRECEDING) FROM sales
SELECT count(*) OVER (RANGE 1 PRECEDING) FROM sales
SELECT count(*) OVER (ROWS qty PRECEDING) FROM sales
SELECT row_number() FROM sales
SELECT rank() OVER w FROM sales
SELECT rank() OVER (w ORDER BY id) FROM sales WINDOW w AS (ORDER BY qty)
SELECT 1 FROM sales WINDOW w AS (), w AS ()
SELECT 1 FROM sales WHERE rank() OVER () = 1
SELECT rank() OVER () FROM sales GROUP BY 1
SELECT sum(rank() OVER ()) FROM sales
SELECT sum(rank() OVER ()) OVER () FROM sales
SELECT count(DISTINCT qty) OVER () FROM sales

-- Ordering, DISTINCT and LIMIT
SELECT qty AS price, id FROM sales ORDER BY price DESC NULLS LAST, 2 USING >, note LIMIT 1.5 OFFSET '2'
SELECT qty AS a, id AS a FROM sales ORDER BY a
SELECT qty AS a FROM sales ORDER BY a + 1
SELECT qty FROM sales ORDER BY 0
SELECT 1 FROM product ORDER BY doc
SELECT DISTINCT qty, 'a' FROM sales ORDER BY qty
SELECT DISTINCT qty FROM sales ORDER BY id
SELECT DISTINCT doc FROM product
SELECT DISTINCT ON (qty, 2) qty, paid, id FROM sales ORDER BY paid, qty, id
SELECT DISTINCT ON (qty) id FROM sales ORDER BY id
SELECT 1 FROM sales LIMIT qty
SELECT 1 LIMIT true
SELECT 1 ORDER BY 1 FETCH FIRST 2 ROWS WITH TIES
SELECT 1 LIMIT ALL

-- Names and joins
SELECT FROM sales
SELECT *
TABLE totals
SELECT public.sales.id, archive.sales.id, archive.sales.* FROM sales, archive.sales
SELECT sales.id FROM sales, archive.sales
SELECT id FROM sales, product
SELECT 1 FROM sales, sales
SELECT sales.id FROM sales s
SELECT other.id FROM sales
SELECT s.nothing FROM sales s
SELECT 1 FROM nothing
SELECT 1 FROM old
SELECT 1 FROM archive.nothing
SELECT 1 FROM elsewhere.public.sales
SELECT * FROM product AS p (a, b)
SELECT * FROM archive.old AS p (a, b, c)
SELECT * FROM sales JOIN archive.sales a USING (id, price, channel)
SELECT * FROM archive.old JOIN sales USING (id)
SELECT * FROM archive.old o RIGHT JOIN product USING (id) FULL JOIN sales s USING (id)
SELECT *, o.id FROM archive.old o NATURAL LEFT JOIN product, totals
SELECT u.*, id FROM archive.old JOIN product USING (id) AS u
SELECT j.*, j.name FROM (archive.old CROSS JOIN product) AS j (a)
SELECT product.id FROM (archive.old CROSS JOIN product) AS j
SELECT 1 FROM sales JOIN product USING (qty)
SELECT 1 FROM sales CROSS JOIN archive.old JOIN product USING (id)
SELECT 1 FROM sales, archive.old JOIN product ON sales.id = 1
SELECT 1 FROM sales JOIN product ON 1
SELECT * FROM (SELECT id, id, 'a', name FROM product) s
SELECT s.id FROM (SELECT id, id FROM product) s
SELECT x FROM sales, LATERAL (SELECT qty AS x) l
SELECT 1 FROM sales, (SELECT sales.qty) l
SELECT 1 FROM sales RIGHT JOIN LATERAL (SELECT qty) l ON true
SELECT 1 FROM sales, LATERAL (SELECT sum(qty)) l
SELECT t, n FROM product LEFT JOIN unnest(tags) WITH ORDINALITY AS u (t, n) ON true
SELECT *, g FROM generate_series(1, 3) g, generate_series(now(), now(), '1 day'), json_each('{}'), json_array_elements('[]') e, lower('a') l (x), current_date
SELECT * FROM unnest(ARRAY[1], ARRAY['a']) WITH ORDINALITY, ROWS FROM (generate_series(1, 2), json_each('{}')) r
SELECT e, e.value, k FROM json_array_elements('[]') e, json_object_keys('{}') k
SELECT * FROM json_to_recordset('[]') AS r (a int, b varchar(3))
SELECT * FROM json_to_recordset('[]')
SELECT * FROM generate_series(1, generate_series(1, 2))
SELECT id FROM sales TABLESAMPLE bernoulli (10) REPEATABLE (1)
SELECT 1 FROM totals TABLESAMPLE system (10)

-- Subqueries, set operations and WITH
SELECT (SELECT price FROM sales), (SELECT * FROM (SELECT 1 AS a) s), (VALUES (1)), EXISTS (SELECT), ARRAY(SELECT channel FROM sales), ARRAY(SELECT tags FROM product)
SELECT (SELECT 1, 2)
SELECT qty IN (SELECT price FROM sales), channel > ALL (SELECT DISTINCT name FROM product), (qty, note) NOT IN (SELECT id, name FROM product), (qty, id) = (SELECT 1, 2), 'a' IN (SELECT 'a') FROM sales
SELECT 1 IN (SELECT 1, 2)
SELECT (1, 2) IN (SELECT 1)
SELECT 1 IN (SELECT 'a')
VALUES (1, 'a', NULL), (2.5, NULL, NULL) ORDER BY column1 + 1 LIMIT 1
VALUES (1), (1, 2)
VALUES (1), (true)
SELECT qty, price, channel, 'a', NULL FROM sales UNION SELECT id, price, note, 'b', 1 FROM sales ORDER BY qty, 2
SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 2.5 EXCEPT (SELECT DISTINCT 1 ORDER BY 1 LIMIT 1) INTERSECT VALUES (1::real)
SELECT NULL UNION SELECT NULL UNION SELECT 1
SELECT 1 UNION SELECT 1, 2
SELECT 1 UNION SELECT true
SELECT 1 AS a UNION SELECT 2 ORDER BY a + 1
SELECT doc FROM product UNION SELECT doc FROM product
SELECT doc FROM product UNION ALL SELECT doc FROM product
WITH a (x) AS (SELECT id, name FROM product), b AS MATERIALIZED (SELECT * FROM a) SELECT * FROM b, a AS c (y)
WITH sales AS (SELECT qty FROM sales) SELECT * FROM sales
WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT 1
WITH RECURSIVE a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM a
WITH a AS (SELECT 1), a AS (SELECT 1) SELECT 1
WITH a (x, y) AS (SELECT 1) SELECT 1
WITH RECURSIVE r (n, s) AS (SELECT 1, 'a' UNION ALL SELECT n + 1, s || 'a' FROM r WHERE n < 3) SELECT * FROM r
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM r) SELECT * FROM r
WITH RECURSIVE r (n) AS (SELECT n FROM r) SELECT * FROM r
WITH RECURSIVE r (n) AS (SELECT n FROM r UNION SELECT 1) SELECT * FROM r
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT r.n FROM r, r s) SELECT * FROM r
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT (SELECT n FROM r)) SELECT * FROM r

-- Collations
SELECT name COLLATE "C" < label, 'a' COLLATE "POSIX", upper(label COLLATE "default") FROM product ORDER BY name COLLATE pg_catalog."C"
SELECT 1 COLLATE "C"
SELECT 'a' COLLATE "C" = 'b' COLLATE "POSIX"
SELECT label || remark FROM product, archive.old

-- Parameters
SELECT $1, $2::int, $3 + 1.5, $4 || 'a', $5::varchar(3), $6 = $7
SELECT date_trunc($1, sold_at), sum(price * $2) FROM sales WHERE qty = ANY ($3) AND channel = $4 AND sold_on BETWEEN $5 AND $6 AND $7 GROUP BY 1 LIMIT $8 OFFSET $9
SELECT 1 FROM sales WHERE channel IN ($1, $2) AND qty IN ($3, $4) AND id IN ($5) AND channel = ANY ($6) AND (qty, sold_on) > ($7, $8)
SELECT coalesce($1, qty), CASE WHEN $2 THEN $3 ELSE price END, ARRAY[$4, 1], feels[$5], $6 = feels[1], nullif($7, 1) FROM sales
SELECT date_trunc($1, sold_at) FROM sales GROUP BY date_trunc($1, sold_at)
SELECT $1 UNION SELECT 1
SELECT $2::int
SELECT $1 IS NULL
SELECT 1 FROM sales WHERE $1 IS NULL OR qty = $1
SELECT 1 FROM sales WHERE qty = $1 OR $1 IS NULL
SELECT $1, $1::int
SELECT concat($1)
SELECT $0

-- Syntax
SELECT 1 +
SELECT 'é', FROM sales
SELECT DEFAULT

-- Comments
SELECT 1 NOT /* so */ IN (2), timestamp WITH /* a /* nested */ one */ TIME ZONE '2020-01-01' ORDER BY 1 NULLS /**/ FIRST
SELECT /* é */ 'é' +/* 日 */ ) -- '
SELECT '--', "/*" FROM (SELECT $a$ /* $a$ AS "/*", E'\' --') s
SELECT spec[1.0] FROM product -- no jsonb has such an index
