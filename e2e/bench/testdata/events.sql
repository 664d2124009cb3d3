-- DuckDB. Two years of a web shop's events, a million for each unit of the variable sf. A few buyers and countries dominate.
CREATE MACRO uniform(i, salt) AS (hash(i * 16 + salt) % 1000003) / 1000003;
CREATE TABLE events AS
SELECT TIMESTAMP '2023-01-01' + to_seconds((i * 731 * 86400 / (getvariable('sf') * 1e6))::BIGINT) AS happened,
       ['US', 'DE', 'GB', 'FR', 'JP', 'BR', 'IN', 'CA', 'AU', 'NZ'][1 + floor(10 * uniform(i, 1) ^ 2)::INTEGER] AS country,
       ['web', 'app', 'shop', 'phone'][1 + floor(4 * uniform(i, 2) ^ 2)::INTEGER] AS channel,
       floor(getvariable('sf') * 1e5 * uniform(i, 3))::INTEGER AS visitor,
       floor(100000 ^ uniform(i, 4))::INTEGER AS buyer,
       (1 + 499 * uniform(i, 5) ^ 3)::DECIMAL(10, 2) AS price,
       floor(20 - 150 * ln(1 - uniform(i, 6)))::INTEGER AS latency
FROM range((getvariable('sf') * 1e6)::BIGINT) AS t (i);
