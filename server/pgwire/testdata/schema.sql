CREATE TABLE item (id integer PRIMARY KEY, name varchar(20), price numeric(8,2), day date, at timestamptz, tags text[]);
INSERT INTO item VALUES
    (1, 'plain', 1.50, '2024-01-31', '2024-01-31 23:30+00', '{a,b}'),
    (2, 'Mün"chen, 2', 20.00, '2024-02-29', '2024-07-01 01:00+00', '{}'),
    (3, E'tab\tline\nslash\\', NULL, NULL, NULL, NULL),
    (4, '', 0.05, '2024-02-29', '2024-03-10 10:00+00', '{NULL,"c d"}'),
    (5, '東京', 7.00, '2023-12-31', '2023-12-31 12:00+00', '{e}');

CREATE TABLE number AS SELECT n, md5(n::text) AS word FROM generate_series(1, 20000) AS n;

CREATE SCHEMA other;
CREATE TABLE other.item AS SELECT 'other' AS id;

CREATE VIEW slow AS SELECT 1 AS n FROM pg_sleep(600);

CREATE TABLE typed AS SELECT true AS bool, 1::int2, 2::int4, 3::int8, 1.5::float4, 0.1::float8, 12345.6700::numeric, 'é'::text,
    'v'::varchar(3), 'c'::char(3), '2024-02-29'::date, '01:02:03.5'::time, '2024-02-29 01:02:03'::timestamp,
    '2024-02-29 01:02:03+01'::timestamptz, '1 year 2 days 03:00'::interval, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid,
    '\x00ff'::bytea, '{"a": 1}'::json, '{"a": 1}'::jsonb, '10.0.0.1/8'::inet, '{1,NULL}'::int4[] AS ints, '{1.50}'::numeric[] AS numerics,
    '{a,"b c"}'::text[] AS texts, '{2024-01-01}'::date[] AS dates, '{{1,2},{3,4}}'::int8[] AS matrix;
