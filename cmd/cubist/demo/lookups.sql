-- A number from 0 up to 1 that depends only on its arguments, so that every run makes the same data.
CREATE MACRO draw(key, purpose) AS (hash(key::BIGINT * 16 + purpose) % 1000000)::INTEGER / 1000000.0::DOUBLE;

-- The categories are in the order of the time of year at which they sell best, from January on.
CREATE TABLE product AS
WITH category(number, name, items, usual_price) AS (VALUES
  (0, 'Winter sports', ['Skis', 'Snowshoes', 'Goggles', 'Ski gloves', 'Sledge'], 95),
  (1, 'Running', ['Trail shoes', 'Road shoes', 'Tights', 'Race vest', 'Socks'], 48),
  (2, 'Cycling', ['Helmet', 'Pannier', 'Jersey', 'Floor pump', 'Saddle'], 52),
  (3, 'Water sports', ['Wetsuit', 'Paddle', 'Dry bag', 'Snorkel', 'Life vest'], 60),
  (4, 'Camping', ['Tent', 'Sleeping bag', 'Stove', 'Hammock', 'Lantern'], 74),
  (5, 'Hiking', ['Boots', 'Backpack', 'Poles', 'Flask', 'Compass'], 56),
  (6, 'Clothing', ['Rain jacket', 'Fleece', 'Down parka', 'Wool hat', 'Base layer'], 44),
  (7, 'Gadgets', ['Head torch', 'GPS watch', 'Binoculars', 'Solar charger', 'Pocket knife'], 38))
SELECT (number * 100 + rank + 1)::INTEGER AS id,
       brand || ' ' || items[rank % 5 + 1] || ' ' || ['Classic', 'Light', 'Pro', 'Junior'][rank // 25 + 1] AS name,
       category.name AS category, brand,
       (floor(usual_price * (0.3 + 2.2 * pow(draw(number * 100 + rank, 0), 2))) + 0.90)::DECIMAL(7, 2) AS list_price
FROM category, (SELECT range AS rank, ['Alpenrot', 'Brisa', 'Fjellvik', 'Kestrel Row', 'Tamaro'][range // 5 % 5 + 1] AS brand FROM range(100))
ORDER BY id;

-- The busiest stores come first.
CREATE TABLE store AS
SELECT place::INTEGER AS id, split_part(entry, '/', 1) AS city, split_part(entry, '/', 2) AS country,
       CASE WHEN place <= 6 THEN 'flagship' WHEN place % 4 = 0 THEN 'outlet' ELSE 'high street' END AS kind
FROM unnest([
  'Munich/Germany', 'Paris/France', 'London/United Kingdom', 'Berlin/Germany', 'Milan/Italy', 'Madrid/Spain',
  'Zurich/Switzerland', 'Lyon/France', 'Hamburg/Germany', 'Manchester/United Kingdom', 'Barcelona/Spain', 'Stockholm/Sweden',
  'Turin/Italy', 'Cologne/Germany', 'Edinburgh/United Kingdom', 'Grenoble/France', 'Geneva/Switzerland', 'Rome/Italy',
  'Gothenburg/Sweden', 'Bilbao/Spain', 'Bristol/United Kingdom', 'Freiburg/Germany', 'Bordeaux/France', 'Bolzano/Italy'
]) WITH ORDINALITY AS listed(entry, place);

-- Each day's share of the sales: growth, a summer and a Christmas season, weekends, and Black Friday.
CREATE TABLE calendar AS
WITH day AS (
  SELECT DATE '2023-01-01' + range::INTEGER AS day, range AS number FROM range(1096)
), weighed AS (
  SELECT day, month(day) = 11 AND day(day) BETWEEN 23 AND 29 AND isodow(day) = 5 AS black_friday,
         pow(1.14, number / 365.0) * (0.92 + 0.16 * draw(number, 1))
         * (1 + 0.30 * exp(-pow((dayofyear(day) - 190) / 45.0, 2)) + 0.85 * exp(-pow((dayofyear(day) - 348) / 11.0, 2)))
         * [0.85, 0.85, 0.9, 0.95, 1.15, 1.55, 0.75][isodow(day)]
         * CASE WHEN black_friday THEN 2.8 WHEN month(day) = 12 AND day(day) = 25 THEN 0.2 ELSE 1 END AS weight
  FROM day
), counted AS (
  SELECT *, round(total_rows() * sum(weight) OVER (ORDER BY day) / sum(weight) OVER ())::BIGINT AS upto FROM weighed
)
SELECT day, lag(upto, 1, 0) OVER (ORDER BY day) AS since, upto, dayofyear(day) / 366.0::DOUBLE AS season,
       CASE WHEN black_friday THEN 0.9 WHEN month(day) IN (1, 8) THEN 0.4 ELSE 0.12 END::DOUBLE AS discounted,
       (0.22 + (day - DATE '2023-01-01') / 6000.0)::DOUBLE AS online
FROM counted;
