CREATE TYPE tier AS ENUM ('gold', 'silver', 'bronze');

CREATE TABLE region (id smallint PRIMARY KEY, name text COLLATE "en-x-icu" NOT NULL);
INSERT INTO region VALUES (1, 'north'), (2, 'Östra'), (3, 'South'), (4, 'west');

CREATE TABLE shop (id int PRIMARY KEY, region_id smallint NOT NULL, city varchar(20), tier tier, tax numeric(4,3));
INSERT INTO shop
SELECT i, 1 + i % 4, CASE WHEN i % 7 <> 0 THEN 'City ' || i % 5 END, (enum_range(NULL::tier))[1 + i % 3], i % 3 * 0.07
FROM generate_series(1, 12) AS i;

CREATE TABLE item (maker int, code text, kind text NOT NULL, PRIMARY KEY (maker, code));
INSERT INTO item SELECT m, c, 'kind ' || (m + ascii(c)) % 3 FROM generate_series(1, 3) AS m, unnest('{a,b,c,d}'::text[]) AS c;

-- In no model.
CREATE TABLE quota (channel text, goal int);
INSERT INTO quota VALUES ('web', 10), ('web', 20), ('kiosk', 5), (NULL, 1);
CREATE TABLE old_quota () INHERITS (quota);
INSERT INTO old_quota VALUES ('fax', 3);

-- Shops 13 and 14 do not exist.
CREATE TABLE sale (
  id int PRIMARY KEY, sold_on date, sold_at timestamp NOT NULL, paid_at timestamptz, shop_id bigint, maker int NOT NULL,
  code text NOT NULL, channel text, stars smallint, buyer int, token uuid, note text COLLATE "en-x-icu", qty int,
  price numeric(8,2), cost numeric(8,3) NOT NULL, rate numeric, weight float8, wait interval, gift boolean);
INSERT INTO sale
SELECT i, CASE WHEN i % 97 <> 0 THEN t::date END, t, CASE WHEN i % 19 <> 0 THEN t AT TIME ZONE 'UTC' END,
       CASE WHEN i % 31 <> 0 THEN 1 + i * 7 % 14 + i / 400 % 2 END, 1 + i % 3, chr(97 + i / 3 % 4),
       (ARRAY['web', 'shop', 'phone', NULL])[1 + i * i % 7 % 4], nullif(i * 3 % 6, 0) + i % 2,
       CASE WHEN i % 11 <> 0 THEN floor(sqrt(i * 37 % 900)) END, md5((i % 41)::text)::uuid,
       (ARRAY['apple', 'Banana', 'éclair', 'Zebra', NULL])[1 + i % 5], nullif(i * 5 % 9, 4),
       CASE WHEN i % 13 <> 0 THEN i * 7919 % 20000 / 100.0 END, i * 31 % 5000 / 1000.0,
       (ARRAY[1.0, 1.00, 2.5, 0.125, NULL])[1 + i % 5], i % 17 * 0.25, i % 50 * interval '37 minutes', nullif(i % 3, 2) = 0
FROM generate_series(1, 3000) AS i, LATERAL (SELECT timestamp '2023-10-01' + i * 7907 % 9600 * interval '61 minutes') AS at (t);
