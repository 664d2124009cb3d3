-- Half a million sales over the last two years, and the user that Cubist reads them as. It is for psql.
CREATE TABLE product (id integer PRIMARY KEY, name text NOT NULL, category text NOT NULL, price numeric(7,2) NOT NULL);
INSERT INTO product
SELECT i, category || ' ' || i, category, 4.9 + i * 37 % 180
FROM generate_series(1, 200) AS i, LATERAL (SELECT (ARRAY['Camping', 'Cycling', 'Hiking', 'Running', 'Skiing'])[1 + i % 5]) AS c (category);

CREATE TABLE store (id integer PRIMARY KEY, city text NOT NULL, country text NOT NULL);
INSERT INTO store VALUES (1, 'Lyon', 'France'), (2, 'Paris', 'France'), (3, 'Osaka', 'Japan'), (4, 'Sapporo', 'Japan'),
                         (5, 'Calgary', 'Canada'), (6, 'Halifax', 'Canada');

CREATE TABLE sales (
    sold_on date NOT NULL, product_id integer NOT NULL, store_id integer NOT NULL, customer_id integer NOT NULL,
    quantity integer NOT NULL, amount numeric(9,2) NOT NULL
);
SELECT setseed(0.5);
WITH drawn AS MATERIALIZED (
    SELECT current_date - 730 + (730 * sqrt(i / 500000.0))::integer AS sold_on, 1 + floor(200 * random() ^ 2) AS product_id,
           1 + floor(6 * random()) AS store_id, floor(20000 * random() ^ 2) AS customer_id, 1 + floor(4 * random() ^ 3)::integer AS quantity
    FROM generate_series(1, 500000) AS i
)
INSERT INTO sales SELECT drawn.*, quantity * price FROM drawn JOIN product ON product.id = product_id::integer;
ALTER TABLE sales ADD FOREIGN KEY (product_id) REFERENCES product, ADD FOREIGN KEY (store_id) REFERENCES store;
CREATE INDEX ON sales (sold_on);
ANALYZE;

\getenv password READER_PASSWORD
CREATE USER reader PASSWORD :'password';
GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
