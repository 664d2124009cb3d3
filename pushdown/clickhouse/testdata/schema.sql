CREATE TABLE t (
    id integer NOT NULL, small smallint, big bigint, price numeric(9,2), wide numeric(38,10), f double precision, r real,
    label text, flag boolean, day date, at timestamp, moment timestamptz, u_id integer, c0 integer NOT NULL
);
INSERT INTO t
SELECT i,
       (ARRAY[0, 1, -7, 32767, -32768, NULL])[1 + i % 6],
       (ARRAY[0, 3, -5, 9223372036854775807, -9223372036854775808, NULL, 9223372036854775806])[1 + i % 7],
       (ARRAY[0, 1.5, -2.25, 9999999.99, NULL])[1 + i % 5],
       (ARRAY[1e27, -0.0000000001, 2, NULL])[1 + i % 4],
       (ARRAY['0', '-0', '1.5', 'NaN', '-Infinity', NULL, '2.25']::float8[])[1 + i / 2 % 7],
       (ARRAY[0.1, 2, NULL])[1 + i % 3],
       (ARRAY['', 'a', 'A', 'a ', 'é😀', E'two\nlines', E'it''s \\ 100%', NULL, '$0 ?'])[1 + i % 9],
       (ARRAY[true, false, NULL])[1 + i / 3 % 3],
       (ARRAY['1900-01-01', '1969-12-31', '2000-01-01', '2024-02-29', '2024-12-30', '2299-12-31', NULL]::date[])[1 + i / 5 % 7],
       (ARRAY['1969-12-31 23:59:59.5', '1931-05-06 07:08:09', '2024-03-31 02:30:00.000001', '2024-02-29', NULL]::timestamp[])[1 + i / 4 % 5],
       (ARRAY['1960-01-01 00:30+00', '2024-10-27 00:30+00', '2024-12-31 23:30+00', NULL]::timestamptz[])[1 + i / 7 % 4],
       nullif(i % 5, 4), -i
FROM generate_series(1, 200) AS i;

CREATE TABLE u (id integer NOT NULL, name text NOT NULL, rate numeric(4,3), since date NOT NULL);
INSERT INTO u VALUES (1, 'one', 0.125, '2020-01-01'), (2, 'two', NULL, '2024-02-29'), (2, 'twin', 1, '1999-01-01'), (9, 'nine', 0, '2000-01-01');
