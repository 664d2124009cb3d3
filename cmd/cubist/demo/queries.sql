-- Revenue by country
SELECT country, sum(amount) AS revenue, round(avg(amount), 2) AS average_sale
FROM sales JOIN store ON store_id = store.id GROUP BY 1 ORDER BY 2 DESC;

-- The seasons of winter sports
SELECT date_trunc('month', sold_on)::date AS month, sum(quantity) AS units
FROM sales JOIN product ON product_id = product.id
WHERE category = 'Winter sports' AND sold_on >= '2025-01-01' GROUP BY 1 ORDER BY 1;

-- The ten best products
SELECT name, sum(amount) AS revenue
FROM sales JOIN product ON product_id = product.id GROUP BY 1 ORDER BY 2 DESC LIMIT 10;

-- Exact distinct customers
SELECT channel, count(DISTINCT customer_id) AS customers FROM sales GROUP BY 1 ORDER BY 1;
