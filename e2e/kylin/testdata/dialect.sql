-- Each case is a statement in Kylin's SQL, and then one for PostgreSQL that gives the same values, unless it is the same.

-- name: quoted-names
-- route: cube
SELECT "S"."CHANNEL", SUM("S"."PRICE") AS "sum_PRICE_ok" FROM "DEFAULT"."SALES" "S" GROUP BY "S"."CHANNEL";
-- postgres:
SELECT channel, sum(price) FROM sales GROUP BY 1;

-- name: schemas
-- route: cube
SELECT "DW"."BOOK"."GENRE", count(*) FROM DEFAULT.SALES JOIN "defaultCatalog"."DW"."BOOK" ON "DEFAULT".SALES.BOOK_ID = BOOK.ID GROUP BY 1;
-- postgres:
SELECT genre, count(*) FROM sales JOIN dw.book ON book_id = book.id GROUP BY 1;

-- name: table-without-its-schema
-- route: any
SELECT NAME FROM PUBLISHER;
-- postgres:
SELECT name FROM dw.publisher;

-- name: snowflake-and-derived
-- route: cube
SELECT COUNTRY, TITLE, CLERK_NAME, sum(PRICE * COPIES), min(PRICE), count(COUPON)
FROM SALES JOIN DW.BOOK ON BOOK_ID = BOOK.ID LEFT JOIN DW.PUBLISHER P ON PUBLISHER_ID = P.ID GROUP BY 1, 2, 3;

-- name: escapes
-- route: cube
SELECT {fn UCASE(CHANNEL)}, {fn CONVERT(SHELF, SQL_BIGINT)}, {fn LOCATE('o', {fn IFNULL(CHANNEL, 'none')})}, count(*) FROM SALES
WHERE SOLD_ON >= {d '2024-01-10'} AND SOLD_ON < {TS '2024-02-03 00:00:00'} AND '{d ?}' LIKE '{d !?}' {escape '!'} GROUP BY CHANNEL, SHELF;
-- postgres:
SELECT upper(channel), shelf::bigint, strpos(coalesce(channel, 'none'), 'o'), count(*) FROM sales
WHERE sold_on >= '2024-01-10' AND sold_on < '2024-02-03' GROUP BY channel, shelf;

-- name: date-parts
-- route: cube
SELECT YEAR(SOLD_ON), QUARTER(SOLD_ON), MONTH(SOLD_ON), WEEK(SOLD_ON), DAYOFYEAR(SOLD_ON), DAYOFMONTH(SOLD_ON), DAYOFWEEK(SOLD_ON), HOUR(SOLD_ON),
  EXTRACT(DAY FROM SOLD_ON) / 2 FROM SALES WHERE SOLD_ON = '2024-02-11' GROUP BY SOLD_ON;
-- postgres:
VALUES (2024, 1, 2, 6, 42, 11, 1, 0, 5);

-- name: timestampadd
-- route: any
SELECT TIMESTAMPADD(MONTH, 1, DATE '2024-01-31'), TIMESTAMPADD(HOUR, -1, DATE '2024-01-01'), TIMESTAMPADD(QUARTER, 2, TIMESTAMP '2024-01-01 10:00:00'),
  {fn TIMESTAMPADD(SQL_TSI_WEEK, 1, {d '2024-01-01'})}, DATE '2024-01-01' + INTERVAL '100' DAY(3), DATE '2024-01-01' + INTERVAL '2' HOUR;
-- postgres:
VALUES ('2024-02-29', '2023-12-31 23:00:00', '2024-07-01 10:00:00', '2024-01-08', '2024-04-10', '2024-01-01 02:00:00');

-- name: timestampdiff
-- route: any
SELECT TIMESTAMPDIFF(MONTH, DATE '2024-01-15', DATE '2024-03-14'), TIMESTAMPDIFF(MONTH, DATE '2024-03-14', DATE '2024-01-15'),
  TIMESTAMPDIFF(MONTH, DATE '2024-01-31', DATE '2024-02-29'), TIMESTAMPDIFF(YEAR, DATE '2020-06-01', DATE '2024-05-31'),
  TIMESTAMPDIFF(WEEK, DATE '2024-01-14', DATE '2024-01-01'), TIMESTAMPDIFF(DAY, TIMESTAMP '2024-01-01 12:00:00', DATE '2024-01-03'),
  TIMESTAMPDIFF(MINUTE, '2024-01-01 00:00:30', '2024-01-01 01:00:00');
-- postgres:
VALUES (1, -1, 1, 3, -1, 1, 59);

-- name: floor-to-a-unit
-- route: cube
SELECT CAST(FLOOR(CAST(SOLD_ON AS TIMESTAMP) TO MONTH) AS DATE), FLOOR(SOLD_ON TO WEEK), CEIL(SOLD_ON TO MONTH), count(*) FROM SALES
WHERE SOLD_ON IN ('2024-02-01', '2024-02-04') GROUP BY SOLD_ON;
-- postgres:
VALUES ('2024-02-01', '2024-01-28', '2024-02-01', 10), ('2024-02-01', '2024-02-04', '2024-03-01', 10);

-- name: types
-- route: cube
SELECT CAST(SHELF AS TINYINT), CAST(sum(PRICE) AS DOUBLE), sum(COPIES) / 7, concat(SHELF, NULL), GIFT FROM SALES GROUP BY SHELF, GIFT;
-- postgres:
SELECT shelf::int, sum(price)::float8, sum(copies)::bigint / 7, NULL, gift::text FROM sales GROUP BY shelf, gift;

-- name: text-against-numbers
-- route: cube
SELECT SHELF, count(*) FROM SALES WHERE SHELF < 10 OR SHELF IN (12, 13) OR SHELF BETWEEN 14.5 AND 20 GROUP BY SHELF;
-- postgres:
SELECT shelf, count(*) FROM sales WHERE shelf NOT IN ('10', '11', '14') GROUP BY 1;

-- name: quoted-fractions-against-integers
-- route: cube
SELECT BOOK_ID, count(*) FROM SALES WHERE BOOK_ID = '2.5' OR '3.0' = BOOK_ID OR BOOK_ID IN ('4.5', '5', '6.0', '7', '99999999999')
  OR BOOK_ID BETWEEN '7.5' AND '9.5' GROUP BY BOOK_ID;
-- postgres:
SELECT book_id, count(*) FROM sales WHERE book_id IN (3, 5, 6, 7, 8, 9) GROUP BY 1;

-- name: alias-in-having
-- route: cube
SELECT CHANNEL, sum(PRICE) AS PRICE, count(*) N FROM SALES GROUP BY CHANNEL HAVING n > 85 AND PRICE > 100 AND min(PRICE) < 6;
-- postgres:
SELECT channel, sum(price), count(*) FROM sales GROUP BY 1 HAVING count(*) > 85 AND min(price) < 6;

-- name: subqueries-without-aliases
-- route: cube
SELECT * FROM (SELECT CHANNEL, count(*) FROM SALES GROUP BY CHANNEL) CROSS JOIN (SELECT sum(COPIES) FROM SALES);
-- postgres:
SELECT channel, count(*), (SELECT sum(copies) FROM sales) FROM sales GROUP BY 1;

-- name: case-with-constant-conditions
-- route: cube
SELECT CASE WHEN 'a' = 'b' THEN BOOK_ID WHEN 1 = 1 THEN SOLD_ON ELSE GIFT END, count(*) FROM SALES GROUP BY 1;
-- postgres:
SELECT sold_on, count(*) FROM sales GROUP BY 1;

-- name: frames
-- route: cube
SELECT SOLD_ON, sum(count(*)) OVER (ORDER BY SOLD_ON ROWS 2 FOLLOWING),
  min(SOLD_ON) OVER (ORDER BY SOLD_ON RANGE CAST(3 AS INTERVAL DAY) PRECEDING) FROM SALES GROUP BY SOLD_ON;
-- postgres:
SELECT sold_on, sum(count(*)) OVER (ORDER BY sold_on ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING), greatest(sold_on - 3, '2024-01-01')
FROM sales GROUP BY 1;

-- name: distinct-pairs
-- route: cube
SELECT GIFT, count(DISTINCT READER_ID, COUPON), count(DISTINCT READER_ID) FROM SALES GROUP BY GIFT;
-- postgres:
SELECT gift::text, count(DISTINCT (reader_id, coupon)), count(DISTINCT reader_id) FROM sales GROUP BY gift;

-- name: percentile
-- route: cube
SELECT percentile(PRICE, 0), percentile_approx(PRICE, 1) FROM SALES;
-- postgres:
SELECT min(price)::float8, max(price)::float8 FROM sales;

-- name: top-n-of-bigints
-- route: cube
SELECT READER_ID, sum(COPIES) AS N FROM SALES GROUP BY READER_ID ORDER BY N DESC, READER_ID LIMIT 3;

-- name: intersect-count
-- route: cube
SELECT intersect_count(READER_ID, CHANNEL, array['web', 'shop']), intersect_count(READER_ID, CHANNEL, array['web|phone', 'fair']),
  intersect_count(READER_ID, CHANNEL, array['web|shop', 'web|fair']), intersect_count(READER_ID, CHANNEL, array['web', 'post']),
  intersect_count(READER_ID, BOOK_ID, array['1', '2|3']) FROM SALES;
-- postgres:
SELECT count(*) FILTER (WHERE c @> '{web,shop}'), count(*) FILTER (WHERE c && '{web,phone}' AND c @> '{fair}'),
  count(*) FILTER (WHERE c && '{web,shop}' AND c && '{web,fair}'), 0, count(*) FILTER (WHERE b @> '{1}' AND b && '{2,3}')
FROM (SELECT array_agg(channel) c, array_agg(book_id) b FROM sales GROUP BY reader_id) s;

-- name: timestamps-have-no-zone
-- route: any
SELECT SOLD_AT FROM SALES WHERE ID = 1;
-- postgres:
VALUES ('2024-01-01 02:24:00');

-- name: filtered-model
-- route: cube
SELECT PAGE, count(*) FROM VISITS WHERE PAGE <> '/health' AND STATUS < 400 GROUP BY PAGE;
-- postgres:
SELECT page, count(*) FROM visits GROUP BY 1;
