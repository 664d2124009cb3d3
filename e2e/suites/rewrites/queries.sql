-- name: linear-constant-factor
-- route: cube
SELECT channel, sum(2.5 * price), sum(price * -1), sum(-price), sum(qty * 1.0) FROM sale GROUP BY 1;

-- name: linear-rebracketed
-- route: cube
SELECT sum(2 * price * qty), sum(cost * (qty * price)), avg(price * 100) FROM sale;

-- name: linear-dimension-factor
-- route: cube
SELECT city, sum(price * (1 + tax)), sum(stars * price * qty) FROM sale LEFT JOIN shop ON shop_id = shop.id GROUP BY 1;

-- name: linear-sum-of-terms
-- route: cube
SELECT channel, sum(price + 1), sum(cost - stars), sum(qty::bigint + 7) FROM sale GROUP BY 1;

-- name: linear-nullable-terms
-- route: any
SELECT channel, sum(price + cost), sum(price - qty) FROM sale GROUP BY 1;

-- name: linear-quotient
-- route: any
SELECT sum(price / 3), sum(price::float8) FROM sale;

-- name: coalesce-zero
-- route: cube
SELECT sold_on, sum(coalesce(price, 0)), sum(coalesce(rate, 0)), avg(coalesce(qty, 0)) FROM sale GROUP BY 1;

-- name: coalesce-other
-- route: cube
SELECT sold_on, sum(coalesce(price, 1.2345)), sum(coalesce(qty, stars)), count(coalesce(qty, stars)) FROM sale GROUP BY 1;

-- name: null-test
-- route: cube
SELECT sold_on, count(*) FILTER (WHERE price IS NULL), sum(CASE WHEN qty IS NOT NULL THEN 1 ELSE 0 END), sum(CASE WHEN price IS NULL THEN 0.000 ELSE price END)
FROM sale GROUP BY 1;

-- name: cast-in-measure
-- route: cube
SELECT channel, sum(qty::float8), min(qty::bigint), avg(qty::numeric), count(qty::bigint) FROM sale GROUP BY 1;

-- name: filter-on-dimension-and-measure
-- route: cube
SELECT maker, sum(price) FILTER (WHERE channel = 'web' AND gift), sum(CASE WHEN gift THEN price END) FROM sale GROUP BY 1;

-- name: filter-on-two-dimensions
-- route: cube
SELECT maker, sum(qty) FILTER (WHERE stars > maker), count(DISTINCT buyer) FILTER (WHERE stars > maker OR channel = 'web')
FROM sale GROUP BY 1;

-- name: key-of-two-dimensions
-- route: cube
SELECT channel || code, stars + maker, count(DISTINCT buyer), avg(price) FROM sale WHERE stars <> maker GROUP BY 1, 2;

-- name: function-that-go-lacks
-- route: cube
SELECT md5(channel), soundex, count(DISTINCT buyer) FILTER (WHERE md5(channel || code) > '8')
FROM (SELECT *, translate(code, 'ab', 'xy') AS soundex FROM sale) s GROUP BY 1, 2;

-- name: spread-of-dimension
-- route: cube
SELECT channel, stddev(stars), var_pop(maker), percentile_cont(0.3) WITHIN GROUP (ORDER BY stars), percentile_disc(0.9) WITHIN GROUP (ORDER BY sold_on)
FROM sale GROUP BY 1;

-- name: distinct-of-dimension
-- route: cube
SELECT maker, sum(DISTINCT stars), avg(DISTINCT stars), string_agg(DISTINCT channel, ','), bit_or(stars) FROM sale GROUP BY 1;

-- name: intervals-and-floats
-- route: cube
SELECT channel, sum(wait), avg(wait), sum(weight), avg(weight), var_samp(weight) FROM sale GROUP BY 1;

-- name: mixed-scales
-- route: cube
SELECT sold_on, sum(rate) FROM sale GROUP BY 1;

-- name: spelling-of-key
-- route: cube
SELECT rate::text, sum(rate), count(*)
FROM sale WHERE sold_at >= '2024-01-01' GROUP BY 1;

-- name: spelling-in-sum
-- route: cube
SELECT date_trunc('day', sold_at), sum(rate) FROM sale GROUP BY 1;

-- name: collated-maximum
-- route: cube
SELECT channel, max(note), min(note), count(DISTINCT note) FROM sale GROUP BY 1;

-- name: collated-order
-- route: cube
-- ordered
SELECT region.name, sum(qty)
FROM sale LEFT JOIN shop ON shop_id = shop.id LEFT JOIN region ON region_id = region.id WHERE region.name > 'o' OR region.name IS NULL GROUP BY 1 ORDER BY 1 DESC;

-- name: enum-order
-- route: cube
-- ordered
SELECT tier, max(tier), sum(qty) FROM sale JOIN shop ON shop_id = shop.id WHERE tier >= 'silver' GROUP BY 1 ORDER BY 1;

-- name: boolean-measure
-- route: cube
SELECT sold_on, bool_or(gift) FROM sale GROUP BY 1;

-- name: distinct-of-any-type
-- route: cube
SELECT channel, count(DISTINCT token), count(DISTINCT (buyer, rate)), count(DISTINCT buyer::bigint) FROM sale GROUP BY 1;

-- name: percentiles
-- route: cube
SELECT channel, percentile_cont(0.25) WITHIN GROUP (ORDER BY price), percentile_cont(0.1) WITHIN GROUP (ORDER BY price DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY price)
FROM sale GROUP BY 1;

-- name: percentile-arrays
-- route: cube
SELECT percentile_disc(ARRAY[0, 0.5, 1]) WITHIN GROUP (ORDER BY price), percentile_cont(ARRAY[0.2, 0.4]) WITHIN GROUP (ORDER BY price) FILTER (WHERE channel = 'fax')
FROM sale;

-- name: percentile-out-of-range
-- route: any
-- error: 22003
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY price) FROM sale;

-- name: spreads
-- route: cube
SELECT shop_id, stddev(price), stddev_pop(price), variance(price), var_pop(price) FROM sale GROUP BY ROLLUP (1);

-- name: top-by-measure
-- route: cube
-- ordered
SELECT buyer, sum(price) FROM sale WHERE channel = 'web' GROUP BY buyer ORDER BY 2 DESC, 1 LIMIT 5;

-- name: top-with-dimension
-- route: cube
-- ordered
SELECT maker, buyer, sum(price) FROM sale GROUP BY 1, 2 ORDER BY 3 DESC NULLS LAST, 1, 2 LIMIT 4 OFFSET 2;

-- name: bottom-is-not-top
-- route: any
-- ordered
SELECT buyer, sum(price) FROM sale GROUP BY buyer ORDER BY 2, 1 LIMIT 5;

-- name: inner-snowflake-on-left-model
-- route: cube
SELECT region.name, count(*) FROM sale, shop, region WHERE shop_id = shop.id AND region.id = region_id GROUP BY 1;

-- name: composite-key-left
-- route: cube
SELECT kind, item.code, sum(qty) FROM sale LEFT JOIN item USING (maker, code) GROUP BY 1, 2;

-- name: lookup-key-with-orphans
-- route: cube
SELECT shop.id, shop_id, count(*) FROM sale LEFT JOIN shop ON shop_id = shop.id GROUP BY 1, 2;

-- name: lookup-key-filter-drops-orphans
-- route: cube
SELECT count(*) FROM sale JOIN shop ON shop_id = shop.id WHERE shop.id >= 12;

-- name: lookup-side-preserved
-- route: cube
SELECT shop.id, count(*), count(price), sum(price), sum(1), count(DISTINCT buyer)
FROM shop LEFT JOIN sale ON shop_id = shop.id AND channel = 'web' AND stars = 5 GROUP BY 1;

-- name: lookup-side-with-coalesce
-- route: any
SELECT shop.id, sum(coalesce(price, 1)), count(coalesce(channel, 'x')), count(sale.id)
FROM shop LEFT JOIN sale ON shop_id = shop.id AND stars = 99 GROUP BY 1;

-- name: table-outside-the-model
-- route: any
SELECT goal, count(*), sum(qty), sum(goal), count(DISTINCT maker) FROM sale JOIN quota USING (channel) GROUP BY 1;

-- name: outside-table-and-states
-- route: any
SELECT goal, count(DISTINCT buyer) FROM sale LEFT JOIN quota USING (channel) GROUP BY 1;

-- name: join-to-values
-- route: cube
SELECT v.label, count(DISTINCT buyer), sum(price * v.share::numeric(3,2)), percentile_disc(0.5) WITHIN GROUP (ORDER BY price)
FROM sale JOIN (VALUES ('web', 'remote', 0.5), ('phone', 'remote', 1), ('web', 'new', 2)) v (channel, label, share) USING (channel) GROUP BY 1;

-- name: in-lookup
-- route: cube
SELECT channel, sum(qty) FROM sale WHERE shop_id IN (SELECT id FROM shop WHERE tier = 'gold') GROUP BY 1;

-- name: not-in-lookup-with-null
-- route: cube
SELECT count(*) FROM sale WHERE channel NOT IN (SELECT city FROM shop);

-- name: exists-in-fact
-- route: cube
SELECT id FROM shop WHERE EXISTS (SELECT * FROM sale WHERE shop_id = shop.id AND sold_on = '2024-02-29');

-- name: correlated-aggregate
-- route: cube
SELECT id, (SELECT sum(qty) FROM sale WHERE shop_id = shop.id), (SELECT count(*) FROM sale WHERE shop_id = shop.id + 100)
FROM shop;

-- name: aggregate-of-outer-query
-- route: any
SELECT channel, (SELECT max(sale.qty) + count(*) FROM quota) FROM sale GROUP BY 1;

-- name: subquery-as-key
-- route: any
SELECT (SELECT max(goal) FROM quota WHERE quota.channel = sale.channel), count(*) FROM sale GROUP BY 1;

-- name: lookup-rows
-- route: cube
-- ordered
SELECT city, id FROM shop WHERE tier <> 'gold' ORDER BY 1, 2;

-- name: lookup-aggregate
-- route: cube
SELECT tier, count(*), sum(tax), count(DISTINCT city) FROM shop GROUP BY 1;

-- name: dependent-column
-- route: cube
SELECT shop.id, city, sum(qty) FROM sale JOIN shop ON shop_id = shop.id GROUP BY shop.id;

-- name: set-operations
-- route: cube
SELECT channel
FROM sale WHERE stars = 5 UNION SELECT code FROM sale EXCEPT SELECT channel FROM sale WHERE maker = 1 AND sold_on = '2024-01-02';

-- name: full-join-of-aggregates
-- route: cube
SELECT *
FROM (SELECT stars, sum(qty) FROM sale WHERE maker = 1 GROUP BY 1) a FULL JOIN (SELECT maker, count(*) FROM sale GROUP BY 1) b ON stars = maker;

-- name: cte-used-twice
-- route: cube
WITH s AS (SELECT * FROM sale WHERE maker < 3), t AS (SELECT channel, sum(qty) q FROM s GROUP BY 1) SELECT a.channel, a.q * 100 / sum(b.q) FROM t a, t b GROUP BY a.channel, a.q;

-- name: union-of-rows
-- route: cube
SELECT side, channel, count(*), avg(amount), sum(n), min(n)
FROM (SELECT 'in' AS side, channel, price AS amount, qty AS n FROM sale UNION ALL SELECT 'out', channel, NULL, 0 FROM sale WHERE stars > 3) AS u
GROUP BY ROLLUP (1, 2);

-- name: union-of-rows-with-a-lookup
-- route: cube
SELECT city, sum(qty) FROM shop JOIN (SELECT shop_id, qty FROM sale WHERE stars = 1 UNION ALL SELECT shop_id, qty FROM sale WHERE stars < 3) AS u ON shop_id = id
GROUP BY 1;

-- name: union-of-no-rows
-- route: cube
SELECT count(*), sum(qty), avg(qty) FROM (SELECT qty FROM sale WHERE stars = 99 UNION ALL SELECT qty FROM sale WHERE channel = 'none') AS u;

-- name: union-of-rows-on-the-nullable-side
SELECT city, count(*) FROM shop LEFT JOIN (SELECT shop_id FROM sale WHERE stars = 99 UNION ALL SELECT shop_id FROM sale WHERE shop_id = 2) AS u ON shop_id = id
GROUP BY 1;

-- name: union-of-rows-counted-once
SELECT count(DISTINCT buyer) FROM (SELECT buyer FROM sale WHERE stars = 1 UNION ALL SELECT buyer FROM sale WHERE stars = 4) AS u;

-- name: union-with-a-table-in-no-model
SELECT channel, sum(qty) FROM (SELECT channel, qty FROM sale UNION ALL SELECT channel, goal FROM quota) AS u GROUP BY 1;

-- name: only-the-parent
SELECT (SELECT sum(goal) FROM ONLY quota), (SELECT sum(goal) FROM quota), (SELECT count(*) FROM ONLY sale);

-- name: recursive-cte-over-cube
-- route: cube
WITH RECURSIVE n (i) AS (SELECT min(maker) FROM sale UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT * FROM n;

-- name: unused-output-does-not-fail
-- route: cube
SELECT count(*) FROM (SELECT channel, sum(qty) / 0, mode() WITHIN GROUP (ORDER BY id) FROM sale GROUP BY 1) t;

-- name: outer-filter-guards-error
-- route: cube
SELECT * FROM (SELECT maker, 10 / (max(maker) - 1) FROM sale GROUP BY 1) t WHERE maker > 1;

-- name: guarded-by-case-on-other-dimension
-- route: cube
SELECT sum(CASE WHEN maker + stars < 0 THEN 10 / (stars - 1) ELSE 1 END) FROM sale;

-- name: bad-literal-on-no-rows
-- route: any
-- error: 22007
SELECT count(*) FROM sale WHERE false AND sold_on = 'soon';

-- name: bad-literal-in-unused-cte
-- route: any
-- error: 22P02
WITH unused AS (SELECT 'many'::int) SELECT count(*) FROM sale;

-- name: bad-constant-before-false
-- route: any
-- error: 22012
SELECT count(*) FROM sale WHERE stars = 1 / 0 AND false;

-- name: join-in-each-branch-of-or
-- route: cube
SELECT count(*), sum(cost) FROM sale, shop
WHERE (shop_id = shop.id AND city = 'City 1' AND stars > 2) OR (channel = 'web' AND shop_id = shop.id);

-- name: coarser-grain-as-date
-- route: cube
SELECT date_trunc('month', paid_at)::date, sum(qty) FROM sale GROUP BY 1;

-- name: distinct-sum-beside-distinct-count
-- route: cube
SELECT channel, sum(DISTINCT stars), avg(DISTINCT stars), count(DISTINCT buyer), sum(coalesce(weight, 0)) FROM sale GROUP BY 1;

-- name: comparison-with-null
-- route: cube
SELECT count(*) FROM sale WHERE id > NULL OR stars = 1;

-- name: unusual-literal
-- route: cube
SELECT sum(qty) FROM sale WHERE sold_at >= 'January 5, 2024' AND sold_at < 'J2460400';

-- name: clock
-- route: cube
SELECT count(*) FROM sale WHERE sold_on < current_date - 30 AND sold_on < 'yesterday';

-- name: grouping-sets-with-subquery
-- route: cube
SELECT a, b, a + 1, grouping(b), sum(qty) FROM (SELECT maker a, maker + 1 b, qty FROM sale) s GROUP BY CUBE (a, b);

-- name: constant-in-grouping-set
-- route: any
SELECT 'x'::text AS k, count(*) FROM sale GROUP BY ROLLUP (1);

-- name: empty-grouping-set
-- route: cube
SELECT 1 FROM sale WHERE channel = 'fax' GROUP BY ();

-- name: model-filter-by-range
-- route: cube
SELECT stars, max(weight) FROM sale WHERE stars IN (3, 4) AND channel = 'web' GROUP BY 1;

-- name: model-filter-in-having
-- route: cube
SELECT stars, channel, max(weight) FROM sale GROUP BY 1, 2 HAVING stars > 1 AND channel = 'web';

-- name: model-filter-half-implied
-- route: any
SELECT max(weight) FROM sale WHERE stars > 2;

-- name: year-from-month
-- route: cube
SELECT extract(year FROM sold_on), to_char(sold_on, 'YYYY-Q'), max(weight)
FROM sale WHERE stars = 2 AND channel = 'web' AND sold_on >= '2023-11-01' GROUP BY 1, 2;

-- name: year-from-month-in-another-zone
-- route: cube
-- set: TimeZone=Pacific/Auckland
SELECT date_trunc('year', sold_on), max(weight) FROM sale WHERE stars = 2 AND channel = 'web' GROUP BY 1;

-- name: week-from-month
-- route: any
SELECT date_trunc('week', sold_on), max(weight) FROM sale WHERE stars = 2 AND channel = 'web' GROUP BY 1;

-- name: ragged-months
-- route: any
SELECT max(weight), count(*) FROM sale WHERE stars = 2 AND channel = 'web' AND sold_on BETWEEN '2023-11-11' AND '2024-06-29';

-- name: ragged-hours
-- route: any
SELECT sold_at::date, sum(qty), count(DISTINCT buyer), percentile_disc(0.4) WITHIN GROUP (ORDER BY qty) FILTER (WHERE rate = 1)
FROM sale WHERE sold_at > '2024-01-03 10:20' AND sold_at <= '2024-03-01 07:31' GROUP BY 1;

-- name: ragged-within-one-hour
-- route: any
SELECT count(*), sum(qty), count(DISTINCT buyer) FROM sale WHERE sold_at BETWEEN '2023-10-01 01:00:30' AND '2023-10-01 01:59';

-- name: ragged-with-constant-key
-- route: any
SELECT 'all'::text, count(*) FROM sale WHERE sold_at > '2030-01-01 00:10' GROUP BY 1;

-- name: bound-to-the-microsecond
-- route: cube
SELECT count(*), count(sold_at)
FROM sale WHERE sold_at BETWEEN '2024-01-01' AND '2024-01-31 23:59:59.999999' OR sold_at < DATE '2023-11-01';

-- name: bounds-in-filters
-- route: cube
SELECT sum(qty) FILTER (WHERE sold_at < '2024-01-01 05:00'), sum(CASE WHEN sold_at >= '2024-06-01' THEN qty END) FROM sale;

-- name: bound-in-session-zone
-- route: cube
-- set: TimeZone=America/New_York
SELECT sum(qty) FROM sale WHERE sold_at >= timestamptz '2024-03-10 12:00Z' AND sold_at < timestamptz '2024-11-03 00:00Z';

-- name: bound-in-skipped-hour
-- route: any
-- set: TimeZone=America/New_York
SELECT sum(qty), count(*) FROM sale WHERE sold_at >= timestamptz '2024-03-10 07:00Z';

-- name: shifted-grains
-- route: cube
SELECT date_trunc('day', sold_at - interval '6 hours'), to_char(sold_at, 'Dy'), extract(isodow FROM sold_at), sum(qty)
FROM sale GROUP BY 1, 2, 3;

-- name: shifted-by-minutes
-- route: any
SELECT date_trunc('day', sold_at - interval '30 minutes'), to_char(sold_at, 'HH24:MI'), sum(qty) FROM sale GROUP BY 1, 2;

-- name: days-in-another-zone
-- route: cube
-- set: TimeZone=America/New_York
SELECT date_trunc('day', paid_at), paid_at::date, count(paid_at), sum(qty)
FROM sale WHERE paid_at >= '2024-03-01' OR paid_at IS NULL GROUP BY 1, 2;

-- name: hours-in-a-named-zone
-- route: cube
SELECT extract(hour FROM paid_at AT TIME ZONE 'Europe/Berlin'), date_trunc('month', paid_at, 'Asia/Tokyo'), sum(qty)
FROM sale GROUP BY 1, 2;

-- name: days-in-a-half-hour-zone
-- route: any
-- set: TimeZone=Asia/Kolkata
SELECT date_trunc('day', paid_at), sum(qty) FROM sale GROUP BY 1;

-- name: half-hour-daylight-saving
-- route: any
-- set: TimeZone=Australia/Lord_Howe
SELECT date_trunc('day', paid_at), sum(qty) FROM sale GROUP BY 1;

-- name: ragged-in-another-zone
-- route: any
-- set: TimeZone=Asia/Kolkata
SELECT sum(qty), count(*) FROM sale WHERE paid_at >= '2024-03-01' AND paid_at < '2024-04-01';

-- name: grouped-by-a-subquery
-- route: cube
SELECT (SELECT city FROM shop WHERE shop.id = sale.shop_id), sum(qty) FROM sale GROUP BY 1;

-- name: distinct-sorted-by-a-subquery
-- route: cube
-- ordered
SELECT DISTINCT (SELECT count(*) FROM sale WHERE sale.shop_id = shop.id) FROM shop ORDER BY 1;

-- name: deeply-nested-coalesce
-- route: any
SELECT sum( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce(
coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( coalesce(
coalesce( coalesce( coalesce( coalesce( coalesce( coalesce( qty, 1), 2), 3), 4), 5), 6), 7), 8), 9), 10), 11), 12), 13), 14), 15),
16), 17), 18), 19), 20), 21), 22), 23), 24), 25), 26), 27), 28), 29), 30)) FROM sale;

-- name: many-conjuncts-on-one-dimension
-- route: cube
SELECT stars, count(*) FROM sale WHERE stars <> 2 AND stars <> 4 AND stars > 1 AND (stars < 6 OR stars IS NULL) GROUP BY 1;

-- name: measures-cast-as-power-bi-does
-- route: cube
SELECT channel, sum(CAST(price AS decimal)), avg(price::numeric), avg(qty::float8) FROM sale GROUP BY 1;

-- name: bounds-in-subqueries-as-looker-writes-them
-- route: cube
SELECT sum(qty) FROM sale
WHERE sold_at >= (SELECT date_trunc('day', timestamp '2024-03-10 11:00') + (-29 || ' day')::interval)
  AND sold_at < (SELECT date_trunc('day', timestamp '2024-03-10 11:00'));

-- name: exists-with-a-limit
-- route: cube
SELECT id FROM shop WHERE NOT EXISTS (SELECT 1 FROM sale WHERE shop_id = shop.id AND sold_on = '2024-01-05' LIMIT 1);

-- name: top-of-a-coalesced-sum
-- route: cube
-- ordered
SELECT buyer, coalesce(sum(price), 0) FROM sale GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5;

-- name: counted-key-of-an-outer-joined-fact
-- route: cube
SELECT shop.id, count(sale.id), count(*), sum(CASE WHEN sale.id IS NULL THEN 1 ELSE 0 END), count(*) FILTER (WHERE sale.id IS NOT NULL)
FROM shop LEFT JOIN sale ON sale.shop_id = shop.id AND sold_on = '2024-01-05' GROUP BY 1;

-- name: lookup-rows-without-facts
-- route: cube
SELECT city, count(*) FROM shop LEFT JOIN sale ON sale.shop_id = shop.id AND sold_on = '2024-01-05'
WHERE sale.id IS NULL GROUP BY 1;

-- name: model-filter-in-an-outer-join
-- route: cube
SELECT c, max(weight), count(*) FROM (VALUES ('web'), ('fax')) AS v (c)
LEFT JOIN sale ON channel = c AND channel = 'web' AND stars > 3 GROUP BY 1;

-- name: dimensions-compared-inside-an-outer-join
-- route: cube
SELECT shop.id, sum(qty), count(*)
FROM shop LEFT JOIN (SELECT * FROM sale WHERE stars + maker > 7 AND sold_on < '2023-10-09') AS s ON s.shop_id = shop.id GROUP BY 1;

-- name: distinct-counts-along-a-series
-- route: cube
SELECT day::date, count(DISTINCT buyer), percentile_cont(0.5) WITHIN GROUP (ORDER BY price)
FROM generate_series(timestamp '2023-09-28', '2023-10-20', '1 day') AS day
LEFT JOIN sale ON sold_on BETWEEN day::date - 6 AND day::date GROUP BY 1;

-- name: names-given-by-lateral
-- route: any
SELECT band, sum(revenue) FROM (SELECT * FROM sale) AS s, LATERAL (SELECT stars / 2 AS half, price * qty AS revenue) AS a
JOIN LATERAL (SELECT 1 AS one) AS c ON true CROSS JOIN LATERAL (SELECT half + 1 AS band) AS b GROUP BY 1;

-- name: names-given-by-cross-join-lateral
-- route: cube
SELECT band, sum(revenue), min(since) FROM (SELECT * FROM sale) AS s
CROSS JOIN LATERAL (SELECT stars / 2 AS half, price * qty AS revenue) AS a JOIN LATERAL (SELECT half + 1 AS band) AS b ON band > 1
CROSS JOIN (SELECT date '2024-01-01' AS since) AS c WHERE sold_on >= since GROUP BY 1;

-- name: instants-cast-as-tableau-does
-- route: cube
-- set: TimeZone=Europe/Berlin
SELECT date_trunc('month', CAST(paid_at AS timestamp)), extract(hour FROM paid_at::timestamp), sum(qty) FROM sale
WHERE CAST(paid_at AS timestamp) >= '2023-10-29 02:00' GROUP BY 1, 2;

-- name: instants-cast-in-a-half-hour-zone
-- route: any
-- set: TimeZone=Asia/Kolkata
SELECT date_trunc('month', CAST(paid_at AS timestamp)), extract(hour FROM paid_at::timestamp), sum(qty) FROM sale
WHERE CAST(paid_at AS timestamp) >= '2023-10-29 02:00' GROUP BY 1, 2;

-- name: bounds-in-a-named-zone
-- route: cube
SELECT sum(qty) FROM sale
WHERE paid_at AT TIME ZONE 'Europe/Berlin' > '2023-10-29 02:59:59.999999' AND paid_at AT TIME ZONE 'Asia/Tokyo' < '2024-04-01';

-- name: bounds-within-an-hour-of-a-named-zone
-- route: any
SELECT sum(qty) FROM sale WHERE paid_at AT TIME ZONE 'Europe/Berlin' > '2024-01-29 02:20';

-- name: weeks-from-sunday-of-instants
-- route: cube
-- set: TimeZone=UTC
SELECT date_trunc('week', paid_at + interval '1 day') - interval '1 day', sum(qty) FROM sale GROUP BY 1;

-- name: weeks-from-sunday-with-clock-changes
-- route: any
-- set: TimeZone=Australia/Lord_Howe
SELECT date_trunc('week', paid_at + interval '1 day') - interval '1 day', sum(qty) FROM sale GROUP BY 1;

-- name: timestamps-cast-to-instants
-- route: cube
-- set: TimeZone=UTC
SELECT date_trunc('days', sold_at::timestamptz), extract(years FROM sold_at), sum(qty) FROM sale GROUP BY 1, 2;

-- name: hours-as-text
-- route: cube
-- set: TimeZone=America/New_York
SELECT to_char(paid_at, 'YYYY-MM-DD HH24:00'), to_char(paid_at, 'HH12 AM'), sum(qty) FROM sale GROUP BY 1, 2;

-- name: minutes-as-text
-- route: any
SELECT to_char(paid_at, 'HH24:MI'), sum(qty) FROM sale GROUP BY 1;

-- name: parameters-in-a-joined-cte
-- route: cube
WITH p AS (SELECT date '2024-01-01' AS since, 30 AS days)
SELECT sum(qty) FROM p, sale WHERE sold_at >= since AND sold_at < since + days;

-- name: parameters-selected-from-a-cte
-- route: cube
WITH p AS (SELECT date '2024-01-01' AS since, 30 AS days)
SELECT sum(qty) FROM sale WHERE sold_at >= (SELECT since FROM p) AND sold_at < (SELECT since + days FROM p);

-- name: subquery-in-a-flattened-target
-- route: cube
SELECT band, count(*), max(band) FROM (
  SELECT CASE WHEN stars > (SELECT avg(stars) FROM sale) THEN 'high' ELSE 'low' END AS band,
         (SELECT city FROM shop WHERE id = shop_id) AS city FROM sale) AS s
WHERE band IS NOT NULL AND city <> 'City 1' GROUP BY 1;

-- name: infinite-bounds
-- route: cube
SELECT sum(qty) FROM sale WHERE sold_at >= '-infinity' AND sold_at < date 'infinity';

-- name: correlated-distinct-count
-- route: cube
SELECT id, (SELECT count(DISTINCT buyer) FROM sale WHERE shop_id = shop.id AND sold_on = '2024-01-05'),
       (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price) FROM sale WHERE shop.id + 5 = shop_id AND maker = region_id)
FROM shop;

-- name: lateral-distinct-counts
-- route: cube
SELECT id, s.* FROM shop LEFT JOIN LATERAL (
  SELECT shop_id, channel, count(DISTINCT buyer), count(*) FROM sale WHERE shop_id = shop.id + 6
  GROUP BY 1, 2 ORDER BY 4 DESC, 2 LIMIT 2) AS s ON true;

-- name: bound-from-the-latest-day
-- route: cube
SELECT sum(qty) FROM sale WHERE sold_at >= (SELECT max(sold_on) - 30 FROM sale);

-- name: timestamps-joined-to-days
-- route: cube
SELECT day, count(sale.id), sum(qty) FROM (VALUES (date '2023-09-01'), ('2024-02-29'), ('2024-03-01')) AS v (day)
LEFT JOIN sale ON day <= sold_at AND sold_at < day + interval '1 month' GROUP BY 1;

-- name: timestamps-up-to-a-midnight
-- route: any
SELECT count(*) FROM sale WHERE sold_at <= (SELECT min(sold_on) FROM sale);

-- name: long-chain-of-terms
-- route: any
SELECT sum(price + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5
+ 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 +
1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5
+ 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 +
1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5
+ 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 +
1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5 + 1.5
+ 1.5 + 1.5) FROM sale;

-- name: intersect-and-except-of-aggregates
-- route: cube
(SELECT stars FROM sale GROUP BY stars, channel INTERSECT ALL SELECT stars FROM sale GROUP BY stars, maker)
UNION ALL (SELECT stars FROM sale GROUP BY stars, shop_id EXCEPT ALL SELECT stars FROM sale GROUP BY stars, channel EXCEPT ALL SELECT 2)
UNION ALL (SELECT stars FROM sale GROUP BY stars, channel INTERSECT SELECT stars + 1 FROM sale GROUP BY stars, maker)
UNION ALL (SELECT stars FROM sale GROUP BY stars, channel EXCEPT SELECT stars + 1 FROM sale GROUP BY stars, maker);

-- name: spread-of-aggregates
-- route: cube
SELECT channel, stddev(units), var_pop(revenue), variance(units) FILTER (WHERE units > 1e9), stddev_pop(grams),
  percentile_cont(0.25) WITHIN GROUP (ORDER BY revenue DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY sold_on) FILTER (WHERE units > 3)
FROM (SELECT channel, sold_on, sum(qty) AS units, sum(price) AS revenue, sum(weight) AS grams FROM sale GROUP BY 1, 2) AS days GROUP BY 1;

-- name: percentile-of-aggregates-with-other-fractions
-- route: cube
SELECT stars, percentile_cont(stars / 10.0) WITHIN GROUP (ORDER BY units), percentile_disc(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY units)
FROM (SELECT stars, sold_on, sum(qty) AS units FROM sale GROUP BY 1, 2) AS days GROUP BY 1;

-- name: percentile-of-numerics-that-no-float-holds
-- route: any
-- error: 22003
SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY units * 1e3000) FROM (SELECT sum(qty) AS units FROM sale GROUP BY sold_on) AS days;

-- name: percentile-of-numerics-too-small-for-a-float
-- route: any
-- error: 22003
SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY units * 1e-3000) FROM (SELECT sum(qty) AS units FROM sale GROUP BY sold_on) AS days;

-- name: faulty-pattern-over-no-rows
-- route: any
-- error: 2201B
SELECT count(*) FROM sale WHERE channel ~ '(' AND stars = 99;

-- name: faulty-pattern-over-no-segment
-- route: cube
-- error: 2201B
SELECT count(*) FROM sale WHERE channel !~* 'a{2,1}' AND sold_on < '1990-01-01';

-- name: faulty-pattern-in-a-list
-- route: cube
-- error: 2201B
SELECT count(*) FROM sale WHERE channel ~ ANY ('{"", "["}') AND stars = 99;

-- name: faulty-pattern-in-a-nested-list
-- route: any
-- error: 2201B
SELECT count(*) FROM sale WHERE channel ~ ANY ('{{web}, {"["}}') AND stars = 99;

-- name: faulty-pattern-of-two-dimensions
-- route: cube
-- error: 2201B
SELECT count(*) FROM sale WHERE stars = 99 AND (channel || code) SIMILAR TO '(';

-- name: faulty-pattern-in-having
-- route: cube
-- error: 2201B
SELECT stars FROM sale WHERE stars = 99 GROUP BY 1 HAVING max(channel) ~ '*';

-- name: faulty-pattern-in-a-function
-- route: cube
-- error: 2201B
SELECT count(*) FROM sale WHERE regexp_like(channel, '(') AND sold_on::text < '1990';

-- name: faulty-pattern-that-no-row-reaches
-- route: any
SELECT channel ~ '(', count(*) FROM sale WHERE stars = 99 GROUP BY 1;

-- name: pattern-that-only-the-source-knows
-- route: cube
SELECT count(*) FROM sale WHERE channel ~ '^(?!web)' AND regexp_like(code, '(', 'q') IS FALSE;

-- name: size-of-a-stored-value
-- route: any
SELECT pg_column_size(channel), pg_column_size(code), count(*) FROM sale GROUP BY channel, code;

-- name: one-column-as-two-keys-of-grouping-sets
-- route: cube
SELECT channel AS always, channel AS sometimes, sum(qty) FROM sale GROUP BY 1, ROLLUP (2);

-- name: whole-row-of-an-outer-joined-aggregate
-- route: any
SELECT q.goal, to_json(s)::text FROM quota q LEFT JOIN (SELECT channel, sum(qty) FROM sale GROUP BY 1) s USING (channel);
