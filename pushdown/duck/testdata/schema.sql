CREATE TABLE t (id int, word text, day date, tags int[], code char(3), free numeric);
INSERT INTO t VALUES (1, 'B', '2024-01-31', '{1,2,3}', 'a', 1.0), (2, 'a', '2024-02-29', '{}', 'ab', 1.00), (3, 'a', NULL, NULL, NULL, -2.5),
  (4, 'c', NULL, '{NULL,2}', 'a ', NULL), (5, NULL, '2023-12-31', '{5}', 'b', 100);
CREATE TABLE sales AS
SELECT n AS id, n % 7 AS shop, nullif(n % 5, 0)::smallint AS qty, (n * 7919 % 100000 / 100.0)::numeric(12,2) AS price,
  CASE WHEN n % 3 = 0 THEN (n % 40 / 100.0)::numeric(4,3) END AS discount, n * 1000000007::bigint AS big, (n * 37 % 101 / 8.0)::float8 AS weight,
  (n % 13 / 4.0)::real AS score, date '2023-12-20' + n % 90 AS day, timestamptz '2024-03-01 00:00+00' + n * interval '17 minutes' AS sold_at,
  (ARRAY['north', 'South', 'east', 'Öst', NULL])[1 + n % 5] AS region, n % 2 = 0 AS paid, n % 50 * interval '1 hour 7 minutes' AS wait, n % 9 || '' AS digit
FROM generate_series(1, 5000) n;
