CREATE SCHEMA "Odd Names";
CREATE SCHEMA hidden;
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');

CREATE TABLE maker (id integer PRIMARY KEY, code char(3) NOT NULL UNIQUE, name text COLLATE "C");
CREATE TABLE part (
    maker_id integer NOT NULL REFERENCES maker,
    number   bigint NOT NULL,
    price    numeric(10,2),
    weight   real,
    label    varchar(30),
    tags     text[],
    feeling  mood,
    made_at  timestamptz(3),
    lasts    interval day to hour,
    notes    jsonb,
    PRIMARY KEY (maker_id, number)
);
CREATE TABLE "Odd Names"."Order" (
    "select" uuid PRIMARY KEY,
    number   bigint,
    maker    integer,
    day      date,
    CONSTRAINT "of part" FOREIGN KEY (number, maker) REFERENCES part (number, maker_id)
);
CREATE TABLE "Odd Names".maker (id smallint);
CREATE VIEW cheap AS SELECT number, price FROM part WHERE price < 1;
CREATE MATERIALIZED VIEW totals AS SELECT maker_id, count(*) AS parts FROM part GROUP BY 1;
CREATE TABLE hidden.secret (word text);

COMMENT ON TABLE part IS 'What a maker''s shop sells';
COMMENT ON COLUMN part.price IS 'In €';
COMMENT ON VIEW cheap IS 'Under one';
