\dt
\dt public.s*
\dv
\dm
\di
\ds
\df
\dT
\d
\d sales
\d+ product
\d store
\d nothing
SELECT channel, sum(price) AS revenue, sold_on FROM sales GROUP BY 1, 3 \gdesc
\copy (SELECT * FROM store ORDER BY id) TO STDOUT WITH CSV HEADER
\copy product (name, list_price) TO STDOUT
\set FETCH_COUNT 7
SELECT id, sold_at FROM sales WHERE id < 20 ORDER BY id;
\unset FETCH_COUNT
\set ON_ERROR_ROLLBACK on
BEGIN;
SELECT channel, FROM sales;
SET LOCAL cubist.pushdown = off;
SELECT category, sum(qty) FROM sales JOIN product ON product.id = product_id GROUP BY 1 ORDER BY 1;
COMMIT;
