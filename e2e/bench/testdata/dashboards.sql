-- name: Superset: big number
SELECT sum(amount) AS "SUM(amount)" FROM orders
WHERE ordered_on >= TO_DATE('2024-10-03', 'YYYY-MM-DD') AND ordered_on < TO_DATE('2025-01-01', 'YYYY-MM-DD') LIMIT 50000;

-- name: Superset: weekly lines
SELECT DATE_TRUNC('week', ordered_on) AS ordered_on, channel AS channel, sum(amount) AS "SUM(amount)" FROM orders
WHERE ordered_on >= TO_DATE('2024-01-01', 'YYYY-MM-DD') AND ordered_on < TO_DATE('2025-01-01', 'YYYY-MM-DD')
GROUP BY DATE_TRUNC('week', ordered_on), channel ORDER BY "SUM(amount)" DESC LIMIT 10000;

-- name: Superset: series limit
SELECT DATE_TRUNC('month', ordered_on) AS ordered_on, country AS country, sum(amount) AS "SUM(amount)" FROM orders
JOIN (SELECT country AS country__, sum(amount) AS mme_inner__ FROM orders WHERE ordered_on >= TO_DATE('2024-01-01', 'YYYY-MM-DD')
      GROUP BY country ORDER BY mme_inner__ DESC LIMIT 5) AS series_limit ON country = country__
WHERE ordered_on >= TO_DATE('2024-01-01', 'YYYY-MM-DD')
GROUP BY DATE_TRUNC('month', ordered_on), country ORDER BY "SUM(amount)" DESC LIMIT 10000;

-- name: Superset: pie of long labels
SELECT campaign AS campaign, COUNT(*) AS count FROM orders
WHERE ordered_on >= TO_DATE('2024-07-01', 'YYYY-MM-DD') AND (country IN ('Country 1', 'Country 4') OR country IS NULL)
GROUP BY campaign ORDER BY count DESC LIMIT 10;

-- name: Superset: table with ratios
SELECT category AS category, sum(amount) AS revenue, CAST(sum(amount) AS DOUBLE PRECISION) / NULLIF(sum(quantity), 0) AS price, AVG(discount) AS rebate
FROM orders JOIN product ON orders.product_id = product.id
WHERE ordered_on >= TO_DATE('2024-10-01', 'YYYY-MM-DD') GROUP BY category ORDER BY revenue DESC LIMIT 1000;

-- name: Superset: search in a filter
SELECT campaign AS campaign FROM orders WHERE campaign ILIKE '%spring-1%' GROUP BY campaign ORDER BY campaign ASC LIMIT 1000;

-- name: Tableau: crosstab by quarter
SELECT "orders"."channel" AS "channel", CAST(TRUNC(EXTRACT(QUARTER FROM "orders"."ordered_on")) AS INTEGER) AS "qr:ordered_on:ok",
  SUM("orders"."amount") AS "sum:amount:ok", CAST(TRUNC(EXTRACT(YEAR FROM "orders"."ordered_on")) AS INTEGER) AS "yr:ordered_on:ok"
FROM "public"."orders" "orders" WHERE ("orders"."country" = 'Country 2') GROUP BY 1, 2, 4;

-- name: Tableau: level of detail
SELECT "t0"."channel" AS "channel", "t0"."country" AS "country", CAST("t0"."part" AS DOUBLE PRECISION) / CAST("t1"."whole" AS DOUBLE PRECISION) AS "usr:share:ok"
FROM (SELECT "orders"."channel" AS "channel", "orders"."country" AS "country", SUM("orders"."amount") AS "part" FROM "public"."orders" "orders"
      WHERE ("orders"."ordered_on" >= (DATE '2024-12-01')) GROUP BY 1, 2) "t0"
INNER JOIN (SELECT "orders"."country" AS "country", SUM("orders"."amount") AS "whole" FROM "public"."orders" "orders" GROUP BY 1) "t1"
  ON ("t0"."country" IS NOT DISTINCT FROM "t1"."country");

-- name: Tableau: top 10 products by year
SELECT title AS "title", SUM("orders"."amount") AS "sum:amount:ok", CAST(TRUNC(EXTRACT(YEAR FROM "orders"."ordered_on")) AS INTEGER) AS "yr:ordered_on:ok"
FROM "public"."orders" "orders" INNER JOIN product ON orders.product_id = product.id
INNER JOIN (SELECT title AS "top", SUM("orders"."amount") AS "$__alias__0" FROM "public"."orders" "orders" INNER JOIN product ON orders.product_id = product.id
            GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1 ASC NULLS FIRST LIMIT 10) "t0" ON (title = "t0"."top")
GROUP BY 1, 3;

-- name: Tableau: buckets
SELECT (CASE WHEN ("orders"."channel" IN ('web', 'app')) THEN 'Online' WHEN ("orders"."channel" IS NULL) THEN 'Unknown' ELSE 'Offline' END) AS "group",
  SUM((CASE WHEN ("orders"."country" = 'Country 1') THEN "orders"."amount" ELSE NULL END)) AS "sum:home:ok", SUM("orders"."quantity") AS "sum:quantity:ok"
FROM "public"."orders" "orders" WHERE (CAST(TRUNC(EXTRACT(YEAR FROM "orders"."ordered_on")) AS INTEGER) = 2024) GROUP BY 1 HAVING (COUNT(1) > 0);

-- name: SQL Lab: running total and moving average
SELECT ordered_on, sum(sum(amount)) OVER (ORDER BY ordered_on) AS running,
  avg(sum(quantity)) OVER (ORDER BY ordered_on ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS weekly
FROM orders WHERE ordered_on >= TO_DATE('2024-10-01', 'YYYY-MM-DD') GROUP BY ordered_on ORDER BY ordered_on;

-- name: SQL Lab: spread of the daily sums
SELECT channel, stddev_samp(units) AS spread, corr(units, revenue) AS agreement
FROM (SELECT channel, ordered_on, CAST(sum(quantity) AS DOUBLE PRECISION) AS units, CAST(sum(amount) AS DOUBLE PRECISION) AS revenue
      FROM orders WHERE ordered_on >= TO_DATE('2024-07-01', 'YYYY-MM-DD') GROUP BY 1, 2) AS days
GROUP BY channel;

-- name: SQL Lab: countries that fell silent
SELECT country FROM orders WHERE ordered_on BETWEEN DATE '2024-11-01' AND DATE '2024-11-30' GROUP BY country
EXCEPT
SELECT country FROM orders WHERE ordered_on >= DATE '2024-12-31' AND channel = 'phone' GROUP BY country HAVING COUNT(*) > 15;
