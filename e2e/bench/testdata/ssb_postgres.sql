-- A covering index for each SSB query, with its equalities first, so that it is one index-only scan.
CREATE INDEX ON by_week (d_year, lo_discount, lo_quantity) INCLUDE (discounts);
CREATE INDEX ON by_week (d_yearmonthnum, lo_discount, lo_quantity) INCLUDE (discounts);
CREATE INDEX ON by_week (d_year, d_weeknuminyear, lo_discount, lo_quantity) INCLUDE (discounts);
CREATE INDEX ON by_brand (s_region, p_category, d_year, p_brand1) INCLUDE (revenues);
CREATE INDEX ON by_brand (s_region, p_brand1, d_year) INCLUDE (revenues);
CREATE INDEX ON by_nations (c_region, s_region, d_year, revenues DESC) INCLUDE (c_nation, s_nation);
CREATE INDEX ON by_cities (c_nation, s_nation, d_year, revenues DESC) INCLUDE (c_city, s_city);
CREATE INDEX ON by_cities (c_city, s_city, d_year) INCLUDE (revenues);
CREATE INDEX ON by_month_and_cities (d_yearmonth, c_city, s_city) INCLUDE (d_year, revenues);
CREATE INDEX ON by_maker (c_region, s_region, p_mfgr, d_year, c_nation) INCLUDE (profits);
CREATE INDEX ON by_category (c_region, s_region, p_mfgr, d_year, s_nation, p_category) INCLUDE (profits);
CREATE INDEX ON by_city_and_brand (c_region, s_nation, p_category, d_year, s_city, p_brand1) INCLUDE (profits);
