CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE pair AS (x int, y int);
CREATE TABLE product (id int PRIMARY KEY, name varchar(40) NOT NULL, code char(4), tags text[], spec jsonb, doc json, feel mood, label text COLLATE "C");
CREATE TABLE sales (id bigint NOT NULL, product_id int, qty smallint, price numeric(10,2), weight real, ratio float8, sold_on date,
    sold_at timestamptz, local_at timestamp(3), at_time time, took interval, paid bool, channel varchar(10), note text, address inet,
    token uuid, during daterange, raw bytea, size pair, feels mood[]);
CREATE SCHEMA archive;
CREATE TABLE archive.sales (id int, price numeric(12,4), channel text);
CREATE TABLE archive.old (id int, remark text COLLATE "POSIX");
CREATE VIEW totals AS SELECT channel, sum(price) AS total FROM sales GROUP BY 1;
