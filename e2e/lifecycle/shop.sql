-- Ten sales a day from 2024-01-01 to 2024-03-31. A first build cuts them at 02-25, 03-24 and 03-31.
CREATE TABLE region (id integer PRIMARY KEY, name text);
CREATE TABLE store (id integer PRIMARY KEY, city text, region_id integer, phone text);
CREATE TABLE product (id integer PRIMARY KEY, name text, category text, weight numeric);
CREATE TABLE sales (
  id serial, day date, at timestamptz, store_id integer, product_id integer, customer integer, amount numeric(10, 2));

INSERT INTO region VALUES (1, 'north'), (2, 'south');
INSERT INTO store SELECT i, 'city ' || i % 4, 1 + i % 2, '555' FROM generate_series(1, 6) i;
INSERT INTO product SELECT i, 'product ' || i, 'category ' || i % 3, 1.0 FROM generate_series(1, 9) i;
INSERT INTO sales (day, at, store_id, product_id, customer, amount)
SELECT date '2024-01-01' + i / 10, timestamptz '2024-01-01 00:00Z' + i * interval '144 minutes', 1 + i % 5, 1 + i % 7, i % 53, i % 17 + 0.25
FROM generate_series(0, 909) i;
