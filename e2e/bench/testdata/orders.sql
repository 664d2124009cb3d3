-- DuckDB. Three years of orders, half a million for each unit of the variable sf. A few values dominate each column.
CREATE MACRO uniform(i, salt) AS (hash(i * 16 + salt) % 1000003) / 1000003;
CREATE MACRO skewed(i, salt, n) AS floor((n + 1) ^ uniform(i, salt))::INTEGER;
CREATE TABLE product AS
SELECT i::INTEGER AS id, 'Outdoor kit no. ' || i || ', two-year warranty, batch ' || md5(i::VARCHAR) AS title, 'Category ' || skewed(i, 1, 40) AS category
FROM range(1, 5001) AS t (i);
CREATE VIEW orders AS
SELECT DATE '2022-01-01' + floor(1096 * sqrt(uniform(i, 1)))::INTEGER AS ordered_on,
       skewed(i, 2, 5000) AS product_id,
       if(uniform(i, 3) < 0.03, NULL, 'Country ' || skewed(i, 4, 30)) AS country,
       ['web', 'app', 'shop', 'phone', NULL][skewed(i, 5, 5)] AS channel,
       if(uniform(i, 6) < 0.4, NULL, 'https://shop.example/landing?utm_source=newsletter&utm_campaign=' ||
          ['spring', 'summer', 'autumn', 'winter'][1 + skewed(i, 7, 300) % 4] || '-' || skewed(i, 7, 300)) AS campaign,
       skewed(i, 8, 12) AS quantity,
       (1 + 1999 * uniform(i, 9) ^ 4)::DECIMAL(12, 2) AS amount,
       if(uniform(i, 10) < 0.6, NULL, 40 * uniform(i, 11))::DECIMAL(5, 2) AS discount
FROM range((getvariable('sf') * 5e5)::BIGINT) AS t (i);
