-- The tables that server/kylin/importer/testdata/bookshop describes.
CREATE SCHEMA dw;
CREATE TABLE dw.publisher (id integer PRIMARY KEY, name text, country text);
CREATE TABLE dw.book (id integer PRIMARY KEY, title text, genre text, publisher_id integer);
CREATE TABLE reader (id bigint PRIMARY KEY, age smallint);
CREATE TABLE sales (
  id bigint PRIMARY KEY, sold_on date NOT NULL, sold_at timestamptz, book_id integer NOT NULL, reader_id bigint, channel text,
  shelf varchar(8), gift boolean, copies bigint, price numeric(9,2), coupon text, clerk_id smallint, clerk_name text
);
CREATE TABLE visits (at_ms bigint, page text, status text, seconds double precision);

INSERT INTO dw.publisher VALUES (1, 'Heron', 'GB'), (2, 'Ibis', 'FR');
INSERT INTO dw.book SELECT n, 'Book ' || n, (ARRAY['crime', 'verse', 'travel'])[n % 3 + 1], n % 4 FROM generate_series(1, 12) n;
INSERT INTO reader SELECT n, 18 + n % 50 FROM generate_series(1, 300) n;
-- Ten sales on each day of January and February 2024.
INSERT INTO sales
SELECT n, DATE '2024-01-01' + n / 10, TIMESTAMPTZ '2024-01-01 00:00+08' + n * interval '144 minutes', n % 12 + 1, n * n % 311 + 1,
  (ARRAY['web', 'shop', 'phone', 'fair', 'web', 'shop', NULL])[n % 7 + 1], n % 11 + 5, n % 5 = 0, n % 4 + 1, 5 + n * 37 % 1000 / 50.0,
  CASE WHEN n % 3 = 0 THEN 'C' || n % 4 END, n % 3, 'Clerk ' || n % 3
FROM generate_series(0, 599) n;
-- One visit in each hour of January 2024, by Shanghai's clocks.
INSERT INTO visits
SELECT 1000 * extract(epoch FROM TIMESTAMPTZ '2024-01-01 00:00+08' + n * interval '1 hour'), '/page' || n % 3, '200', n % 7
FROM generate_series(0, 743) n;
