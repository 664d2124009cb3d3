-- One month of sales. Squared draws make a few products, stores and customers far busier than the rest.
WITH sale AS (
  SELECT day, season, discounted, online, unnest(range(since, upto)) AS n
  FROM calendar WHERE strftime(day, '%Y-%m') = 'YYYY-MM'
), drawn AS (
  SELECT n, day, online, discounted, draw(n, 2) AS a, draw(n, 3) AS b, draw(n, 4) AS c, draw(n, 5) AS d, draw(n, 6) AS e,
         draw(n, 7) AS f, draw(n, 8) - 0.5 AS g,
         -- Most sales are of the categories that are in season.
         (floor((season + 1 + g * abs(g) * 2) * 8)::INTEGER % 8) * 100 + floor(a * a * 100)::INTEGER + 1 AS product_id
  FROM sale
)
SELECT n + 1 AS id, day AS sold_on,
       floor((b * b + b) * 12)::INTEGER + 1 AS store_id,
       product_id,
       floor(c * c * (total_rows() / 50))::INTEGER + 1 AS customer_id,
       CASE WHEN d > online THEN 'store' WHEN d > online * online * 1.2 THEN 'web' ELSE 'app' END AS channel,
       CASE WHEN e < 0.74 THEN 1 WHEN e < 0.93 THEN 2 WHEN e < 0.98 THEN 3 ELSE 4 END AS quantity,
       (list_price * quantity * CASE WHEN f > discounted THEN 1.0 WHEN f > discounted / 3 THEN 0.8 ELSE 0.6 END)::DECIMAL(9, 2) AS amount
FROM drawn JOIN product ON product.id = product_id
