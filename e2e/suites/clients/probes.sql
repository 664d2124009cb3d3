-- Statement sequences in the shapes reported for clients that the tests do not run (see README.md). They need one
-- connection for several statements, so they are not cases of queries.sql. All succeed on PostgreSQL 15:
--   psql -v ON_ERROR_STOP=1 -f probes.sql

-- Tableau: settings.
SHOW lc_collate;
SET extra_float_digits = 3;

-- Tableau: are temporary tables available? If either form works, later queries may depend on it.
CREATE LOCAL TEMPORARY TABLE "#Tableau_7_1_Connect_Check" ("COL" INTEGER) ON COMMIT PRESERVE ROWS;
DROP TABLE "#Tableau_7_1_Connect_Check";
SELECT * INTO TEMPORARY TABLE "#Tableau_7_2_Connect_Check" FROM (SELECT 1 AS "COL") AS "CHECKTEMP" LIMIT 1;
DROP TABLE "#Tableau_7_2_Connect_Check";

-- Tableau: a top-N filter once that check has passed. Without it, this is the case tableau-top-n.
SELECT "sales"."product_id" AS "product_id", SUM("sales"."price") AS "$__alias__0"
INTO TEMPORARY TABLE "#Tableau_7_3_TempTable"
FROM "public"."sales" "sales" GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1 LIMIT 3;
SELECT "sales"."channel" AS "channel", SUM("sales"."qty") AS "sum:qty:ok"
FROM "public"."sales" "sales"
  INNER JOIN "#Tableau_7_3_TempTable" "t0" ON ("sales"."product_id" = "t0"."product_id")
GROUP BY 1 ORDER BY 1;
DROP TABLE "#Tableau_7_3_TempTable";

-- Tableau through ODBC: three statements in one message, and a cursor that outlives its transaction.
BEGIN \; declare "SQL_CUR1" cursor with hold for
  SELECT "sales"."sold_on" AS "sold_on", SUM(1) AS "cnt" FROM "public"."sales" "sales" GROUP BY 1 ORDER BY 1 \;
  fetch 50 in "SQL_CUR1";
COMMIT;
fetch 50 in "SQL_CUR1";
close "SQL_CUR1";

-- Metabase: report time zone, and a comment ahead of each query.
SHOW timezone;
SET SESSION TIMEZONE TO 'America/Los_Angeles';
/* Metabase */ SELECT MIN(DATE_TRUNC('month', "public"."sales"."sold_on")) AS "min" FROM "public"."sales";

-- DBeaver and Grafana: who and where.
SET application_name = 'DBeaver - Main <shop>';
SHOW search_path;
SELECT current_schema() = 'public', session_user = user, current_setting('server_version_num')::int >= 150000;

-- Power BI: sent when a pooled connection is reused. The time zone must be back at its default afterwards.
DISCARD ALL;
SHOW timezone;
