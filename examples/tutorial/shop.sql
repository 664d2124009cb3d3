-- The tutorial's tables: two years of sales, one every ten minutes.
CREATE TABLE product (id integer PRIMARY KEY, name text NOT NULL, category text NOT NULL);
INSERT INTO product SELECT i, 'Model ' || i, (ARRAY['Camping', 'Cycling', 'Skiing'])[1 + i % 3] FROM generate_series(1, 30) AS i;

CREATE TABLE store (id integer PRIMARY KEY, city text NOT NULL, country text NOT NULL);
INSERT INTO store VALUES (1, 'Lyon', 'France'), (2, 'Paris', 'France'), (3, 'Osaka', 'Japan'), (4, 'Calgary', 'Canada');

CREATE TABLE sales (
    sold_on date NOT NULL, product_id integer NOT NULL REFERENCES product, store_id integer NOT NULL REFERENCES store,
    customer_id integer NOT NULL, channel text NOT NULL, qty integer NOT NULL, price numeric(7,2) NOT NULL
);
INSERT INTO sales
SELECT DATE '2024-01-01' + i / 144, 1 + i % 31 % 30, 1 + i % 7 % 4, i % 4999, (ARRAY['shop', 'shop', 'web'])[1 + i % 3], 1 + i % 11 % 3, 4.9 + i % 31 * 5
FROM generate_series(0, 731 * 144 - 1) AS i;
CREATE INDEX ON sales (sold_on);
ANALYZE;
