-- The eight cuboids of the SSB project, made by hand in DuckDB and sorted. Labels become enums, which more than halves the
-- time. The fact table is read four times, with only the joins that are needed; the other aggregates come from larger ones.
CREATE TYPE yearmonth AS ENUM (SELECT DISTINCT d_yearmonth FROM dates ORDER BY 1);
CREATE TYPE city AS ENUM (SELECT c_city FROM customer UNION SELECT s_city FROM supplier ORDER BY 1);
CREATE TYPE nation AS ENUM (SELECT c_nation FROM customer UNION SELECT s_nation FROM supplier ORDER BY 1);
CREATE TYPE region AS ENUM (SELECT c_region FROM customer UNION SELECT s_region FROM supplier ORDER BY 1);
CREATE TYPE mfgr AS ENUM (SELECT DISTINCT p_mfgr FROM part ORDER BY 1);
CREATE TYPE category AS ENUM (SELECT DISTINCT p_category FROM part ORDER BY 1);
CREATE TYPE brand AS ENUM (SELECT DISTINCT p_brand1 FROM part ORDER BY 1);
CREATE TABLE d AS SELECT d_datekey, d_year, d_yearmonthnum, d_weeknuminyear, d_yearmonth::yearmonth AS d_yearmonth FROM dates;
CREATE TABLE c AS SELECT c_custkey, c_city::city AS c_city, c_nation::nation AS c_nation, c_region::region AS c_region FROM customer;
CREATE TABLE s AS SELECT s_suppkey, s_city::city AS s_city, s_nation::nation AS s_nation, s_region::region AS s_region FROM supplier;
CREATE TABLE p AS SELECT p_partkey, p_mfgr::mfgr AS p_mfgr, p_category::category AS p_category, p_brand1::brand AS p_brand1 FROM part;

CREATE TABLE by_week AS
SELECT d_year, d_yearmonthnum, d_weeknuminyear, lo_discount, lo_quantity, count(*) AS lines, sum(lo_revenue)::BIGINT AS revenues,
       sum(lo_extendedprice * lo_discount)::BIGINT AS discounts, sum(lo_revenue - lo_supplycost)::BIGINT AS profits
FROM lineorder JOIN d ON lo_orderdate = d_datekey
GROUP BY ALL ORDER BY 1, 2, 3, 4, 5;

CREATE TABLE by_month_and_cities AS
SELECT d_yearmonth, c_city, s_city, d_year, count(*) AS lines, sum(lo_revenue)::BIGINT AS revenues,
       sum(lo_extendedprice * lo_discount)::BIGINT AS discounts, sum(lo_revenue - lo_supplycost)::BIGINT AS profits
FROM lineorder JOIN d ON lo_orderdate = d_datekey JOIN c ON lo_custkey = c_custkey JOIN s ON lo_suppkey = s_suppkey
GROUP BY ALL ORDER BY 1, 2, 3, 4;

CREATE TABLE by_maker AS
SELECT c_region, s_region, p_mfgr, c_nation, d_year, count(*) AS lines, sum(lo_revenue)::BIGINT AS revenues,
       sum(lo_extendedprice * lo_discount)::BIGINT AS discounts, sum(lo_revenue - lo_supplycost)::BIGINT AS profits
FROM lineorder JOIN d ON lo_orderdate = d_datekey JOIN c ON lo_custkey = c_custkey JOIN s ON lo_suppkey = s_suppkey JOIN p ON lo_partkey = p_partkey
GROUP BY ALL ORDER BY 1, 2, 3, 4, 5;

CREATE TABLE by_city_and_brand AS
SELECT c_region, s_nation, p_category, d_year, s_city, p_brand1, count(*) AS lines, sum(lo_revenue)::BIGINT AS revenues,
       sum(lo_extendedprice * lo_discount)::BIGINT AS discounts, sum(lo_revenue - lo_supplycost)::BIGINT AS profits
FROM lineorder JOIN d ON lo_orderdate = d_datekey JOIN c ON lo_custkey = c_custkey JOIN s ON lo_suppkey = s_suppkey JOIN p ON lo_partkey = p_partkey
GROUP BY ALL ORDER BY 1, 2, 3, 4, 5, 6;

CREATE TABLE by_cities AS
SELECT c_nation, s_nation, c_city, s_city, d_year, sum(COLUMNS('^(lines|revenues|discounts|profits)$'))::BIGINT
FROM by_month_and_cities
JOIN (SELECT DISTINCT c_city, c_nation FROM c) USING (c_city) JOIN (SELECT DISTINCT s_city, s_nation FROM s) USING (s_city)
GROUP BY ALL ORDER BY 1, 2, 3, 4, 5;

CREATE TABLE by_nations AS
SELECT c_region, s_region, c_nation, s_nation, d_year, sum(COLUMNS('^(lines|revenues|discounts|profits)$'))::BIGINT
FROM by_cities
JOIN (SELECT DISTINCT c_nation, c_region FROM c) USING (c_nation) JOIN (SELECT DISTINCT s_nation, s_region FROM s) USING (s_nation)
GROUP BY ALL ORDER BY 1, 2, 3, 4, 5;

CREATE TABLE by_brand AS
SELECT s_region, p_category, p_brand1, d_year, sum(COLUMNS('^(lines|revenues|discounts|profits)$'))::BIGINT
FROM by_city_and_brand JOIN (SELECT DISTINCT s_nation, s_region FROM s) USING (s_nation)
GROUP BY ALL ORDER BY 1, 2, 3, 4;

CREATE TABLE by_category AS
SELECT c_region, s_region, p_mfgr, d_year, s_nation, p_category, sum(COLUMNS('^(lines|revenues|discounts|profits)$'))::BIGINT
FROM by_city_and_brand
JOIN (SELECT DISTINCT s_nation, s_region FROM s) USING (s_nation) JOIN (SELECT DISTINCT p_category, p_mfgr FROM p) USING (p_category)
GROUP BY ALL ORDER BY 1, 2, 3, 4, 5, 6;
